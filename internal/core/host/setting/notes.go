package setting

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	table "reeve/internal/core/stem/setting"
)

func note(facts *host.Facts, when bool, format string, args ...any) {
	if when {
		facts.Warnings = append(facts.Warnings, plain.Line(fmt.Sprintf(format, args...)))
	}
}

func noteHostname(_ context.Context, a Asked, facts *host.Facts) error {
	note(facts, a.NixOS && durable.Exists("/etc/nixos/flake.nix"),
		"A flake's system is chosen by the host name. Unless the flake has one named %s, give nixos-rebuild `--flake /etc/nixos#NAME` "+
			"after the next boot, and reeve `name` under [nixos] in its policy.", a.To)
	cloud, _ := os.ReadFile("/etc/cloud/cloud.cfg")
	note(facts, strings.Contains(string(cloud), "\npreserve_hostname: false") && !durable.Exists("/etc/cloud/cloud-init.disabled"),
		"cloud-init may set the name and /etc/hosts again at boot. `preserve_hostname: true` in /etc/cloud/cloud.cfg keeps the name.")
	return nil
}

func noteLocale(_ context.Context, a Asked, facts *host.Facts) error {
	if a.Request.Undoing != nil {
		return nil
	}
	overrides, stay := table.LocaleVariables()
	note(facts, !a.NixOS && !table.Generated(a.To), "%s is generated first.", a.To)
	note(facts, !a.NixOS && len(overrides) > 0, "This takes out %s, which would override it.", plain.List(overrides))
	note(facts, len(stay) > 0, "Some formats have a locale of their own, which stays: %s.", plain.Some(stay, 3))
	language, _, regional := strings.Cut(a.To, "_")
	packs := "/usr/share/locale-langpack/"
	note(facts, regional && language != "en" && durable.Exists(packs) && !durable.Exists(packs+language) && !durable.Exists(packs+a.To[:min(5, len(a.To))]),
		"Ubuntu keeps most translations in packages of their own: `reeve search language-pack-%s` finds them.", language)
	return nil
}

func noteKeyboard(_ context.Context, a Asked, facts *host.Facts) error {
	crypttab, _ := os.ReadFile("/etc/crypttab")
	encrypted := slices.ContainsFunc(strings.Split(string(crypttab), "\n"), func(line string) bool {
		return strings.TrimSpace(line) != "" && strings.TrimSpace(line)[0] != '#'
	})
	note(facts, encrypted && !a.NixOS, "The disk's passphrase is typed in the old layout until the next upgrade of the kernel, and in the new one after that.")
	if a.Request.Undoing != nil {
		return nil
	}
	first, _, several := strings.Cut(a.To, ",")
	latin, surely := ident.Latin(first)
	if !latin {
		return fault.Refused("%s may have no Latin letters, so you might not be able to log in", first).
			Then("Ask for us,%s, which begins with them and has both.", first).Unchanged()
	}
	note(facts, !surely, "reeve cannot tell that %s has Latin letters. Try your password in it before you log out.", first)
	note(facts, several, "The first layout is the one at login. Alt+Shift switches between them, unless another key is set for that.")
	return nil
}

// noteTimeSync names the service, so that the health gate expects it to stop.
func noteTimeSync(_ context.Context, a Asked, facts *host.Facts) error {
	if unit := table.TimeService(); unit != "" && a.To == "off" && !a.NixOS && a.From != a.To {
		facts.Units = append(facts.Units, host.UnitChange{Unit: unit, Verb: action.Stop})
	}
	note(facts, a.To == "on", "The clock may jump when it is first set.")
	note(facts, a.To == "off", "The clock will drift, and certificates and one-time codes depend on it.")
	return nil
}

func noteSwap(_ context.Context, a Asked, facts *host.Facts) error {
	from, to := ident.SwapBytes(a.From), ident.SwapBytes(a.To)
	if a.NixOS {
		note(facts, a.To == "off", "NixOS stops using the file, and leaves it on the disk: /var/lib/swapfile.")
		return nil
	}
	path := table.SwapFile()
	others := sets.Without(table.ActiveSwap(), []string{path})
	facts.DiskBytes += to - from
	note(facts, from == 0 && to > 0, "The file is %s, with a line in /etc/fstab.", path)
	note(facts, from > 0 && to > 0 && from != to, "%s is made anew: %s is its whole size, not an addition.", path, a.To)
	note(facts, from > 0 && to == 0, "%s is deleted, and its line in /etc/fstab.", path)
	note(facts, from > 0 && from != to, "What is in it is first moved back to memory, which can take minutes.")
	note(facts, len(others) > 0, "Other swap stays as it is: %s.", plain.List(others))
	return nil
}

// seeming refuses a request that would be answered "already so" while the machine goes on as before.
func seeming(r host.Request, change host.SettingChange) error {
	others := table.ActiveSwap()
	if change.Name != ident.Swap || change.To != "off" || len(others) == 0 || r.Action == nil || r.Undoing != nil {
		return nil
	}
	return fault.Failed("cannot turn swap off: it is on %s, and reeve looks after only a swap file that /etc/fstab lists", plain.Line(plain.List(others))).
		Then("`sudo swapoff -a` turns it off until the next boot.").Unchanged()
}
