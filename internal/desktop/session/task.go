package session

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"reeve/internal/base/fault"
)

// A Person answers a task's questions. All the text that it is given is safe
// to show. Its methods may be called from any goroutine, one at a time.
type Person interface {
	// Choose returns the index of one of the options.
	Choose(question string, options []string) (int, error)
	// Password reads a secret in a hidden field. The caller wipes it.
	Password(prompt string) ([]byte, error)
	Confirm(question string) (bool, error)
	// Tell shows progress, or a passkey that the person must see now.
	Tell(text string)
}

// A Task is a desktop action that is ready to be reviewed and done.
type Task struct {
	Title string
	Lines []string // the review; it may hold a device's address, and is not for a model
	// Do makes the change. Once started it finishes, whatever happens to its context.
	Do    func(context.Context) (result string, err error)
	Close func()
}

// Absent is the code of a fault for a service or desktop that is not there.
const Absent = "desktop-absent"

// Lacks formats the one sentence that says what is not there.
func Lacks(format string, args ...any) *fault.Error {
	return fault.Failed(format, args...).WithCode(Absent)
}

// A Likeness is how well a typed name fits a real one. Greater is closer.
type Likeness int

// The likenesses.
const (
	Unlike Likeness = iota
	Part            // the real name contains the typed one
	Alike           // they differ in case, spacing or the shape of an apostrophe
	Same            // they are one text, however its accents are encoded
)

// Compare says how well typed fits actual.
func Compare(typed, actual string) Likeness {
	typed, actual = norm.NFC.String(typed), norm.NFC.String(actual)
	if typed == actual {
		return Same
	}
	switch typed, actual = fold(typed), fold(actual); {
	case typed == actual:
		return Alike
	case strings.Contains(actual, typed):
		return Part
	}
	return Unlike
}

func fold(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(name), "’", "'")), " ")
}

// Closest returns the items that fit best, in their order, and how well they fit.
func Closest[T any](items []T, fit func(T) Likeness) (closest []T, best Likeness) {
	for _, item := range items {
		if likeness := fit(item); likeness > best {
			closest, best = []T{item}, likeness
		} else if likeness == best && best != Unlike {
			closest = append(closest, item)
		}
	}
	return closest, best
}

// Pick returns one of at least one candidate. It asks the person where there
// are several, or where the only one is not the Same as what was typed.
func Pick[T fmt.Stringer](person Person, question string, candidates []T, likeness Likeness) (none T, err error) {
	if len(candidates) == 1 {
		if likeness != Same {
			yes, err := person.Confirm(fmt.Sprintf("Did you mean %s?", candidates[0]))
			if err != nil {
				return none, err
			} else if !yes {
				return none, fault.Declined("nothing was changed")
			}
		}
		return candidates[0], nil
	}
	options := make([]string, len(candidates))
	for i, candidate := range candidates {
		options[i] = candidate.String()
	}
	i, err := person.Choose(question, options)
	if err != nil {
		return none, err
	} else if i < 0 || i >= len(candidates) {
		return none, fault.Declined("nothing was chosen")
	}
	return candidates[i], nil
}
