package language

import (
	"testing"
	"time"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
)

func TestAnUndoGoesBackToTheTimeThatWasSaid(t *testing.T) {
	c := fixture(catalogue.Apt)
	c.Now = time.Date(2027, 3, 10, 9, 0, 0, 0, time.UTC) // a Wednesday
	expect(t, c, `
		undo everything since Monday => undo 0 2027-03-08T00:00:00Z
		undo what I did yesterday => undo 0 2027-03-09T00:00:00Z
		undo today's changes => undo 0 2027-03-10T00:00:00Z
		undo all changes from the last 2 hours => undo 0 2027-03-10T07:00:00Z
		go back to 3 days ago => undo 0 2027-03-07T09:00:00Z
		roll back to 2027-03-01 14:30 => undo 0 2027-03-01T14:30:00Z
		please put everything back to how it was on Friday => undo 0 2027-03-05T00:00:00Z
		roll curl back to yesterday => undo 0 curl 2027-03-09T00:00:00Z
		undo yesterday's upgrade => undo? 0 upgrade 2027-03-09T00:00:00Z
		undo the last unattended upgrade => undo 0 upgrade
		undo what apt just did => undo 0 other
		undo installing htop => undo 0 htop install`)
}

func TestAPastedErrorOfAptsIsNotTakenForASecretOrACommand(t *testing.T) {
	for _, words := range []string{
		"bob@box:~$ sudo apt update && sudo apt upgrade\n[sudo] password for bob: \nErr:4 https://example.org/apt stable InRelease\n" +
			"  The following signatures couldn't be verified because the public key is not available: NO_PUBKEY 6494C6D6997C215E\n",
		"Err:1 https://example.org/apt stable InRelease\n  Sub-process /usr/bin/sqv returned an error code (1), error message is: " +
			"Missing key 9DC858229FC7DD38854AE2D88D81803C0EBFCD88, which is needed to verify signature.",
		"[sudo] password for bob: E: dpkg was interrupted, you must manually run 'sudo dpkg --configure -a' to correct the problem.",
		"/var/lib/dpkg/info/x.postinst: 4: htop: not found\ndpkg: error processing package x (--configure):",
	} {
		reading, err := Read(words, fixture(catalogue.Apt))
		if a, _ := reading.Action.(action.Diagnose); err != nil || a.Area != "packages" || a.Printed == "" {
			t.Errorf("%q: got %+v, %v", words, reading.Action, err)
		}
	}
	if reading, _ := Read("[sudo] password for bob: hunter2\nE: dpkg was interrupted", fixture(catalogue.Apt)); !reading.Secret {
		t.Errorf("a password that was echoed reads as %+v", reading.Action)
	}
}
