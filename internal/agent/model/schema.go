package model

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
)

// Actions returns the zero value of each action that a model may answer with.
// Several and the questions are for a model that has tools.
func Actions() []action.Action {
	return slices.DeleteFunc(action.All(), func(a action.Action) bool {
		return !(dialect{}).offers(a) || slices.Contains([]action.Kind{"several", "show", "diagnose"}, a.Kind())
	})
}

// A schema is the part of JSON Schema that OpenAI's strict mode, Anthropic,
// Ollama and llama.cpp all accept. It has no bounds: those are enforced when
// the reply is decoded.
type schema struct {
	Type        string         `json:"type,omitempty"`
	Description string         `json:"description,omitempty"`
	Enum        []string       `json:"enum,omitempty"`
	Pattern     string         `json:"pattern,omitempty"`
	Items       *schema        `json:"items,omitzero"`
	AnyOf       []schema       `json:"anyOf,omitempty"`
	Properties  jsontext.Value `json:"properties,omitzero"` // in order: a model writes them as they stand
	Required    []string       `json:"required,omitzero"`
	Additional  *bool          `json:"additionalProperties,omitzero"`
}

type property struct {
	name     string
	schema   schema
	optional bool
}

func (s schema) json() jsontext.Value {
	data, _ := json.Marshal(s) // it holds only names from this program and the catalogue
	return data
}

func record(properties ...property) schema {
	s := schema{Type: "object", Required: []string{}}
	var members []string
	for _, p := range properties {
		if !p.optional {
			s.Required = append(s.Required, p.name)
		}
		members = append(members, `"`+p.name+`":`+string(p.schema.json()))
	}
	s.Properties = jsontext.Value("{" + strings.Join(members, ",") + "}")
	return s
}

func closed(properties ...property) schema {
	s := record(properties...)
	s.Additional = new(false)
	return s
}

func kindProperty(kinds []string) property {
	return property{name: "action", schema: schema{Type: "string", Enum: kinds}}
}

// Schema returns the JSON Schema of {"reply": ACTION}, for the given types of
// action. The wrapper is there because strict mode allows no choice at the top.
// If any packages are offered, only those can be named.
func Schema(actions []action.Action, offered []action.Package) jsontext.Value {
	// Kinds with the same fields share a branch, which keeps the grammar small.
	var kinds [][]string
	var shapes [][]property
	for _, a := range actions {
		var shape []property
		if a.Kind().Class() != action.Verdict { // a model's reason is never used, so none is asked for
			shape = dialect{strict: true, offered: offered}.ofAction(a)
		}
		i := slices.IndexFunc(shapes, func(other []property) bool { return reflect.DeepEqual(shape, other) })
		if i < 0 {
			i, kinds, shapes = len(shapes), append(kinds, nil), append(shapes, shape)
		}
		kinds[i] = append(kinds[i], string(a.Kind()))
	}
	var choice schema
	for i, shape := range shapes {
		kind := kindProperty(kinds[i])
		choice.AnyOf = append(choice.AnyOf, closed(append([]property{kind}, shape...)...))
	}
	return closed(property{name: "reply", schema: choice}).json()
}

// Parameters returns the JSON Schema of a tool whose arguments are a struct.
// A field's json tag names it, and makes it optional if it has an option; its
// doc tag describes it, and model:"-" leaves it out. only says in the schema that there are no other fields.
func Parameters(arguments reflect.Type, only bool) jsontext.Value {
	if only {
		return closed(dialect{}.fields(arguments)...).json()
	}
	return record(dialect{}.fields(arguments)...).json()
}

// ActionParameters is Parameters for the actions that admit lets through, in their
// own JSON form. No provider allows a choice at the top of a tool's schema, so the
// kinds' fields stand side by side, and forms says which belong together: "install(packages), …".
// The fields of beside, a struct, are added. forms is empty if no action is admitted.
func ActionParameters(admit func(action.Action) bool, beside any) (_ jsontext.Value, forms string) {
	d, actions := dialect{admit: admit}, Actions()
	if slices.ContainsFunc(actions, func(a action.Action) bool { return a.Kind().Combines() && d.offers(a) }) {
		actions = append(actions, action.Several{})
	}
	s, forms := d.anyAction(actions, d.fields(reflect.TypeOf(beside))...)
	return s.json(), forms
}

