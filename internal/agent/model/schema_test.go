package model

import (
	"maps"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"reeve/internal/agent/wasm/reply"
	"reeve/internal/core/action"
)

func fits(t *testing.T, schema []byte, text string) bool {
	t.Helper()
	var s jsonschema.Schema
	var value any
	if err := s.UnmarshalJSON(schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil || json.Unmarshal([]byte(text), &value) != nil {
		t.Fatal(err, text)
	}
	return resolved.Validate(value) == nil
}

func TestEveryActionCanBeSaidUnderTheSchema(t *testing.T) {
	samples := map[action.Kind]string{
		"upgrade": `,"security":true,"packages":[]`, "setup": `,"capability":"printing","off":false`, "undo": `,"change":0`,
		"set": `,"setting":"timezone","value":"UTC"`, "service": `,"unit":"ssh","verb":"restart"`, "clean": `,"targets":["logs"]`, "theme": `,"scheme":"","accent":"teal"`,
		"appimage": `,"repository":"a/b","remove":false`, "wifi": `,"ssid":"Café"`, "bluetooth": `,"device":"mouse"`,
		"calendar": `,"title":"Tea","start":"2027-03-10T15:00","minutes":30`, "search": `,"query":"pdf"`,
		"hyprland": `,"setting":"blur","value":false,"workspace":0,"move":false,"dispatch":""`,
		"repair":   "", "question": "", "refuse": "", "unclear": "",
	}
	schema := Schema(Actions(), nil)
	for _, a := range Actions() {
		fields, listed := samples[a.Kind()]
		if !listed {
			fields = `,"packages":["g++","python3Packages.numpy"]`
		}
		text := `{"reply":{"action":"` + string(a.Kind()) + `"` + fields + `}}`
		if _, err := reply.Decode([]byte(text)); err != nil || !fits(t, schema, text) {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range []string{`{"reply":{"action":"follow"}}`, `{"reply":{"action":"install","packages":["photo editor"]}}`} {
		if fits(t, schema, text) {
			t.Errorf("%s fits", text)
		}
	}
}

func TestSchemaWithAnOfferAllowsNoOtherPackage(t *testing.T) {
	offered, _ := action.ParsePackages("gimp", "krita")
	schema := Schema([]action.Action{action.Install{}}, offered)
	if !fits(t, schema, `{"reply":{"action":"install","packages":["krita"]}}`) || fits(t, schema, `{"reply":{"action":"install","packages":["nmap"]}}`) {
		t.Errorf("%s", schema)
	}
}

// OpenAI wants an object at the top, every field required and no others allowed.
// Anthropic takes no bounds, and at most 16 unions.
func TestSchemaKeepsToWhatEveryProviderAccepts(t *testing.T) {
	unions := 0
	var walk func(node object)
	walk = func(node object) {
		for keyword := range node {
			if !slices.Contains([]string{"type", "enum", "pattern", "items", "anyOf", "properties", "required", "additionalProperties"}, keyword) {
				t.Errorf("it uses %s", keyword)
			}
		}
		children, _ := node["anyOf"].([]any)
		unions += min(len(children), 1)
		if properties, ok := node["properties"].(object); ok {
			if node["additionalProperties"] != false || len(node["required"].([]any)) != len(properties) {
				t.Errorf("an object is open: %v", node)
			}
			children = slices.Collect(maps.Values(properties))
		} else if items, ok := node["items"]; ok {
			children = []any{items}
		}
		for _, child := range children {
			walk(child.(object))
		}
	}
	var root object
	json.Unmarshal(Schema(Actions(), nil), &root)
	if walk(root); root["type"] != "object" || unions > 16 {
		t.Errorf("the top is %v, and there are %d unions", root["type"], unions)
	}
}

func TestAToolTakesSeveralActionsAndFieldsThatShareAName(t *testing.T) {
	schema, _ := ActionParameters(func(a action.Action) bool { return a.Kind().Class() != action.Verdict }, struct{}{})
	for _, text := range []string{
		`{"action":"several","actions":[{"action":"install","packages":["git"]},{"action":"service","unit":"ssh","verb":"stop"}]}`,
		`{"action":"set","setting":"timezone","value":"UTC"}`,
		`{"action":"hyprland","setting":"blur","value":false}`,
	} {
		if _, err := reply.Decode([]byte(text)); err != nil || !fits(t, schema, text) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if fits(t, schema, `{"action":"several","actions":[{"action":"undo"},{"action":"install","packages":["git"]}]}`) {
		t.Error("an undo fits among several")
	}
}
