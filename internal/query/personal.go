package query

import (
	"context"
	"slices"

	"reeve/internal/base/account"
	"reeve/internal/core/host"
)

// withPersonal adds what the person has in a profile in their home, where the keeper cannot look.
func (a Asker) withPersonal(ctx context.Context, packages []host.Installed) {
	if a.Host.Personal == nil || !slices.ContainsFunc(packages, func(p host.Installed) bool { return !p.Installed }) {
		return
	}
	person, err := account.Person()
	if err != nil {
		return
	}
	versions := a.Host.Personal(ctx, person)
	for i, p := range packages {
		if version, has := versions[p.Name]; has && !p.Installed {
			packages[i] = host.Installed{Name: p.Name, Installed: true, Version: version, For: []string{person.Name}}
		}
	}
}
