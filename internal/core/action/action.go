// Package action defines everything that reeve can be asked to do, as closed,
// typed values. No action holds a command, a path, a URL, Nix text, a unit
// body or an account. The package does no I/O, and also compiles to Wasm.
package action

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/misfit"
)

// An Action is a value of one of this package's action types, such as Install.
// Its JSON form is one object: "action" names the kind, beside the type's fields.
type Action interface {
	Kind() Kind
	check() error
}

// A Kind names a type of action.
type Kind string

// A Class says who carries out a kind of action.
type Class int

// The classes.
const (
	Change  Class = iota + 1 // the keeper plans, reviews and applies it
	Desktop                  // it runs as the person, outside rollback
	Query                    // it only reads
	Verdict                  // it says why words led to no action
)

type row struct {
	class  Class
	zero   Action
	decode func([]byte) (Action, error)
}

func define[T Action](class Class) row {
	var zero T
	return row{class, zero, func(data []byte) (Action, error) {
		var value T
		err := json.Unmarshal(data, &value, json.RejectUnknownMembers(true))
		return value, misfit.Plain(err)
	}}
}

// table is the closed set.
func table() []row {
	return []row{
		define[Install](Change),
		define[Remove](Change),
		define[Reinstall](Change),
		define[Downgrade](Change),
		define[Upgrade](Change),
		define[Setup](Change),
		define[Undo](Change),
		define[Follow](Change),
		define[Rebuild](Change),
		define[Service](Change),
		define[Hold](Change),
		define[Release](Change),
		define[Adopt](Change),
		define[Try](Change),
		define[Clean](Change),
		define[Repair](Change),
		define[Theme](Change),
		define[AppImage](Change),
		define[Set](Change),
		define[Port](Change),
		define[Source](Change),
		define[Several](Change),
		define[WiFi](Desktop),
		define[Bluetooth](Desktop),
		define[Calendar](Desktop),
		define[Hyprland](Desktop),
		define[Search](Query),
		define[Status](Query),
		define[Show](Query),
		define[Diagnose](Query),
		define[Question](Verdict),
		define[Refuse](Verdict),
		define[Unclear](Verdict),
	}
}

func find(kind Kind) (row, bool) {
	for _, r := range table() {
		if r.zero.Kind() == kind {
			return r, true
		}
	}
	return row{}, false
}

// All returns the zero value of each type of action.
func All() []Action {
	var all []Action
	for _, r := range table() {
		all = append(all, r.zero)
	}
	return all
}

// Class is the kind's class, and 0 for a kind that does not exist.
func (k Kind) Class() Class {
	r, _ := find(k)
	return r.class
}

// MaxSize is the limit on an action's JSON form, in bytes.
const MaxSize = 16 << 10

// Validate reports whether a value that was built in Go is within its bounds.
// What Decode returns has passed it already.
func Validate(a Action) error {
	if a == nil {
		return errors.New("the action is missing")
	}
	if err := a.check(); err != nil {
		return fmt.Errorf("invalid %s action: %w", a.Kind(), err)
	}
	return nil
}

// Decode reads one action. An unknown kind, an unknown or repeated field, a
// value out of bounds, invalid UTF-8 and trailing data are all errors.
func Decode(data []byte) (Action, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("invalid action: it is larger than %d bytes", MaxSize)
	}
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, fmt.Errorf("invalid action: %w", misfit.Plain(err))
	}
	var kind Kind
	if json.Unmarshal(fields["action"], &kind) != nil {
		return nil, errors.New(`invalid action: "action" must name its kind`)
	}
	r, known := find(kind)
	if !known {
		return nil, fmt.Errorf("invalid action: there is no action %.40q", kind)
	}
	delete(fields, "action")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name].Kind() == 'n' {
			return nil, fmt.Errorf("invalid %s action: %.40q is null", kind, name)
		}
	}
	rest, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	a, err := r.decode(rest)
	if err != nil {
		return nil, fmt.Errorf("invalid %s action: %w", kind, err)
	}
	if err := Validate(a); err != nil {
		return nil, err
	}
	return a, nil
}

// Encode returns the JSON form of a valid action.
func Encode(a Action) ([]byte, error) {
	if err := Validate(a); err != nil {
		return nil, err
	}
	fields, err := json.Marshal(a, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	head := fmt.Appendf(nil, `{"action":%q`, a.Kind())
	if !bytes.Equal(fields, []byte("{}")) {
		head = append(head, ',')
	}
	return append(head, fields[1:]...), nil
}

// A Box carries an action as a field of a JSON value.
type Box struct{ Action }

// MarshalJSON is Encode.
func (b Box) MarshalJSON() ([]byte, error) { return Encode(b.Action) }

// UnmarshalJSON is Decode.
func (b *Box) UnmarshalJSON(data []byte) (err error) {
	b.Action, err = Decode(data)
	return err
}
