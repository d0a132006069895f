package nixos

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/stem/operation"
)

type Findings []operation.Finding

// Add records that something is as it should be, or why not, and reports which.
func (f *Findings) Add(code, good string, err error) bool {
	finding := operation.Finding{Code: code, Level: operation.Good, Message: good}
	if err != nil {
		finding.Level, finding.Message, finding.Remedy = operation.Problem, err.Error(), fault.From(err).Remedy
	}
	if errors.Is(err, fs.ErrPermission) {
		finding.Level, finding.Remedy = operation.Notice, "Run `sudo reeve doctor` to check this."
	}
	*f = append(*f, finding)
	return err == nil
}

// Examine is the operation that checks the configuration's connection to reeve.
// The installed keeper cannot look into a home folder itself.
type Examine struct{}

func (*Examine) Name() string    { return "nixos.examine" }
func (*Examine) Validate() error { return nil }

func (*Examine) Perform(ctx context.Context, _ operation.Report) (any, error) {
	var found Findings
	c, err := Configured()
	if !found.Add("nixos-configuration", "the configuration is "+c.entry, err) {
		return found, nil
	}
	connection, err := c.Connection(ctx)
	switch {
	case err != nil:
	case connection.Manual == "" && slices.Equal(connection.Steps, []string{c.trackStep()}):
		err = fault.Failed("git does not track %s, so the flake does not see it", ModulePath).Then("Run `git add %s` in %s.", ModulePath, c.Folder)
	case connection.Manual != "" || len(connection.Steps) > 0:
		err = c.unimported()
	}
	found.Add("nixos-module", "the configuration names "+ModulePath, err)
	return found, nil
}
