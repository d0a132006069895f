package systemd

import "testing"

func TestAUnitIsLostOnlyWithAFileThatAPackageCouldHaveShipped(t *testing.T) {
	for file, want := range map[string]bool{
		"/usr/lib/systemd/system/no-such-reeve.service": true, "/home/no-such-reeve/app.service": false, "/etc/passwd": false, "": false,
	} {
		if got := lost(Unit{Load: "loaded", Active: "active", Fragment: file}, nil); got != want {
			t.Errorf("%q: got %v", file, got)
		}
	}
}
