// Package misfit says why JSON or TOML does not fit, in the words of whoever
// wrote it and without Go's names for things.
package misfit

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type reworded struct {
	error
	text string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.error }

// Plain returns err with each JSON decoder's error in it reworded. It matches all that err matches.
func Plain(err error) error {
	if err == nil {
		return nil
	}
	if text := reword(err.Error(), err); text != err.Error() {
		return reworded{err, text}
	}
	return err
}

func reword(text string, err error) string {
	switch e := err.(type) {
	case *json.SemanticError:
		return strings.Replace(text, e.Error(), semantic(e), 1)
	case *jsontext.SyntacticError:
		return strings.Replace(text, e.Error(), syntactic(e), 1)
	case interface{ Unwrap() error }:
		return reword(text, e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			text = reword(text, inner)
		}
	}
	return text
}

func path(p jsontext.Pointer) string {
	return fmt.Sprintf("%.100q", strings.Join(slices.Collect(p.Tokens()), "."))
}

func semantic(e *json.SemanticError) string {
	where := "it"
	if e.JSONPointer != "" {
		where = path(e.JSONPointer)
	}
	switch {
	case errors.Is(e.Err, json.ErrUnknownName):
		return "unknown field " + where
	case errors.Is(e.Err, strconv.ErrRange):
		return where + " is out of range"
	case e.GoType == nil && e.Err == nil:
		return where + " has the wrong type"
	case e.GoType != nil && !Explains(e):
		return where + " must be " + Wanted(e.GoType)
	case e.JSONPointer == "":
		return Plain(e.Err).Error()
	}
	return where + ": " + Plain(e.Err).Error()
}

// Explains reports whether the error's cause is a type's own objection to a value of the right kind.
func Explains(e *json.SemanticError) bool {
	if e.Err == nil || e.GoType == nil || e.GoType == reflect.TypeFor[time.Time]() {
		return false
	}
	pointer := reflect.PointerTo(e.GoType)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) && e.JSONKind == '"'
}

func syntactic(e *jsontext.SyntacticError) string {
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return path(e.JSONPointer) + " is given twice"
	case errors.Is(e.Err, io.ErrUnexpectedEOF) || e.Err == nil:
		return "it is not valid JSON: it ends too early"
	}
	return fmt.Sprintf("it is not valid JSON at byte %d: %v%s", e.ByteOffset+1, e.Err, Hint(e.Err.Error()))
}

// Wanted describes the values that a type takes.
func Wanted(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return `a time such as "2027-03-11T09:00:00Z"`
	case t.Kind() == reflect.Pointer:
		return Wanted(t.Elem())
	case t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text in quotes"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64:
		return "a number"
	case t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64:
		return "a whole number"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64 in quotes"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "a list in [ ]"
	}
	return "a set of names and values"
}

// Hint names what a word processor or a web page has left in text, as the end of a sentence, or is empty.
func Hint(text string) string {
	switch {
	case strings.ContainsAny(text, "“”„‟‘’‚‛«»"):
		return `; use straight quotes (") in place of curly ones`
	case strings.ContainsAny(text, "\u00a0\u2007\u2009\u202f\u3000"):
		return "; use plain spaces in place of no-break or wide ones"
	case strings.ContainsAny(text, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"):
		return "; remove the invisible character"
	}
	return ""
}
