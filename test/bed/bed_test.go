package bed

import "testing"

func TestABedKeepsItsDiskAcrossACrashAndLeavesTheRootAlone(t *testing.T) {
	for _, release := range []Release{Debian12, Debian13} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			b := Boot(t, Options{Release: release, Bare: true})
			b.Run("cat", "/etc/os-release").Says(string(release))
			b.Run("ls", "/var/kept").Exits(2)
			b.Write("/var/kept", "kept")
			b.Write("/run/lost", "lost")
			b.Crash()
			b.Run("cat", "/var/kept").Exits(0).Says("kept")
			b.Run("cat", "/run/lost").Exits(1)
			b.Answer([]string{"password", "alice"}, "runuser", "-u", "alice", "--", "sudo", "id", "-un").Exits(0).Says("root")
		})
	}
}
