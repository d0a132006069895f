package query

import (
	"strings"
	"testing"

	"reeve/internal/check"
	"reeve/internal/core/action"
)

func TestOnlyThePersonHasPacketsSent(t *testing.T) {
	for _, audience := range []Audience{Agent, Client} {
		if (Asker{Audience: audience}).mayProbe() == nil {
			t.Fatalf("audience %d may", audience) // before this test sends any itself
		}
		if _, err := (Asker{Audience: audience}).Ask(t.Context(), Probe{}); err == nil || !strings.Contains(err.Error(), "only the person") {
			t.Errorf("audience %d got %v", audience, err)
		}
	}
}

func TestAButtonNamesWhatItsFixIsFor(t *testing.T) {
	packages, _ := action.ParsePackages("firmware-iwlwifi")
	fix := action.Join(action.Source{Source: action.NonFreeFirmware}, action.Install{Packages: packages})
	offers := offersOf(check.Finding{Fix: &action.Box{Action: fix}, Recent: []check.Change{{ID: 4, Undoable: true}}})
	if len(offers) != 2 || offers[0].Label != "Install firmware-iwlwifi…" || len(action.Each(offers[0].Fix)) != 2 || offers[1].Label != "Undo change 4…" {
		t.Errorf("got %+v", offers)
	}
}
