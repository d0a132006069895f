package apt

import (
	"testing"

	"reeve/internal/core/ident"
	"reeve/internal/core/stem/grant"
	"reeve/internal/core/stem/operation"
)

func TestInvariant3TheStemTakesNoOptionPathOrFreeName(t *testing.T) {
	good := func() Work {
		return Work{
			ID: "A1", Base: "ab",
			Moves:    []Move{{ID: "g++", To: Deb{Name: "g++", Arch: "amd64", Version: "4:12.2~rc1-3+b1", SHA256: "ab"}}},
			Settings: []grant.Toggle{{Item: grant.Item{Kind: grant.Member, Name: "docker", Account: "alice"}, On: true}},
			Delete:   []operation.Deletion{{Target: ident.Downloads, Name: AptArchives + "/g++_4%3a12_amd64.deb"}},
		}
	}
	if err := (&Apply{good()}).Validate(); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*Work){
		"an option for a name":   func(w *Work) { w.Moves[0].ID, w.Moves[0].To.Name = "-oDpkg", "-oDpkg" },
		"a pattern for a name":   func(w *Work) { w.Moves[0].ID = "?essential" },
		"a path in a version":    func(w *Work) { w.Moves[0].To.Version = "1/../../x" },
		"a path in an arch":      func(w *Work) { w.Moves[0].To.Arch = "../x" },
		"a move with no version": func(w *Work) { w.Moves[0].To = Deb{} },
		"a path for a snapshot":  func(w *Work) { w.ID = "../X" },
		"an unlisted group":      func(w *Work) { w.Settings[0].Name = "sudo" },
		"an option for a person": func(w *Work) { w.Settings[0].Account = "--root" },
		"an unlisted unit":       func(w *Work) { w.Settings[0].Item = grant.Item{Kind: grant.Running, Name: "debug-shell.service"} },
		"an unknown setting":     func(w *Work) { w.Settings[0].Kind = "other" },
		"a file elsewhere":       func(w *Work) { w.Delete[0].Name = AptArchives + "/../../../../home/alice/x.deb" },
		"a log elsewhere": func(w *Work) {
			w.Delete[0] = operation.Deletion{Target: ident.Logs, Name: "/var/lib/reeve/journal.jsonl"}
		},
	} {
		w := good()
		spoil(&w)
		if (&Apply{w}).Validate() == nil || (&Restore{w}).Validate() == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	for _, operation := range []operation.Operation{&Purge{[]string{"--pending"}}, &Fetch{Spare: []Deb{{Name: "../x", Arch: "all", Version: "1"}}}, &RestoreFiles{ID: "../X"}} {
		if operation.Validate() == nil {
			t.Errorf("%+v is accepted", operation)
		}
	}
}
