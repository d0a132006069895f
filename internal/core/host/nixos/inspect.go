package nixos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
