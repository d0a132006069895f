// Package fault is the error that a person reads: what went wrong, what to do
// next, and which exit code it earns. A fault keeps all three across IPC.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"reeve/internal/base/misfit"
)

// A Class sorts faults by exit code.
type Class string

// The classes, in the order of their exit codes, from 1.
const (
	ClassFailed   Class = "failed"   // the work was tried, or could not be
	ClassUsage    Class = "usage"    // wrong usage, or not understood
	ClassRefused  Class = "refused"  // policy or authorization said no
	ClassDeclined Class = "declined" // the person said no, or could not be asked
)

// An Error is a fault. Its message reads "cannot X: cause", without a full
// stop; its remedy is whole sentences.
type Error struct {
	Class   Class  `json:"class"`
	Code    string `json:"code,omitempty"` // stable, for programs that branch on it
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
	// State, if known, is the state in which the machine was left. Remedy then begins by saying so.
	State State `json:"state,omitempty"`
	// Output is the last lines of the script, hook or unit that failed. It is
	// outside text, and may be as private as a log.
	Output []string `json:"output,omitempty"`
	cause  error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

func newError(class Class, format string, args []any) *Error {
	for i, arg := range args {
		if cause, ok := arg.(error); ok {
			args[i] = misfit.Plain(cause)
		}
	}
	err := fmt.Errorf(format, args...)
	return &Error{Class: class, Message: err.Error(), cause: err}
}

// Failed formats a fault for work that did not succeed. It understands %w.
func Failed(format string, args ...any) *Error { return newError(ClassFailed, format, args) }

// Usage formats a fault for input that is wrong or was not understood.
func Usage(format string, args ...any) *Error { return newError(ClassUsage, format, args) }

// Refused formats a fault for something that policy or authorization forbids.
func Refused(format string, args ...any) *Error { return newError(ClassRefused, format, args) }

// Declined formats a fault for a confirmation that was not given.
func Declined(format string, args ...any) *Error { return newError(ClassDeclined, format, args) }

// Then sets the way on, and returns e.
func (e *Error) Then(format string, args ...any) *Error {
	e.State, e.Remedy = "", fmt.Sprintf(format, args...)
	return e
}

// A State is how a failure has left the machine.
type State string

// The states.
const (
	Untouched State = "unchanged"
	Restored  State = "restored"
	Uncertain State = "partly-changed"
)

// String words the state as a sentence.
func (s State) String() string {
	return map[State]string{
		Untouched: "Nothing was changed.",
		Restored:  "The machine has the packages that it had before.",
		Uncertain: "The machine may be partly changed.",
	}[s]
}

// Leaving sets the state of the machine, and returns e. It comes after Then.
func (e *Error) Leaving(state State) *Error {
	e.State, e.Remedy = state, strings.TrimSpace(state.String()+" "+e.Advice())
	return e
}

// Unchanged is Leaving(Untouched).
func (e *Error) Unchanged() *Error { return e.Leaving(Untouched) }

// Advice is the remedy, without the state.
func (e *Error) Advice() string {
	return strings.TrimSpace(strings.TrimPrefix(e.Remedy, e.State.String()))
}

// WithCode sets the stable code, and returns e.
func (e *Error) WithCode(code string) *Error {
	e.Code = code
	return e
}

// Showing sets the output that explains the fault, and returns e.
func (e *Error) Showing(lines []string) *Error {
	e.Output = lines
	return e
}

// Cancelled is the code of work that the caller stopped.
const Cancelled = "cancelled"

// From returns a new fault with the whole message of err, and all else
// from the first fault that err wraps. Any other error is a failure.
func From(err error) *Error {
	out := &Error{Class: ClassFailed, Message: misfit.Plain(err).Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		out.Class, out.Code, out.State, out.Remedy, out.Output = inner.Class, inner.Code, inner.State, inner.Remedy, inner.Output
	} else if errors.Is(err, context.Canceled) {
		out.Class, out.Code, out.Message = ClassDeclined, Cancelled, "cancelled"
	}
	return out
}

// Has reports whether err is a fault with the given code.
func Has(err error, code string) bool { return err != nil && From(err).Code == code }

// ExitCode is the documented exit code for err, and 0 for nil.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	switch From(err).Class {
	case ClassUsage:
		return 2
	case ClassRefused:
		return 3
	case ClassDeclined:
		return 4
	}
	return 1
}
