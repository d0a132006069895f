package nixos

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

type findings []host.Finding

// add records that something is as it should be, or why not, and reports which.
func (f *findings) add(code, good string, err error) bool {
	finding := host.Finding{Code: code, Level: host.Good, Message: good}
	if err != nil {
		finding.Level, finding.Message, finding.Remedy = host.Problem, err.Error(), fault.From(err).Remedy
	}
	if errors.Is(err, fs.ErrPermission) {
		finding.Level, finding.Remedy = host.Notice, "Run `sudo reeve doctor` to check this."
	}
	*f = append(*f, finding)
	return err == nil
}

func (b *backend) Check(ctx context.Context) []host.Finding {
	var found findings
	system, _, err := running()
	if found.add("nixos-system", "the running system is "+system.name(), err) {
		_, err := query(ctx, []storePath{system}, "--check-validity")
		found.add("nix-daemon", "the Nix daemon answers", err)
		if behind(systemProfile) != system {
			found = append(found, host.Finding{
				Code: "nixos-default", Level: host.Notice, Message: "the next boot starts another system than the one that runs",
				Remedy: "That is so while a change is on trial, and after `nixos-rebuild test` or `boot`.",
			})
		}
	}
	if pointedAt(roots+"/next") != "" {
		return found // a change has come far enough to prove the rest, and its build may hold the stem for hours
	}
	var more findings
	if err := b.stem.Do(ctx, &examine{}, &more, quiet); err != nil {
		more.add("nixos-configuration", "", err)
	}
	return append(found, more...)
}

// examine is the operation that checks the configuration's connection to reeve.
// The installed keeper cannot look into a home folder itself.
type examine struct{}

func (*examine) Name() string    { return "nixos.examine" }
func (*examine) Validate() error { return nil }

func (*examine) Perform(ctx context.Context, _ host.Report) (any, error) {
	var found findings
	c, err := configured()
	if !found.add("nixos-configuration", "the configuration is "+c.entry, err) {
		return found, nil
	}
	connection, err := c.connection(ctx)
	switch {
	case err != nil:
	case connection.Manual == "" && slices.Equal(connection.Steps, []string{c.trackStep()}):
		err = fault.Failed("git does not track %s, so the flake does not see it", modulePath).Then("Run `git add %s` in %s.", modulePath, c.folder)
	case connection.Manual != "" || len(connection.Steps) > 0:
		err = c.unimported()
	}
	found.add("nixos-module", "the configuration names "+modulePath, err)
	return found, nil
}
