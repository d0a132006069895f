package language

import (
	"strings"

	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
	"reeve/internal/language/pasted"
)

// printed reads what a shell, a compiler or another program said was missing, or returns the zero Reading.
func (r *reader) printed(text string, s match.Span) Reading {
	lacks := wanted.In(text)
	short := len(s) <= maxTokens && !strings.ContainsFunc(text, isControl) && (len(lacks) == 0 || len(lacks) == 1 && lacks[0].Kind == wanted.Command)
	if output, ok := pasted.Output(r.Words, s); ok && short {
		if reading := r.choose(grammar.Output, clause{Span: output}); reading.Action != nil {
			return reading
		}
	}
	if len(lacks) == 0 {
		return Reading{}
	}
	t := newThings()
	for _, thing := range lacks {
		if c, ok := r.catalogue(); ok {
			r.take(&t, thing.Name, c.Supply(thing))
		}
	}
	if t.Action == nil && len(t.packages) > 0 {
		t.Action = action.Install{Packages: t.packages}
		return t.Reading.sureIf(false)
	}
	return r.filling(t, s).Reading
}

// commandLines reads what was copied from a web page, or returns the zero Reading. Nothing of it is run; it is only
// another way of saying an action.
func (r *reader) commandLines(s match.Span) Reading {
	var result Reading
	for _, line := range pasted.CommandLines(r.Words, s) {
		switch reading := r.choose(grammar.Command, clause{Span: line, pasted: true}); {
		case reading.Action == nil:
			return Reading{}
		case result.Action == nil || onlyLooks(result):
			result = reading
		case onlyLooks(reading):
		case result.is("upgrade") && reading.is("rebuild"): // an upgrade rebuilds
		case result.is("upgrade") && reading.is("clean"):
			result = result.passing(line) // the customary autoremove is left for another request
		default:
			result = r.both(result, reading)
		}
	}
	return result
}

// onlyLooks holds for a line such as `apt update`, which beside another adds nothing to ask for.
func onlyLooks(reading Reading) bool { return reading.Action.Kind().Class() == action.Query }
