package nixos

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/base/account"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// personal returns the version of each package in one person's own profiles.
func (b *backend) personal(ctx context.Context, name string) (map[string]string, error) {
	var profiles []stem.StorePath
	if op := (&stem.Personal{Account: name}); op.Validate() == nil {
		if err := b.stem.Do(ctx, op, &profiles, host.Quiet); err != nil {
			return nil, err
		}
	}
	return installedIn(ctx, profiles...)
}

// Personal is the same for the person who runs this process. It needs no keeper.
func Personal(ctx context.Context, person account.Account) map[string]string {
	versions, _ := installedIn(ctx, stem.ProfilesOf(stem.Behind(stem.RunningLink), person)...)
	return versions
}

// dropPersonal takes out the wishes for a package that the caller has in a profile of their own.
func (b *backend) dropPersonal(ctx context.Context, plan *host.Plan, request host.Request) error {
	var wishes []action.Package
	for _, a := range action.Each(request.Action) {
		if a.Kind() == (action.Install{}).Kind() || a.Kind() == (action.Try{}).Kind() {
			wishes = append(wishes, action.PackagesOf(a)...)
		}
	}
	if wishes = slices.DeleteFunc(wishes, request.Before.Wants); len(wishes) == 0 {
		return nil
	}
	versions, err := b.personal(ctx, request.Account)
	for _, name := range wishes {
		if _, has := versions[name.String()]; has {
			delete(plan.Genome.Packages, name)
			plan.Facts.Warnings = append(plan.Facts.Warnings,
				fmt.Sprintf("%s is in %s's own profile. To have it for everyone, take it out there and ask again.", name, request.Account))
		}
	}
	return err
}
