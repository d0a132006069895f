// Package reply turns the text that a model wrote into an action. It is the
// whole of what reeve-policy.wasm does.
package reply

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
)

// Decode reads one action, bare or as the only field "reply" of an object. It
// is as strict as action.Decode, except that null stands for a field left out,
// as it must under a strict schema, and that case does not count in a word from
// a fixed list, where Anthropic does not promise to keep it. The result has passed Admit.
func Decode(text []byte) (action.Action, error) {
	if len(text) > action.MaxSize {
		return nil, fmt.Errorf("it is larger than %d bytes", action.MaxSize)
	}
	fields, err := members(text)
	if inner, wrapped := fields["reply"]; wrapped && len(fields) == 1 {
		fields, err = members(inner)
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	var kind action.Kind
	lower(fields, "action")
	json.Unmarshal(fields["action"], &kind) // action.Decode reports what is wrong with it
	for _, name := range listed(kind) {
		lower(fields, name)
	}
	if kind == (action.Refuse{}).Kind() || kind == (action.Unclear{}).Kind() {
		fields["reason"] = jsontext.Value(`"none"`)
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	a, err := action.Decode(data)
	if err != nil {
		return nil, err
	}
	return Admit(a)
}

// listed names the fields of a kind of action whose values come from a fixed list.
func listed(kind action.Kind) (names []string) {
	for _, a := range action.All() {
		if a.Kind() != kind {
			continue
		}
		for field := range reflect.TypeOf(a).Fields() {
			t := field.Type
			if t.Kind() == reflect.Slice {
				t = t.Elem()
			}
			if _, fixed := reflect.Zero(t).Interface().(action.Enum); fixed {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				names = append(names, name)
			}
		}
	}
	return names
}

func lower(fields map[string]jsontext.Value, name string) {
	if value, given := fields[name]; given {
		fields[name] = bytes.ToLower(value)
	}
}

// Admit returns a valid action as reeve may take it from a model: with reeve's
// own words for a reason, and never one that is the owner's alone.
func Admit(a action.Action) (action.Action, error) {
	if why := action.OwnersAlone(a); why != "" {
		return nil, errors.New(why + ", which only the owner may ask for")
	}
	switch a.(type) {
	case action.Refuse:
		return action.Refuse{Reason: "the model read this as something that reeve never does"}, nil
	case action.Unclear:
		return action.Unclear{Reason: "the model could not read this as one thing that reeve can do"}, nil
	}
	return a, nil
}

// maxDepth is how deep a wrapped action goes: wrapper, several, their list, an action, its list.
const maxDepth = 5

func members(text []byte) (fields map[string]jsontext.Value, err error) {
	// Nesting is measured first, because decoding recurses.
	for tokens := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		if _, err := tokens.ReadToken(); errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, errors.New("it repeats a field")
		} else if err != nil {
			break
		}
		if tokens.StackDepth() > maxDepth {
			return nil, errors.New("it is nested deeper than any action")
		}
	}
	if json.Unmarshal(text, &fields) != nil || fields == nil {
		return nil, errors.New("it is not one JSON object")
	}
	return fields, nil
}
