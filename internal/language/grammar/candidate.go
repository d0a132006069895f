package grammar

import (
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// A Candidate is one way in which a rule fits. Its typed slots have yet to be resolved.
type Candidate struct {
	*Rule
	match.Fit
	Pattern string
	// Score is what its words are worth, those of typed slots aside.
	Score float64
}

// Loose reports whether the candidate is never exact.
func (c Candidate) Loose() bool { return c.Pattern[0] == '~' || c.Has("?") }

const (
	// maxWays bounds the ways in which one pattern is tried.
	maxWays = 24
	// declined is the worth of a word that a verdict does not spell out. To turn a request down takes less
	// understanding than to act on it.
	declined = 0.45
)

// Candidates returns the ways in which the rules of a stage fit the words, in the order of the files.
func (g *Grammar) Candidates(stage Stage, s match.Span, mood Mood) (all []Candidate) {
	guards := map[string]bool{} // many rules share theirs
	fits := func(text string) bool {
		if _, tried := guards[text]; !tried {
			guards[text] = match.Pattern{Text: text, Vocabulary: g.Words}.Fits(s)
		}
		return guards[text]
	}
	subject := g.Words.Subject(s)
	heeded := map[string]match.Span{"": s} // by what is ignored
	for _, rule := range g.Rules {
		if rule.Stage != stage || !rule.suits(mood) {
			continue
		}
		if _, known := heeded[rule.Ignoring]; !known {
			heeded[rule.Ignoring] = g.without(rule.Ignoring, s)
		}
		bonus, isAbout := g.about(rule, heeded[rule.Ignoring])
		if !isAbout {
			continue
		}
		before := len(all)
		for _, text := range rule.Patterns {
			ways := 0
			subject.Each(strings.TrimPrefix(text, "~ "), func(f match.Fit) bool {
				c := Candidate{rule, f, text, float64(f.Spelt) + bonus + rule.Rank}
				if rule.Reason != "" {
					c.Score += declined * float64(s.Count()-f.Spelt)
				}
				if !slices.ContainsFunc(all[before:], c.repeats) {
					all = append(all, c)
				}
				ways++
				return ways < maxWays
			})
		}
		if len(all) > before && (slices.ContainsFunc(rule.Unless, fits) || slices.ContainsFunc(rule.With, func(text string) bool { return !fits(text) })) {
			all = all[:before]
		}
	}
	return all
}

func (c Candidate) repeats(other Candidate) bool {
	return c.Pattern == other.Pattern && c.Score == other.Score && slices.EqualFunc(c.Slots, other.Slots, func(a, b match.Slot) bool {
		return a.Name == b.Name && a.Value == b.Value && slices.Equal(a.Words, b.Words)
	})
}

// suits keeps a question from every rule but a query's, unless the rule says that it is for one.
func (r *Rule) suits(mood Mood) bool {
	return mood&r.Needs == r.Needs && (mood&Question == 0 || r.Takes(Question) || r.Kind.Class() == action.Query)
}

// Takes reports whether the rule is written for words in that mood.
func (r *Rule) Takes(mood Mood) bool { return (r.Needs|r.Allows)&mood != 0 }

// without takes each match of a pattern out of the words.
func (g *Grammar) without(pattern string, s match.Span) match.Span {
	for more := true; more; {
		s, more = match.Pattern{Text: pattern, Vocabulary: g.Words}.Take(s)
	}
	return s
}

// about counts the words that name the rule's subject. Of two subjects, the earlier counts a little more.
func (g *Grammar) about(rule *Rule, s match.Span) (score float64, found bool) {
	if rule.About == "" {
		return 0, true
	}
	subject := match.Pattern{Text: rule.About, Vocabulary: g.Words}
	for i := 0; i < len(s); i++ {
		if rest, ok := subject.After(s[i:]); ok && !s[i].Mark {
			if !found {
				score, found = -float64(i)/1000, true
			}
			score += float64(s[i : len(s)-len(rest)].Count())
			i = len(s) - len(rest) - 1
		}
	}
	return score, found
}
