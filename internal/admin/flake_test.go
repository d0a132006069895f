package admin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/request"
)

func TestUnattendedSetupTakesNoFlakeThatItFinds(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "flake.nix"), []byte("nixosConfigurations.laptop = { };"), 0o644); err != nil {
		t.Fatal(err)
	}
	var rules policy.Policy
	rules.NixOS.Name = "laptop"
	a := Admin{session: &request.Session{Person: account.Account{Home: home}}}
	if got, err := a.findFlake(Setup{}, rules); got != home {
		t.Errorf("a person is offered %q: %v", got, err)
	}
	if got, err := a.findFlake(Setup{Yes: true}, rules); err == nil || !strings.Contains(fault.From(err).Remedy, "--flake") {
		t.Errorf("--yes takes %q: %v", got, err)
	}
}
