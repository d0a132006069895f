package cli

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestNamesAreCompletedAndABareReeveSaysWhatIsDue(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"}, aptrepo.Package{Name: "helm"}, aptrepo.Package{Name: "other"})
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Must("reeve", "--yes", "install", "hello")
	b.Must("reeve", "catalogue", "update")
	b.Run("reeve", "__complete", "install", "other", "hel").Says("hello\nhelm\n:4")
	b.Run("reeve", "__complete", "plan", "remove", "hel").Says("hello\n:4")
	b.Run("reeve", "__complete", "restart", "systemd-journald").Says("systemd-journald\n")
	b.Run("reeve", "__complete", "show", "setting", "timez").Says("timezone\n:4")
	b.Run("reeve", "__complete", "show", "por").Says("ports\n:4")

	b.Run("reeve").Exits(0).Says("reeve install ripgrep").Omits("reeve status")
	b.Sh("dpkg -r hello; systemd-run --wait --unit=sick false || true")
	b.Run("reeve").Exits(0).Says("has failed", "reeve diagnose service", "1 thing is not as reeve left it")
	b.Run("reeve", "status").Says("`reeve sync` brings it back").Omits("genome")
	b.Run("reeve", "update").Exits(0).Omits("channel")
	b.Run("reeve", "--help").Omits("airgap")
	b.Run("reeve", "help", "--all").Exits(0).Says("airgap", "--keep-failed")
}
