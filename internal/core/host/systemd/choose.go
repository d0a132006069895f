package systemd

import (
	"context"
	"path"
	"slices"
	"strings"

	"reeve/internal/core/capability"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
)

// suffixes are those of the units that reeve acts on, in the order in which it tries them.
func suffixes() []string { return []string{".service", ".socket", ".timer", ".path"} }

// controllable reports whether reeve acts on units of that name's type. Targets,
// mounts and the like are left out: they reshape the machine, and are no service.
func controllable(name string) bool { return slices.Contains(suffixes(), path.Ext(name)) }

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// synonyms lists the names under which distributions ship the same service.
func synonyms() [][]string {
	return [][]string{
		{"ssh", "sshd", "openssh"}, {"apache", "apache2", "httpd"}, {"postgres", "postgresql"}, {"redis", "redis-server"},
		{"cron", "crond"}, {"samba", "smbd", "samba-smbd"}, {"tailscale", "tailscaled"}, {"libvirt", "libvirtd"},
		{"network-manager", "networkmanager"}, {"avahi", "avahi-daemon"},
	}
}

// choose finds the unit that a person means, among those that systemd has. It
// allows for a missing suffix, letter case, a synonym and a capability's name,
// and for nothing looser: a near miss is only suggested.
func choose(ctx context.Context, name string) (Unit, error) {
	otherTypes := []string{".target", ".mount", ".automount", ".swap", ".device", ".slice", ".scope"}
	if slices.Contains(otherTypes, path.Ext(name)) {
		return Unit{}, fault.Refused("cannot act on %s: reeve acts on services, sockets, timers and paths only", name).Then("If you mean it, use systemctl.")
	}
	stem, wanted := name, suffixes()
	if controllable(name) {
		stem, wanted = stemOf(name), []string{path.Ext(name)}
	}
	if strings.HasSuffix(stem, "@") {
		return Unit{}, fault.Usage("cannot act on %s: it is a template", name).Then("Put the instance's name after the @.")
	}
	spell := func(stems ...string) (names []string) {
		for _, suffix := range wanted {
			for _, stem := range stems {
				names = append(names, stem+suffix)
			}
		}
		return names
	}
	if unit, found, err := first(ctx, spell(stem)); found || err != nil {
		return unit, err
	}

	known, err := knownNames(ctx)
	if err != nil {
		return Unit{}, err
	}
	stem = strings.ToLower(stem)
	stems := []string{stem, "systemd-" + stem}
	for _, group := range synonyms() {
		if slices.Contains(group, stem) {
			stems = append(stems, group...)
		}
	}
	if row, ok := capability.Lookup(stem); ok {
		for _, unit := range slices.Concat(row.Debian.Units, row.NixOS.Units) {
			stems = append(stems, stemOf(unit))
		}
	}
	var matches []string
	for _, candidate := range spell(stems...) {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, candidate) }); i >= 0 {
			matches = append(matches, known[i])
		}
	}
	if unit, found, err := first(ctx, matches); found || err != nil {
		return unit, err
	}
	missing := fault.Usage("there is no unit named %s", name).WithCode(noSuchUnit).Then("`systemctl list-unit-files` lists them.")
	near := slices.DeleteFunc(known, func(k string) bool {
		other := strings.ToLower(stemOf(k))
		return !strings.Contains(other, stem) && !plain.OneSlip(stem, other)
	})
	if len(near) > 0 {
		missing.Then("Did you mean %s?", strings.Join(near[:min(len(near), 5)], " or "))
	}
	return Unit{}, missing
}

const noSuchUnit = "no-such-unit"

func first(ctx context.Context, names []string) (Unit, bool, error) {
	units, err := Show(ctx, names...)
	if i := slices.IndexFunc(units, Unit.Exists); i >= 0 {
		return units[i], true, nil
	}
	return Unit{}, false, err
}

// knownNames lists the units that have a file, and those in memory, such as instances.
func knownNames(ctx context.Context) (names []string, err error) {
	for _, verb := range []string{"list-unit-files", "list-units"} {
		out, err := systemctl(verb, "--all", "--plain", "--no-legend", "--full").Output(ctx)
		if err != nil {
			return nil, fault.Failed("cannot list systemd's units: %w", err)
		}
		for line := range strings.Lines(string(out)) {
			if fields := strings.Fields(line); len(fields) > 1 && controllable(fields[0]) && fields[1] != "not-found" && !strings.Contains(fields[0], "@.") {
				names = append(names, fields[0])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
