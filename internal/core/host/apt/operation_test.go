package apt

import (
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
)

func TestInvariant3TheStemTakesNoOptionPathOrFreeName(t *testing.T) {
	good := func() work {
		return work{
			ID: "A1", Base: "ab",
			Moves:    []move{{ID: "g++", To: deb{Name: "g++", Arch: "amd64", Version: "4:12.2~rc1-3+b1", SHA256: "ab"}}},
			Settings: []flip{{setting{member, "docker", "alice"}, true}},
			Delete:   []host.Deletion{{Target: action.Downloads, Name: aptArchives + "/g++_4%3a12_amd64.deb"}},
		}
	}
	if err := (&apply{good()}).Validate(); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*work){
		"an option for a name":   func(w *work) { w.Moves[0].ID, w.Moves[0].To.Name = "-oDpkg", "-oDpkg" },
		"a pattern for a name":   func(w *work) { w.Moves[0].ID = "?essential" },
		"a path in a version":    func(w *work) { w.Moves[0].To.Version = "1/../../x" },
		"a path in an arch":      func(w *work) { w.Moves[0].To.Arch = "../x" },
		"a move with no version": func(w *work) { w.Moves[0].To = deb{} },
		"a path for a snapshot":  func(w *work) { w.ID = "../X" },
		"an unlisted group":      func(w *work) { w.Settings[0].Name = "sudo" },
		"an option for a person": func(w *work) { w.Settings[0].Account = "--root" },
		"an unlisted unit":       func(w *work) { w.Settings[0].setting = setting{Kind: running, Name: "debug-shell.service"} },
		"an unknown setting":     func(w *work) { w.Settings[0].Kind = "other" },
		"a file elsewhere":       func(w *work) { w.Delete[0].Name = aptArchives + "/../../../../home/alice/x.deb" },
		"a log elsewhere":        func(w *work) { w.Delete[0] = host.Deletion{Target: action.Logs, Name: "/var/lib/reeve/journal.jsonl"} },
	} {
		w := good()
		spoil(&w)
		if (&apply{w}).Validate() == nil || (&restore{w}).Validate() == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	for _, operation := range []host.Operation{&purge{[]string{"--pending"}}, &fetch{Spare: []deb{{Name: "../x", Arch: "all", Version: "1"}}}, &restoreFiles{"../X"}} {
		if operation.Validate() == nil {
			t.Errorf("%+v is accepted", operation)
		}
	}
}