// A dialect is a way to describe Go's types.
type dialect struct {
	strict  bool                     // of a reply: every field is required
	offered []action.Package         // if any, the only packages that can be named
	admit   func(action.Action) bool // the actions that can be named
}

func (d dialect) admits(a action.Action) bool {
	return action.OwnersAlone(a) == "" && (d.admit == nil || d.admit(a))
}

// choices returns, for an action whose first field is one word from a list, the words with which it is admitted.
func (d dialect) choices(a action.Action) (words []string, listed bool) {
	value := reflect.New(reflect.TypeOf(a)).Elem()
	if value.NumField() == 0 {
		return nil, false
	}
	enum, listed := value.Field(0).Interface().(action.Enum)
	if !listed {
		return nil, false
	}
	return slices.DeleteFunc(enum.Values(), func(word string) bool {
		value.Field(0).SetString(word)
		return !d.admits(value.Interface().(action.Action))
	}), true
}

// offers reports whether any action of a's type is admitted.
func (d dialect) offers(a action.Action) bool {
	words, listed := d.choices(a)
	return len(words) > 0 || !listed && d.admits(a)
}

// ofAction is fields, without the words that are not admitted.
func (d dialect) ofAction(a action.Action) []property {
	properties := d.fields(reflect.TypeOf(a))
	if words, listed := d.choices(a); listed {
		first := &properties[0].schema
		first.Enum = slices.DeleteFunc(first.Enum, func(word string) bool { return word != "" && !slices.Contains(words, word) })
	}
	return properties
}

func (d dialect) anyAction(actions []action.Action, beside ...property) (_ schema, forms string) {
	var kinds, each []string
	var all []property
	for _, a := range actions {
		if !d.offers(a) {
			continue
		}
		var names []string
		for _, p := range d.ofAction(a) {
			names, p.optional = append(names, p.name), true
			if i := slices.IndexFunc(all, func(other property) bool { return other.name == p.name }); i >= 0 {
				all[i].schema = either(all[i].schema, p.schema)
			} else {
				all = append(all, p)
			}
		}
		kinds, each = append(kinds, string(a.Kind())), append(each, fmt.Sprintf("%s(%s)", a.Kind(), strings.Join(names, ", ")))
	}
	return record(slices.Concat([]property{kindProperty(kinds)}, all, beside)...), strings.Join(each, ", ")
}

// either allows what two fields of one name do. Such fields are of one type, or one is of any.
func either(a, b schema) schema {
	switch {
	case a.Enum != nil && b.Enum != nil:
		a.Enum = slices.Concat(a.Enum, slices.DeleteFunc(b.Enum, func(word string) bool { return slices.Contains(a.Enum, word) }))
	case a.Enum != nil || b.AnyOf != nil:
		return b
	}
	return a
}

func (d dialect) fields(t reflect.Type) (properties []property) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || field.Tag.Get("model") == "-" {
			continue
		}
		s := d.describe(field.Type)
		if s.Description = field.Tag.Get("doc"); d.strict && options != "" && s.Enum != nil {
			s.Enum = append(s.Enum, "") // a field that may be left out is sent as its zero value
		}
		properties = append(properties, property{name, s, options != "" && !d.strict})
	}
	return properties
}

func (d dialect) describe(t reflect.Type) schema {
	switch zero := reflect.Zero(t).Interface().(type) {
	case action.Package:
		if len(d.offered) > 0 {
			return schema{Type: "string", Enum: action.Names(d.offered)}
		} else if d.strict {
			return schema{Type: "string", Pattern: "^[a-zA-Z0-9_][a-zA-Z0-9_.+-]*$"}
		}
	case action.Box:
		part, _ := d.anyAction(slices.DeleteFunc(Actions(), func(a action.Action) bool { return !a.Kind().Combines() }))
		return part
	case action.Enum:
		return schema{Type: "string", Enum: zero.Values()}
	case encoding.TextMarshaler:
		return schema{Type: "string"}
	case nil: // any
		s := schema{AnyOf: []schema{{Type: "number"}, {Type: "boolean"}, {Type: "string"}}}
		if d.strict {
			s.AnyOf = append(s.AnyOf, schema{Type: "null"})
		}
		return s
	}
	switch t.Kind() {
	case reflect.Bool:
		return schema{Type: "boolean"}
	case reflect.Int:
		return schema{Type: "integer"}
	case reflect.Slice:
		return schema{Type: "array", Items: new(d.describe(t.Elem()))}
	}
	return schema{Type: "string"}
}
