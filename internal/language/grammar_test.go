package language

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/internal/catalogue"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

func TestTheExamplesBesideTheRules(t *testing.T) {
	g, c := load(), fixture(catalogue.Apt)
	shown := map[string]bool{}
	for _, e := range g.Examples {
		shown[e.File+map[bool]string{true: "-", false: "+"}[e.Reading == ""]] = true
		r := newReader(g, c)
		reading, err := r.read(strings.ReplaceAll(e.Words, "⏎", "\n"))
		switch {
		case err != nil:
			t.Errorf("%s:%d: %v", e.File, e.Line, err)
		case e.Reading != "" && brief(reading) != e.Reading:
			t.Errorf("%s:%d: %s: got %q, want %q (%+v)", e.File, e.Line, e.Words, brief(reading), e.Reading, reading.Action)
		case e.Reading == "" && slices.ContainsFunc(r.winners, func(w grammar.Candidate) bool { return w.File == e.File && w.Kind == reading.Action.Kind() }):
			t.Errorf("%s:%d: %s: this file reads it, as %s", e.File, e.Line, e.Words, brief(reading))
		}
	}
	for _, rule := range g.Rules {
		if !shown[rule.File+"+"] || !shown[rule.File+"-"] {
			t.Errorf("%s lacks an example or a counter-example", rule.File)
		}
	}
}

// samples is how many sentences are drawn from each pattern.
const samples = 12

// Each pattern is given sentences of its own making. None may end in a tie or be taken for another change, and the
// pattern's rule must win some, or it is dead.
func TestNoTwoRulesCollide(t *testing.T) {
	g, c := load(), fixture(catalogue.Apt)
	r := newReader(g, c)
	tie, _, _ := strings.Cut(r.say("tie"), "(")
	for _, rule := range g.Rules {
		for _, text := range rule.Patterns {
			pattern := match.Pattern{Text: strings.TrimPrefix(text, "~ "), Vocabulary: g.Words}
			random := rand.New(rand.NewPCG(1, uint64(len(text))))
			won := false
			for drawn, tries := 0, 0; drawn < samples && tries < 20*samples; tries++ {
				words := pattern.Sample(random)
				if rule.About != "" {
					words += " " + match.Pattern{Text: rule.About, Vocabulary: g.Words}.Sample(random)
				}
				for _, with := range rule.With {
					if with := (match.Pattern{Text: with, Vocabulary: g.Words}); tries%2 == 1 && !with.Fits(g.Words.Split(words)) {
						words += " " + with.Sample(random)
					}
				}
				s := clause{Span: g.Words.Split(words), mood: rule.Needs, pasted: rule.Stage == grammar.Command}
				alone := newReader(&grammar.Grammar{Words: g.Words, Rules: []*grammar.Rule{rule}}, c)
				alone.answers = r.answers
				own := alone.choose(rule.Stage, s)
				if own.Action == nil {
					continue
				}
				drawn++
				got := r.choose(rule.Stage, s)
				winner := r.winners[len(r.winners)-1]
				same := reflect.DeepEqual(got.Action, own.Action)
				won = won || same
				if strings.Contains(fmt.Sprint(got.Action), tie) || !same && own.changes() && got.changes() && got.Exact && own.Exact {
					t.Errorf("%s:%d and %s:%d collide on %q: %s, or %s %v", rule.File, rule.Line, winner.File, winner.Line, words, brief(own), brief(got), got.Action)
				}
			}
			if !won {
				t.Errorf("%s:%d: %s never wins", rule.File, rule.Line, text)
			}
		}
	}
}

func TestEveryNameInTheGrammarIsDefined(t *testing.T) {
	g := load()
	texts := slices.Collect(func(yield func(string) bool) {
		for name, text := range g.Words {
			if !strings.HasPrefix(name, "say.") {
				yield(text)
			}
		}
	})
	for _, rule := range g.Rules {
		texts = slices.Concat(texts, rule.Patterns, rule.With, rule.Unless, []string{rule.About, rule.Ignoring, rule.Reason})
		if rule.Kind.Class() == 0 {
			t.Errorf("%s:%d: there is no action %q", rule.File, rule.Line, rule.Kind)
		}
	}
	name, slot := regexp.MustCompile(`<([\w.-]+)>`), regexp.MustCompile(`\{\w*:(\w+)`)
	for _, text := range texts {
		for _, m := range name.FindAllStringSubmatch(text, -1) {
			if g.Words[m[1]] == "" {
				t.Errorf("%s is not defined", m[0])
			}
		}
		for _, m := range slot.FindAllStringSubmatch(text, -1) {
			slotTypeCalled(m[1]) // it panics for an unknown one
		}
		for _, pair := range []string{"()", "[]", "{}"} {
			if strings.Count(text, pair[:1]) != strings.Count(text, pair[1:]) {
				t.Errorf("%s has unmatched brackets", text)
			}
		}
	}
}

func TestATieIsUnclear(t *testing.T) {
	g := load()
	g.Rules = append(g.Rules, &grammar.Rule{Kind: "remove", Patterns: []string{"install {packages:unwanted}"}})
	reading, err := newReader(g, fixture(catalogue.Apt)).read("install vim")
	if got := fmt.Sprint(reading.Action); err != nil || !reading.is("unclear") || !strings.Contains(got, "install vim, or remove vim") {
		t.Errorf("got %s, %v", got, err)
	}
}

// The examples are cut up and joined at random. Whatever comes of it is valid, and is exact only without a doubt.
func TestSplicedExamplesAreReadSoundly(t *testing.T) {
	g, c, random := load(), fixture(catalogue.Apt), rand.New(rand.NewPCG(1, 2))
	piece := func() []string {
		words := strings.Fields(g.Examples[random.IntN(len(g.Examples))].Words)
		return words[random.IntN(len(words))*random.IntN(2) : len(words)-random.IntN(2)*random.IntN(2)]
	}
	for range 500 {
		joint := []string{"", ",", "and", "?", ":", `""`, "(", "but not", "with", "-"}[random.IntN(10)]
		words := strings.Join(slices.Concat(piece(), []string{joint}, piece()), " ")
		reading, err := newReader(g, c).read(words)
		if _, invalid := reading.MarshalJSON(); err != nil || invalid != nil {
			t.Errorf("%s: %v, %v", words, err, invalid)
		} else if reading.changes() && reading.Exact && len(reading.Guesses)+len(reading.Missing)+len(reading.Unread) > 0 {
			t.Errorf("%s: exact, with doubts: %+v", words, reading)
		} else if strings.Contains(fmt.Sprint(reading.Action), "%!") {
			t.Errorf("%s: %v", words, reading.Action)
		}
	}
}
