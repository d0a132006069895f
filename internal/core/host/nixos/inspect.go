package nixos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

// installedIn returns the version of each package on a system's path, under
// its own name and under each of its commands.
func installedIn(ctx context.Context, system storePath) (map[string]string, error) {
	linked, err := related(ctx, "--references", behind(system.file("sw")))
	versions := map[string]string{}
	commands, _ := os.ReadDir(system.file("sw/bin"))
	for _, command := range commands {
		_, versions[command.Name()] = pointedAt(system.file("sw/bin/" + command.Name())).release()
	}
	for _, path := range linked {
		name, version := path.release()
		versions[name] = version
	}
	return versions, err
}

// Inspect evaluates nothing: it reads the running system.
func (b *backend) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	system, current, err := running()
	if err != nil {
		return nil, err
	}
	versions, err := installedIn(ctx, system)
	if err != nil {
		return nil, err
	}
	wanted := stateOf(inquiry.Genome)
	status := &host.Status{Diverged: !current.equal(wanted)}
	names := inquiry.Packages
	if len(names) == 0 {
		names = keys(wanted.Packages)
	}
	for _, name := range names {
		version, present := versions[name.String()]
		_, built := current.Packages[name]
		_, managed := wanted.Packages[name]
		if built && !present { // an attribute inside a set is mostly named for its last part
			version = versions[name.String()[strings.LastIndexByte(name.String(), '.')+1:]]
		}
		status.Packages = append(status.Packages, host.Installed{Name: name.String(), Installed: present || built, Version: version, Managed: managed})
	}
	for _, name := range without(wanted.things(), current.things()) {
		status.Drift = append(status.Drift, fmt.Sprintf("The running generation lacks %s.", name))
	}
	for _, name := range without(current.things(), wanted.things()) {
		status.Drift = append(status.Drift, fmt.Sprintf("The running generation has %s, which reeve no longer manages.", name))
	}
	if c, err := locate(b.config); err == nil && !status.Diverged {
		if text, err := c.read(modulePath); err == nil && text != wanted.module() {
			status.Drift = append(status.Drift, filepath.Join(c.folder, modulePath)+" is not as reeve would have written it.")
		}
	}
	if part := unbooted(func(link string) storePath { return pointedAt(system.file(link)) }); part != "" {
		status.Reboot = part + " has changed"
	}
	return status, nil
}

func (b *backend) Check(ctx context.Context) (findings []host.Finding) {
	check := func(code, good string, err error) bool {
		finding := host.Finding{Code: code, Level: host.Good, Message: good}
		if err != nil {
			finding.Level, finding.Message, finding.Remedy = host.Problem, err.Error(), fault.From(err).Remedy
		}
		if errors.Is(err, fs.ErrPermission) {
			finding.Level, finding.Remedy = host.Notice, "Only the folder's owner, or root, can check this."
		}
		findings = append(findings, finding)
		return err == nil
	}
	system, _, err := running()
	if check("nixos-system", "the running system is "+system.name(), err) {
		_, err := query(ctx, []storePath{system}, "--check-validity")
		check("nix-daemon", "the Nix daemon answers", err)
		if behind(systemProfile) != system {
			findings = append(findings, host.Finding{
				Code: "nixos-default", Level: host.Notice, Message: "the next boot starts another system than the one that runs",
				Remedy: "That is so while a change is on trial, and after `nixos-rebuild test` or `boot`.",
			})
		}
	}
	c, err := locate(b.config)
	if check("nixos-configuration", "the configuration is "+c.entry, err) {
		connection, err := c.connection(ctx)
		if err == nil && (connection.Manual != "" || len(connection.Steps) > 0) {
			err = c.unimported()
			if slices.Equal(connection.Steps, []string{c.trackStep()}) {
				err = fault.Failed("git does not track %s, so the flake does not see it", modulePath).Then("Run `git add %s` in %s.", modulePath, c.folder)
			}
		}
		check("nixos-module", "the configuration names "+modulePath, err)
	}
	return findings
}
