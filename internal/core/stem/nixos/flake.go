package nixos

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// Elsewhere is the code of the fault that says that the system is built from a flake which nothing leads to.
const Elsewhere = "nixos-elsewhere"

const (
	usualFolder = "/etc/nixos"
	flakeName   = "flake.nix"
)

func elsewhere() error {
	return fault.Failed("cannot use the NixOS configuration: the running system was not built from %s, which has no %s", usualFolder, flakeName).
		WithCode(Elsewhere).Then("Run `sudo reeve setup`, which looks for your flake.")
}

// FlakesIn returns the folders near the top of a home that have a flake with NixOS systems, and those of them that name this host.
func FlakesIn(home, host string) (all, named []string) {
	const deepest = 4
	mention := regexp.MustCompile(`(?m)^[^#\n]*\b` + regexp.QuoteMeta(host) + `"?\s*=`)
	left := 50_000
	fs.WalkDir(os.DirFS(home), ".", func(name string, entry fs.DirEntry, err error) error {
		switch left--; {
		case left < 0:
			return fs.SkipAll
		case err != nil || !entry.IsDir():
			return nil
		case slices.Contains([]string{".git", ".cache", ".direnv", "node_modules", "Trash"}, entry.Name()):
			return fs.SkipDir
		}
		folder := filepath.Join(home, name)
		if text, _ := (Configuration{Folder: folder}).Read(flakeName); strings.Contains(text, "nixosConfigurations") {
			if all = append(all, folder); mention.MatchString(text) {
				named = append(named, folder)
			}
			return fs.SkipDir
		} else if strings.Count(name, "/") >= deepest-1 {
			return fs.SkipDir
		}
		return nil
	})
	return all, named
}

// Linking returns the connection of the flake in a folder, with one more step: the
// link in /etc/nixos by which nixos-rebuild, and so reeve, finds a flake that is kept elsewhere.
func Linking(ctx context.Context, folder string, place Place) (*Connection, error) {
	link, target := filepath.Join(usualFolder, flakeName), filepath.Join(folder, flakeName)
	if !durable.Exists(target) {
		return nil, fault.Usage("cannot use %s: it has no %s", folder, flakeName).Unchanged()
	}
	now, unknown := Locate(place)
	place.Configuration = folder
	c, err := Locate(place)
	if err != nil {
		return nil, err
	} else if unknown == nil && now.Folder == c.Folder {
		return c.Connection(ctx)
	} else if _, err := os.Lstat(link); err == nil {
		return nil, fault.Failed("cannot use %s: %s is another flake", folder, link).Then("Move that away, and run this again.").Unchanged()
	}
	n, err := c.Connection(ctx)
	if err == nil {
		n.link, n.Steps = link, slices.Insert(n.Steps, 0, "link "+link+" to "+c.entry+", so that reeve and nixos-rebuild find it")
	}
	return n, err
}

// sharesFlake reports whether the flake has other systems too, and this one does not import the single module yet.
func (c Configuration) sharesFlake(ctx context.Context) bool {
	if !c.Flake || c.module != ModulePath {
		return false
	}
	nix, err := newClient(c)
	if err != nil {
		return false
	}
	defer nix.close()
	question := "all: builtins.length (builtins.attrNames all) > 1"
	if durable.Exists(filepath.Join(c.Folder, ModulePath)) {
		question += " && !(all." + quote(c.name) + ".config.system.build ? reeve)"
	}
	var shares bool
	out, err := nix.evaluate(ctx, c.onFlake(nix, "nixosConfigurations", question))
	return err == nil && json.Unmarshal(out, &shares) == nil && shares
}

// hostModule is where one of a flake's several systems has its module.
func hostModule(name string) string { return filepath.Join(moduleFolder, name, moduleName) }

// hostFile returns the one file that is this system's own by its name or its folder's, and imports its hardware, or "".
func (c Configuration) hostFile() string {
	var found []string
	c.walk(func(name string) {
		if slices.Contains(strings.Split(strings.TrimSuffix(name, ".nix"), "/"), c.name) {
			if text, _ := c.Read(name); withImport(text, c.module) != "" {
				found = append(found, name)
			}
		}
	})
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
