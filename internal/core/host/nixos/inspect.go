package nixos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// installedIn returns the version of each package in some profiles, under
// its own name and under each of its commands.
func installedIn(ctx context.Context, profiles ...stem.StorePath) (map[string]string, error) {
	linked, err := stem.Linked(ctx, profiles...)
	versions := map[string]string{}
	for _, profile := range profiles {
		commands, _ := os.ReadDir(profile.File("bin"))
		for _, command := range commands {
			link := profile.File("bin/" + command.Name())
			path := stem.PointedAt(link)
			if _, version := path.Release(); version == "" { // the link is to another profile, or the whole folder is one
				path = stem.Behind(link)
			}
			_, versions[command.Name()] = path.Release()
		}
	}
	for _, path := range linked {
		name, version := path.Release()
		versions[name] = version
	}
	return versions, err
}

// Inspect evaluates nothing: it reads the running system.
func (b *backend) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	system, current, err := stem.Running()
	if err != nil {
		return nil, err
	}
	versions, err := installedIn(ctx, stem.Behind(system.File("sw")))
	if err != nil {
		return nil, err
	}
	personal := map[string]map[string]string{}
	for _, name := range accountsIn(ctx, system) {
		if personal[name], err = installedIn(ctx, stem.Profiles(system, name)...); err != nil {
			return nil, err
		}
	}
	wanted := stateOf(inquiry.Genome)
	status := &host.Status{Diverged: !current.Equal(wanted)}
	names := inquiry.Packages
	if len(names) == 0 {
		names = sets.Keys(wanted.Packages)
	}
	for _, name := range names {
		version, present := versions[name.String()]
		_, built := current.Packages[name]
		_, managed := wanted.Packages[name]
		if built && !present { // an attribute inside a set is mostly named for its last part
			version = versions[name.String()[strings.LastIndexByte(name.String(), '.')+1:]]
		}
		p := host.Installed{Name: name.String(), Installed: present || built, Version: version, Managed: managed}
		for _, account := range sets.Keys(personal) {
			if version, has := personal[account][p.Name]; has && !present && !built {
				p.Installed, p.Version, p.For = true, version, append(p.For, account)
			}
		}
		status.Packages = append(status.Packages, p)
	}
	for _, name := range sets.Without(things(wanted), things(current)) {
		status.Drift = append(status.Drift, fmt.Sprintf("The running generation lacks %s. `reeve sync` brings it back; `reeve follow` accepts that.", name))
	}
	for _, name := range sets.Without(things(current), things(wanted)) {
		status.Drift = append(status.Drift, fmt.Sprintf("The running generation has %s, which reeve no longer manages. `reeve sync` takes it out; `reeve follow` accepts it.", name))
	}
	if c, err := stem.Locate(stem.Place(b.config)); err == nil && !status.Diverged {
		if text, err := c.Read(c.Module()); err == nil && text != wanted.Module() {
			status.Drift = append(status.Drift, filepath.Join(c.Folder, c.Module())+" is not as reeve would have written it. The next change writes it afresh.")
		}
	}
	if part := unbooted(func(link string) stem.StorePath { return stem.PointedAt(system.File(link)) }); part != "" {
		status.Reboot = part + " has changed"
	}
	return status, nil
}
