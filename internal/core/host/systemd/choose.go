package systemd

import (
	"context"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/capability"
	stem "reeve/internal/core/stem/systemd"
)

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
	bare, wanted := name, stem.Suffixes()
	if stem.Controllable(name) {
		bare, wanted = stem.Bare(name), []string{path.Ext(name)}
	}
	if strings.HasSuffix(bare, "@") {
		return Unit{}, fault.Usage("cannot act on %s: it is a template", name).Then("Put the instance's name after the @.")
	}
	spell := func(bares ...string) (names []string) {
		for _, suffix := range wanted {
			for _, bare := range bares {
				names = append(names, bare+suffix)
			}
		}
		return names
	}
	if unit, found, err := first(ctx, spell(bare)); found || err != nil {
		return unit, err
	}

	known, err := Names(ctx)
	if err != nil {
		return Unit{}, err
	}
	bare = strings.ToLower(bare)
	bares := []string{bare, "systemd-" + bare}
	for _, group := range synonyms() {
		if slices.Contains(group, bare) {
			bares = append(bares, group...)
		}
	}
	if row, ok := capability.Lookup(bare); ok {
		for _, unit := range slices.Concat(row.Debian.Units, row.NixOS.Units) {
			bares = append(bares, stem.Bare(unit))
		}
	}
	var matches []string
	for _, candidate := range spell(bares...) {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, candidate) }); i >= 0 {
			matches = append(matches, known[i])
		}
	}
	if unit, found, err := first(ctx, matches); found || err != nil {
		return unit, err
	}
	missing := fault.Usage("there is no unit named %s", name).WithCode(noSuchUnit).Then("`systemctl list-unit-files` lists them.")
	near := slices.DeleteFunc(known, func(k string) bool {
		other := strings.ToLower(stem.Bare(k))
		dangling := other == bare && slices.Contains(wanted, path.Ext(k)) // an alias that its package has left behind
		return dangling || !strings.Contains(other, bare) && !plain.OneSlip(bare, other)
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

// Names lists the units that have a file, and those in memory, such as instances.
func Names(ctx context.Context) (names []string, err error) {
	for _, verb := range []string{"list-unit-files", "list-units"} {
		out, err := stem.Systemctl(verb, "--all", "--plain", "--no-legend", "--full").Output(ctx)
		if err != nil {
			return nil, fault.Failed("cannot list systemd's units: %w", err)
		}
		for line := range strings.Lines(string(out)) {
			if fields := strings.Fields(line); len(fields) > 1 && stem.Controllable(fields[0]) && fields[1] != "not-found" && !strings.Contains(fields[0], "@.") {
				names = append(names, fields[0])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
