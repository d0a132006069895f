// Package snap sees the machine's snaps. reeve changes none, and must not call one absent.
package snap

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
)

// Format is the format of a snap, as host.Installed names it.
const Format = "snap"

// A Snap is one that is installed and enabled.
type Snap struct {
	Name, Version, Summary string
	App                    bool // it is not a base, a kernel or the like
}

// All returns the snaps below root.
func All(root string) (all []Snap) {
	for _, mounts := range []string{"snap", "var/lib/snapd/snap"} {
		files, _ := filepath.Glob(filepath.Join(root, mounts, "*/current/meta/snap.yaml"))
		for _, file := range files {
			text, _ := os.ReadFile(file)
			field := func(key string) string {
				_, rest, _ := strings.Cut("\n"+string(text), "\n"+key+":")
				value, _, _ := strings.Cut(rest, "\n")
				return plain.Clip(strings.Trim(value, " \r'\""), 200)
			}
			s := Snap{filepath.Base(strings.TrimSuffix(file, "/current/meta/snap.yaml")), field("version"), field("summary"), field("type") == "app" || field("type") == ""}
			if !slices.Contains(all, s) { // the one folder may be a link to the other
				all = append(all, s)
			}
		}
	}
	return all
}

func find(name string) (Snap, bool) {
	all := All("/")
	if i := slices.IndexFunc(all, func(s Snap) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		return all[i], true
	}
	return Snap{}, false
}

// Driver tells of the snaps that are asked about. Its row comes after the package manager's, and takes each "remove".
type Driver struct{ host.Recorder }

// Plan refuses to remove what is here only as a snap, and says where a snap outlives the package of its name.
func (Driver) Plan(_ context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	var facts host.Facts
	for _, a := range action.Each(r.Action) {
		for _, name := range action.Names(action.PackagesOf(a)) {
			switch s, there := find(name); {
			case !there:
			case slices.Contains(r.Planned.Absent, name):
				return nil, fault.Failed("cannot remove %s: it is installed as a snap, and reeve does not change snaps", name).WithCode("snap").
					Then("`sudo snap remove %s` removes it.", s.Name).Unchanged()
			default:
				facts.Warnings = append(facts.Warnings, "The snap "+s.Name+" stays. `sudo snap remove "+s.Name+"` removes it.")
			}
		}
	}
	if len(facts.Warnings) == 0 {
		return nil, nil
	}
	return &host.Plan{Genome: r.After, Facts: facts}, nil
}

func (Driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	for _, name := range action.Names(inquiry.Packages) {
		if s, there := find(name); there {
			status.Packages = append(status.Packages, host.Installed{Name: name, Installed: true, Version: s.Version, Format: Format, ID: s.Name})
		}
	}
	return status, nil
}
