package nixos

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/stem/operation"
)

const needsRoot = "Run `sudo reeve doctor` to check this."

type Findings []operation.Finding

// Add records that something is as it should be, or why not, and reports which.
func (f *Findings) Add(code, good string, err error) bool {
	finding := operation.Finding{Code: code, Level: operation.Good, Message: good}
	if err != nil {
		finding.Level, finding.Message, finding.Remedy = operation.Problem, err.Error(), fault.From(err).Remedy
	}
	if errors.Is(err, fs.ErrPermission) {
		finding.Level, finding.Remedy = operation.Notice, needsRoot
	}
	*f = append(*f, finding)
	return err == nil
}

// Examine is the operation that checks the configuration's connection to reeve, and evaluates it as a change would.
// The installed keeper cannot look into a home folder itself.
type Examine struct{}

func (*Examine) Name() string    { return "nixos.examine" }
func (*Examine) Validate() error { return nil }

func (*Examine) Perform(ctx context.Context, report operation.Report) (any, error) {
	var found Findings
	c, err := Configured()
	if !found.Add("nixos-configuration", "the configuration is "+c.entry, err) {
		return found, nil
	}
	connection, err := c.Connection(ctx)
	if err == nil {
		c = connection.c
	}
	switch {
	case err != nil:
	case connection.Manual == "" && slices.Equal(connection.Steps, []string{c.trackStep()}):
		err = fault.Failed("git does not track %s, so the flake does not see it", c.module).Then("Run `git add %s` in %s.", c.module, c.Folder)
	case connection.Manual != "" || len(connection.Steps) > 0:
		err = c.unimported()
	}
	if !found.Add("nixos-module", "the configuration names "+c.module, err) {
		return found, nil
	}
	_, state, err := Running()
	if err == nil {
		_, err = (&Evaluate{State: state}).Perform(ctx, report)
	}
	found.Add("nixos-evaluation", "the configuration evaluates", err)
	if os.Geteuid() != 0 && (fault.Has(err, "nix-unreadable") || fault.Has(err, "nix-daemon")) { // a change runs as another account
		found[len(found)-1].Level, found[len(found)-1].Remedy = operation.Notice, needsRoot
	}
	return found, nil
}
