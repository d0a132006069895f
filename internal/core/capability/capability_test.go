package capability_test

import (
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/policy"
)

func TestEveryRowKeepsToTheAllowLists(t *testing.T) {
	seen := map[string]bool{}
	var options []string
	for _, row := range capability.All() {
		if err := row.Check(); err != nil {
			t.Error(err)
		}
		if policy.Root(row.Root).Valid() == (row.Name == "ssh-server") || row.Summary == "" {
			t.Errorf("%s has no option root or no summary", row.Name)
		}
		for _, word := range append([]string{row.Name}, row.Words...) {
			if seen[word] {
				t.Errorf("%q names two capabilities", word)
			}
			seen[word] = true
		}
		for _, name := range strings.FieldsFunc(strings.Join(row.Debian.Packages, "|"), func(r rune) bool { return r == '|' }) {
			if p, _ := action.ParsePackage(name); !p.IsDebian() {
				t.Errorf("%s: %q is not a Debian name", row.Name, name)
			}
		}
		for _, name := range row.NixOS.Packages {
			if p, _ := action.ParsePackage(name); !p.IsNix() {
				t.Errorf("%s: %q is not an attribute", row.Name, name)
			}
		}
		options = append(options, row.NixOS.Options...)
	}
	for _, option := range capability.Options() {
		if !slices.Contains(options, option) {
			t.Errorf("no capability uses %s", option)
		}
	}
}

func TestARowOutsideTheAllowListsIsRejected(t *testing.T) {
	for why, nixos := range map[string]capability.NixOS{
		"not allow-listed": {Options: []string{"services.xrdp.enable"}},
		"joins wheel":      {Groups: []string{"wheel"}},
		"without":          {Groups: []string{"docker"}},
		"more than":        {Packages: strings.Fields("a b c d e f g h i")},
	} {
		if err := (capability.Row{NixOS: nixos}).Check(); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("want %q, got %v", why, err)
		}
	}
}
