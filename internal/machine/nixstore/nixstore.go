// Package nixstore reads the packages of the running NixOS system. It evaluates nothing.
package nixstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/account"
	"reeve/internal/base/layout"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/stem/nixos"
	"reeve/internal/machine"
)

// A Reader is the machine.Packages of the running system.
type Reader struct {
	// Configuration returns the folder that the system is built from.
	Configuration func(policy.Policy) string
}

func nameOf(p nixos.StorePath) string {
	name, _ := p.Release()
	return name
}

// chosen returns what the configuration puts on anyone's path, and what the person has put on their own.
func chosen(ctx context.Context) ([]nixos.StorePath, error) {
	system, _, err := nixos.Running()
	if err != nil {
		return nil, err
	}
	profiles := append(nixos.Profiles(system, "*"), nixos.Behind(system.File("sw")))
	if person, err := account.Person(); err == nil {
		profiles = append(profiles, nixos.ProfilesOf(system, person)...)
	}
	return nixos.Linked(ctx, profiles...)
}

func closure(ctx context.Context) ([]nixos.StorePath, error) {
	system, _, err := nixos.Running()
	if err != nil {
		return nil, err
	}
	return nixos.Related(ctx, "--requisites", system)
}

// outputs returns a package's paths: those on the system's path or, with none there, those that anything in the system needs.
func outputs(ctx context.Context, name string) ([]nixos.StorePath, error) {
	last := name[strings.LastIndexByte(name, '.')+1:] // an attribute inside a set is mostly named for its last part
	for _, list := range []func(context.Context) ([]nixos.StorePath, error){chosen, closure} {
		paths, err := list(ctx)
		paths = slices.DeleteFunc(paths, func(p nixos.StorePath) bool { return nameOf(p) != name && nameOf(p) != last })
		if len(paths) > 0 || err != nil {
			return paths, err
		}
	}
	return nil, nil
}

// Describe knows only what is installed: the catalogue has the rest.
func (Reader) Describe(ctx context.Context, name string) (machine.Package, error) {
	paths, err := outputs(ctx, name)
	if len(paths) == 0 {
		return machine.Package{}, err
	}
	p := machine.Package{Name: name, Installed: true}
	_, p.Version = paths[0].Release()
	sizes, err := nixos.Query(ctx, paths, "--query", "--size")
	for _, size := range sizes {
		n, _ := strconv.ParseInt(size, 10, 64)
		p.Bytes += n
	}
	for _, path := range paths {
		commands, _ := os.ReadDir(path.File("bin"))
		for _, command := range commands {
			if !strings.HasPrefix(command.Name(), ".") { // what a wrapper wraps
				p.Commands = append(p.Commands, command.Name())
			}
		}
	}
	return p, err
}

func (Reader) Files(ctx context.Context, name string) (files []string, installed bool, err error) {
	paths, err := outputs(ctx, name)
	for _, path := range paths {
		err = cmp.Or(err, filepath.WalkDir(string(path), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, file)
			}
			return err
		}))
	}
	return files, len(paths) > 0, err
}

func (Reader) Owners(_ context.Context, path string) ([]machine.Owner, error) {
	if real, _ := filepath.EvalSymlinks(path); nixos.Holder(real) != "" {
		return []machine.Owner{{Package: nameOf(nixos.Holder(real)), Path: real}}, nil
	}
	return nil, nil
}

// Chain ends at a package on the system's path, or else at the system itself.
func (Reader) Chain(ctx context.Context, name string) ([]machine.Link, error) {
	starts, err := outputs(ctx, name)
	if len(starts) == 0 {
		return nil, err
	}
	wanted, err := chosen(ctx)
	within, closureErr := closure(ctx)
	if err = cmp.Or(err, closureErr); err != nil {
		return nil, err
	}
	system, chains := nixos.Behind(nixos.RunningLink), map[nixos.StorePath][]machine.Link{}
	for _, p := range starts {
		chains[p] = []machine.Link{{Package: name}}
	}
	for queue := starts; len(queue) > 0; queue = queue[1:] {
		at, chain := queue[0], chains[queue[0]]
		if at == system || slices.Contains(wanted, at) {
			chain[len(chain)-1].Chosen, chain[len(chain)-1].Base = true, at == system
			return chain, nil
		}
		holders, err := nixos.Related(ctx, "--referrers", at)
		if err != nil {
			return nil, err
		}
		for _, p := range holders {
			if chains[p] == nil && slices.Contains(within, p) {
				chains[p] = append(slices.Clone(chain), machine.Link{Package: nameOf(p), Relation: "needs"})
				if queue = append(queue, p); slices.Contains(wanted, p) {
					queue[1], queue[len(queue)-1] = p, queue[1] // nothing nearer is left to find
				}
			}
		}
	}
	return []machine.Link{{Package: name}}, nil
}

