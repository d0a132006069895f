package nixos

import (
	"context"

	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

func (b *backend) Check(ctx context.Context) []host.Finding {
	var found stem.Findings
	system, _, err := stem.Running()
	if found.Add("nixos-system", "the running system is "+system.Name(), err) {
		_, err := stem.Query(ctx, []stem.StorePath{system}, "--check-validity")
		found.Add("nix-daemon", "the Nix daemon answers", err)
		if stem.Behind(stem.SystemProfile) != system {
			found = append(found, host.Finding{
				Code: "nixos-default", Level: host.Notice, Message: "the next boot starts another system than the one that runs",
				Remedy: "That is so while a change is on trial, and after `nixos-rebuild test` or `boot`.",
			})
		}
	}
	if stem.PointedAt(stem.Roots+"/next") != "" {
		return found // a change has come far enough to prove the rest, and its build may hold the stem for hours
	}
	var more stem.Findings
	if err := b.stem.Do(ctx, &stem.Examine{}, &more, host.Quiet); err != nil {
		more.Add("nixos-configuration", "", err)
	}
	return append(found, more...)
}
