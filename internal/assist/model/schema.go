package model

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
)

// Actions returns the zero value of each action that a model may answer with.
// Follow is the owner's alone, and the others that are left out have no schema.
func Actions() []action.Action {
	return slices.DeleteFunc(action.All(), func(a action.Action) bool {
		return slices.Contains([]action.Kind{"follow", "several", "show", "diagnose"}, a.Kind())
	})
}

// A schema is the part of JSON Schema that OpenAI's strict mode, Anthropic,
// Ollama and llama.cpp all accept: every field is required, and there are no
// bounds. Bounds are enforced when the reply is decoded.
type schema struct {
	Type       string         `json:"type,omitempty"`
	Enum       []string       `json:"enum,omitempty"`
	Pattern    string         `json:"pattern,omitempty"`
	Items      *schema        `json:"items,omitzero"`
	AnyOf      []schema       `json:"anyOf,omitempty"`
	Properties jsontext.Value `json:"properties,omitzero"` // in order: a model writes them as they stand
	Required   []string       `json:"required,omitempty"`
	Additional *bool          `json:"additionalProperties,omitzero"`
}

type property struct {
	name   string
	schema schema
}

func (s schema) json() jsontext.Value {
	data, _ := json.Marshal(s) // it holds only names from this program and the catalogue
	return data
}

func closed(properties ...property) schema {
	s := schema{Type: "object", Additional: new(false)}
	var members []string
	for _, p := range properties {
		s.Required = append(s.Required, p.name)
		members = append(members, `"`+p.name+`":`+string(p.schema.json()))
	}
	s.Properties = jsontext.Value("{" + strings.Join(members, ",") + "}")
	return s
}

// Schema returns the JSON Schema of {"reply": ACTION}, for the given types of
// action. The wrapper is there because strict mode allows no choice at the top.
// If any packages are offered, only those can be named.
func Schema(actions []action.Action, offered []action.Package) jsontext.Value {
	// Kinds with the same fields share a branch, which keeps the grammar small.
	var kinds [][]string
	var shapes [][]property
	for _, a := range actions {
		shape := fields(a, offered)
		i := slices.IndexFunc(shapes, func(other []property) bool { return reflect.DeepEqual(shape, other) })
		if i < 0 {
			i, kinds, shapes = len(shapes), append(kinds, nil), append(shapes, shape)
		}
		kinds[i] = append(kinds[i], string(a.Kind()))
	}
	var choice schema
	for i, shape := range shapes {
		kind := property{"action", schema{Type: "string", Enum: kinds[i]}}
		choice.AnyOf = append(choice.AnyOf, closed(append([]property{kind}, shape...)...))
	}
	return closed(property{"reply", choice}).json()
}

func fields(a action.Action, offered []action.Package) []property {
	if a.Kind().Class() == action.Verdict {
		return nil // a model's reason is never used, so none is asked for
	}
	var properties []property
	for field := range reflect.TypeOf(a).Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		s := describe(field.Type, offered)
		if options != "" && s.Enum != nil {
			s.Enum = append(s.Enum, "") // a field that may be left out is sent as its zero value
		}
		properties = append(properties, property{name, s})
	}
	return properties
}

func describe(t reflect.Type, offered []action.Package) schema {
	switch zero := reflect.Zero(t).Interface().(type) {
	case action.Package:
		if len(offered) == 0 {
			return schema{Type: "string", Pattern: "^[a-zA-Z0-9_][a-zA-Z0-9_.+-]*$"}
		}
		return schema{Type: "string", Enum: action.Names(offered)}
	case action.Enum:
		return schema{Type: "string", Enum: zero.Values()}
	case string, encoding.TextMarshaler:
		return schema{Type: "string"}
	case bool:
		return schema{Type: "boolean"}
	case int:
		return schema{Type: "integer"}
	case nil: // any
		return schema{AnyOf: []schema{{Type: "number"}, {Type: "boolean"}, {Type: "string"}, {Type: "null"}}}
	}
	return schema{Type: "array", Items: new(describe(t.Elem(), offered))}
}
