package systemd

import (
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/core/ident"
)

func TestInvariants9And13NoSweepTakesAwayALoginOrReeveOrBringsARootShell(t *testing.T) {
	asked := Unit{Name: "app.service"}
	for what, s := range map[string]Sweep{
		"a tty":        {Stopped: []Unit{asked, {Name: "getty@tty1.service"}}},
		"the keeper":   {Stopped: []Unit{{Name: "alias.service", Names: []string{"reeve-keeper.service"}}}},
		"a root shell": {Started: []Unit{asked, {Name: "debug-shell.service"}}},
		"a shutdown":   {Started: []Unit{{Name: "bye.service", Ends: true}}},
	} {
		if err := s.refusal(asked, ident.Restart); fault.ExitCode(err) != 3 {
			t.Errorf("%s: %v", what, err)
		}
	}
	if err := (Sweep{Started: []Unit{asked}, Stopped: []Unit{asked}}).refusal(asked, ident.Restart); err != nil {
		t.Error(err)
	}
	if _, err := Weigh(t.Context(), Unit{Name: "dbus.service"}, ident.Reload); fault.ExitCode(err) != 3 {
		t.Errorf("a reload of the bus: %v", err)
	}
}
