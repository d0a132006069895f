package language

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/action"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

// alike is the difference within which two scores are a tie.
const alike = 1e-6

// choose matches every rule of a stage, and returns the reading that resolves the most, or the zero Reading.
// Slots are resolved only for candidates that could still win, so most requests never open the catalogue.
func (r *reader) choose(stage grammar.Stage, c clause) Reading {
	type bounded struct {
		grammar.Candidate
		order int
		most  float64
	}
	var all []bounded
	for i, candidate := range r.Candidates(stage, c.Span, c.mood) {
		if c.is(grammar.Complaint) && r.ignoresTrouble(candidate) {
			continue
		}
		most := candidate.Score
		for _, slot := range candidate.Slots {
			if slot.Type != "" {
				most += slotTypeCalled(slot.Type).most * float64(slot.Words.Count())
			}
		}
		all = append(all, bounded{candidate, i, most})
	}
	slices.SortStableFunc(all, func(a, b bounded) int { return cmp.Compare(b.most, a.most) })

	var best, rival Reading
	var winner bounded
	top := math.Inf(-1)
	for _, candidate := range all {
		if candidate.most < top-alike {
			break
		}
		reading, score := r.resolve(candidate.Candidate, c)
		switch {
		case reading.Action == nil, score < top-alike:
		case score > top+alike:
			best, rival, winner, top = reading, Reading{}, candidate, score
		case candidate.Rule == winner.Rule, !reading.acts() && !best.acts(), reflect.DeepEqual(reading.Action, best.Action):
			if candidate.order < winner.order { // the same meaning: the earlier pattern stands
				best, winner = reading, candidate
			}
		default:
			rival = reading
		}
	}
	if best.Action == nil {
		return best
	}
	r.winners = append(r.winners, winner.Candidate)
	if rival.Action != nil {
		return unclear(r.say("tie"), label(best.Action), label(rival.Action))
	}
	return best
}

// label names an action in a word or two.
func label(a action.Action) string {
	return strings.Join(append([]string{string(a.Kind())}, action.Names(action.PackagesOf(a))...), " ")
}

// ignoresTrouble reports whether a candidate would pass over the words that make a complaint of the request.
func (r *reader) ignoresTrouble(c grammar.Candidate) bool {
	return !c.Takes(grammar.Complaint) && slices.ContainsFunc(c.Passed, r.w("trouble").In)
}

// resolve fills a candidate's slots and builds its action. It returns the zero Reading where a slot declines.
func (r *reader) resolve(candidate grammar.Candidate, c clause) (Reading, float64) {
	reading, score := Reading{Exact: !candidate.Loose()}, candidate.Score
	values := fields{}
	for field := range strings.FieldsSeq(candidate.Fields) {
		name, value, _ := strings.Cut(field, "=")
		values.put(name, constant(value))
	}
	for _, slot := range candidate.Slots {
		var value any
		switch {
		case slot.Type != "":
			f := slotTypeCalled(slot.Type).fill(r, slot.Words, c)
			if f.worth == 0 {
				return Reading{}, 0
			}
			score += f.worth * float64(slot.Words.Count())
			reading, value = reading.with(f.Reading), f.value
			if f.Action != nil || len(f.Results) > 0 {
				reading.Action, reading.Results, reading.Sought = cmp.Or(reading.Action, f.Action), f.Results, f.Sought
			}
		case slot.Value != "":
			value = constant(slot.Value)
		default:
			value = slot.Words.Words()
		}
		if old, twice := values[slot.Name]; twice && slot.Name == "verb" && old != value { // "stop and disable"
			values[slot.Name] = oneEach{old, value}
			continue
		}
		if !match.Among(cmp.Or(slot.Name, "-"), "? -") && value != nil && !values.put(slot.Name, value) {
			return Reading{}, 0
		}
	}
	switch {
	case candidate.Kind == action.Several{}.Kind() && reading.acts(): // a setup stands in for one part
		return unclear("%s", r.say("one-by-one")), score
	case candidate.Reason != "":
		return r.verdict(candidate), score
	case reading.Action == nil:
		var err error
		if reading.Action, err = values.action(candidate.Kind); err != nil {
			return unclear("%v", cmp.Or(errors.Unwrap(err), err)), score
		}
	}
	if reading.changes() {
		return reading.passing(candidate.Passed...), score
	}
	return reading.sureIf(reading.acts() || reading.is("question")), score
}

// verdict words a rule's reason.
func (r *reader) verdict(c grammar.Candidate) Reading {
	reason := c.Reason
	if name, shared := strings.CutPrefix(reason, "<say."); shared {
		reason = r.say(strings.TrimSuffix(name, ">"))
	}
	var pairs []string
	for _, slot := range c.Slots {
		pairs = append(pairs, "{"+slot.Name+"}", cmp.Or(slot.Value, quote(slot.Words)))
	}
	reading := unclear("%s", strings.NewReplacer(append(pairs, "{x}", "NAME")...).Replace(reason))
	if c.Kind == (action.Refuse{}).Kind() {
		return refuse(reading.Action.(action.Unclear).Reason)
	}
	return reading
}

// fields are the members of an action's JSON form.
type fields map[string]any

// put adds to a list, and otherwise refuses a second value that differs.
func (f fields) put(name string, value any) bool {
	more, isList := value.([]string)
	if old, ok := f[name].([]string); ok && isList {
		value = unique(slices.Concat(old, more))
	} else if old, ok := f[name]; ok && !reflect.DeepEqual(old, value) {
		return false
	}
	f[name] = value
	return true
}

// action goes through action.Decode, so that a new action takes rules and no code.
func (f fields) action(kind action.Kind) (action.Action, error) {
	if kind == (action.Several{}).Kind() {
		return f.parts()
	}
	for name, value := range f {
		if values, ok := value.(oneEach); ok {
			var parts []action.Action
			for _, value := range values {
				one := maps.Clone(f)
				one[name] = value
				a, err := one.action(kind)
				if err != nil {
					return nil, err
				}
				parts = append(parts, action.Each(a)...)
			}
			return action.Join(parts...), nil
		}
	}
	f["action"] = kind
	data, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	return action.Decode(data)
}

// parts is the removal of the packages in the field "remove", and the install of those in "install".
func (f fields) parts() (action.Action, error) {
	removal, err := fields{"packages": f["remove"]}.action("remove")
	if err != nil {
		return nil, err
	}
	install, err := fields{"packages": f["install"]}.action("install")
	return action.Join(removal, install), err
}

// constant reads a value in a rule: true, false, a number, [a,list], or a word.
func constant(text string) any {
	if list, ok := strings.CutPrefix(text, "["); ok {
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ']' })
	} else if n, err := strconv.Atoi(text); err == nil {
		return float64(n)
	} else if match.Among(text, "true false") {
		return text == "true"
	}
	return text
}
