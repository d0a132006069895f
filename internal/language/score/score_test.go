package score

import (
	"reflect"
	"strings"
	"testing"
)

func TestRowsAreReadAsAnEditorSavesThem(t *testing.T) {
	const clean = `{"request": "undo", "action": "undo", "plain": true}` + "\n" + `{"request": "café?", "action": "question"}`
	want := []Row{{Request: "undo", Action: "undo", Plain: true}, {Request: "café?", Action: "question"}}
	for _, saved := range []string{clean, strings.ReplaceAll(clean+"\n", "\n", " \r\n\r\n")} {
		if got, err := Parse([]byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", saved, got, err)
		}
	}
	for _, wrong := range []string{`{"request": "x", "action": "frob"}`, `{"requets": "x"}`, `{"action": "undo"}`, `{"request": null, "action": "undo"}`,
		"{\"request\": \"caf\xe9\", \"action\": \"undo\"}"} {
		if _, err := Parse([]byte(clean + "\n" + wrong)); err == nil || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: got %v", wrong, err)
		}
	}
}
