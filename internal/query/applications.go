package query

import (
	"context"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/machine"
)

// as finishes "it is installed", for what the host's package manager did not bring.
func as(format string) string {
	return map[string]string{"flatpak": " as a Flatpak application", "snap": " as a snap"}[format]
}

// application returns the Flatpak application or the snap of some name. Only the person is told of those in their home.
func (a Asker) application(name string) (machine.Package, bool) {
	return machine.Application(plain.Either(a.Audience == Person, a.Home, ""), name)
}

// withOwn adds what the keeper cannot see.
func (a Asker) withOwn(packages []host.Installed) {
	for i, p := range packages {
		if own, there := a.application(p.Name); there && !p.Installed {
			packages[i] = host.Installed{Name: p.Name, Installed: true, Version: own.Version, Format: own.Format, ID: own.Name}
		}
	}
}

// whyApplication is why, for a Flatpak application or a snap.
func (a Asker) whyApplication(ctx context.Context, p machine.Package) (v View, err error) {
	changes, err := a.concerning(ctx, p.Name)
	if p.Format == "snap" {
		changes = nil // they concern a package of the same name
	}
	v.Title, v.Value = "Why "+p.Name+" is here", fields{
		"package": p.Name, "installed": true, "format": p.Format, "chain": []machine.Link{}, "changes": changes,
	}
	state := strings.TrimSpace(p.Name+" "+p.Version) + " is installed" + as(p.Format)
	if len(changes) == 0 {
		state += ", and no change of reeve's that still stands brought it"
	}
	v.add("", append([]Row{row(state + ".")}, a.requests(changes)...)...)
	return v, err
}