func (Reader) Chosen(ctx context.Context) (all []machine.Package, err error) {
	paths, err := chosen(ctx)
	versions := versionsOf(paths)
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		all = append(all, machine.Package{Name: name, Installed: true, Version: versions[name]})
	}
	return all, err
}

func versionsOf(paths []nixos.StorePath) map[string]string {
	versions := map[string]string{}
	for _, p := range paths {
		name, version := p.Release()
		versions[name] = version
	}
	return versions
}

// Sources returns a flake's inputs, root's channels and the binary caches. Beside an error, it returns those that it could read.
func (r Reader) Sources(context.Context) (all []machine.Source, err error) {
	rules, err := policyfile.Load(layout.Policy)
	lockFile := filepath.Join(r.Configuration(rules), "flake.lock")
	var lock struct {
		Nodes map[string]struct {
			Locked map[string]any `json:"locked"`
		} `json:"nodes"`
	}
	if data, readErr := os.ReadFile(lockFile); readErr == nil {
		err = cmp.Or(err, json.Unmarshal(data, &lock))
	} else if !os.IsNotExist(readErr) {
		err = cmp.Or(err, readErr)
	}
	for _, name := range slices.Sorted(maps.Keys(lock.Nodes)) {
		get := func(key string) (value string) {
			value, _ = lock.Nodes[name].Locked[key].(string)
			return value
		}
		if get("type") != "" {
			address := cmp.Or(get("url"), get("path"), get("type")+":"+get("owner")+"/"+get("repo"))
			all = append(all, machine.Source{Address: machine.Anonymous(address), Suite: name, Parts: strings.Fields(get("rev")), Enabled: true, File: lockFile})
		}
	}
	channels, _ := filepath.Glob(nixos.RootChannels + "/*/default.nix")
	for _, file := range channels {
		dir := filepath.Dir(file)
		revision, _ := os.ReadFile(dir + "/.git-revision")
		all = append(all, machine.Source{Address: "channel:" + filepath.Base(dir), Parts: strings.Fields(string(revision)), Enabled: true, File: nixos.RootChannels})
	}
	const settings = "/etc/nix/nix.conf"
	text, _ := os.ReadFile(settings)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimPrefix(strings.TrimSpace(key), "extra-") == "substituters" {
			for address := range strings.FieldsSeq(value) {
				all = append(all, machine.Source{Address: machine.Anonymous(address), Enabled: true, File: settings})
			}
		}
	}
	return all, err
}

// Generations lists them, oldest first.
func Generations() (all []machine.Generation) {
	links, _ := filepath.Glob(nixos.SystemProfile + "-*-link")
	for _, link := range links {
		number, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(link, nixos.SystemProfile+"-"), "-link"))
		if stat, err := os.Lstat(link); err == nil && number > 0 {
			system := nixos.Behind(link)
			all = append(all, machine.Generation{
				Number: number, Time: stat.ModTime(), System: string(system), Default: number == nixos.DefaultGeneration(),
				Running: system == nixos.Behind(nixos.RunningLink), Booted: system == nixos.Behind(nixos.BootedLink),
			})
		}
	}
	slices.SortFunc(all, func(a, b machine.Generation) int { return a.Number - b.Number })
	return all
}

// Runs is not built: nixos-rebuild keeps no log, and a generation does not say who made it.
func (Reader) Runs(context.Context) ([]machine.Run, []error) {
	return nil, []error{errors.New("what was done without reeve is not listed on NixOS; `reeve show generations` has each system that was built")}
}
