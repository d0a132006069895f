package systemd

import (
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/ident"
)

const shown = `Id=a.socket
Names=a.socket "b\\x2dc.socket"
Listen=[::]:22 (Stream)
Listen=/run/a=b (Stream)
RequiredBy=z.service
BoundBy=y.service
RefuseManualStop=yes
RefuseManualStart=no

Id=gone.service
LoadState=not-found
`

func TestShownUnitsKeepQuotedNamesAndRepeatedProperties(t *testing.T) {
	units := parseUnits(shown)
	if len(units) != 2 || units[1].Exists() {
		t.Fatalf("%+v", units)
	}
	if u := units[0]; !slices.Equal(u.Names, []string{"a.socket", `b\x2dc.socket`}) || len(u.Listen) != 2 || len(u.StopsWith) != 2 || u.Manual {
		t.Errorf("%+v", u)
	}
}

func FuzzParseUnits(f *testing.F) {
	f.Add(shown)
	f.Fuzz(func(t *testing.T, text string) {
		for _, unit := range parseUnits(text) {
			if unit.Name == "" || strings.Contains(unit.Name, "\n") {
				t.Errorf("%+v", unit)
			}
		}
	})
}

func TestVacuumTakesOnlyArchivedJournalFiles(t *testing.T) {
	for name, valid := range map[string]bool{
		"/0a1b/system@1-2-3.journal": true, "/0a1b/user-1000@1-2.journal~": true, "/0a1b.namespace/system@1.journal": true,
		"/0a1b/system.journal": false, "/remote/remote-host@1.journal": false, "/0a1b/../../x@1.journal": false,
		"/0a1b/x@1": false, "/0/deeper/x@1.journal": false, "/../../lib/reeve/journal.jsonl": false,
	} {
		if err := (&Vacuum{Files: []string{LogDir + name}}).Validate(); (err == nil) != valid {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestControlTakesOnlyKnownVerbsAndTypesOfUnit(t *testing.T) {
	for request, valid := range map[string]bool{"start a.service": true, "disable a.timer": true, "mask a.service": false, "start a": false, "start reboot.target": false} {
		verb, name, _ := strings.Cut(request, " ")
		unit, _ := ident.ParseUnit(name)
		if err := (&Control{Steps: []Step{{unit, ident.Verb(verb)}}}).Validate(); (err == nil) != valid {
			t.Errorf("%s: %v", request, err)
		}
	}
}
