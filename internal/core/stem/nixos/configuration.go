package nixos

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/stem/operation"
)

// A Configuration is the owner's, found as nixos-rebuild finds it.
type Configuration struct {
	entry    string // flake.nix or configuration.nix, with no link in its path
	Folder   string // that holds entry
	Flake    bool
	name     string // under a flake's nixosConfigurations
	module   string // reeve's, in Folder
	impure   bool
	uid, gid uint32 // of the folder
}

// A Place is the [nixos] table of the policy file.
type Place struct {
	Configuration, Name string
	Impure              bool
}

// Module is the name in the folder of this system's generated module.
func (c Configuration) Module() string { return c.module }

// Configured locates the configuration that the policy file names. The rest of that file is the keeper's to judge.
func Configured() (Configuration, error) {
	var file map[string]any
	data, err := durable.ReadTrusted(layout.Policy)
	if err == nil {
		err = durable.DecodeTOML(layout.Policy, data, &file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Configuration{}, unusable(err)
	}
	var place Place
	table, isTable := file["nixos"].(map[string]any)
	if !isTable && file["nixos"] != nil {
		return Configuration{}, unusable(fmt.Errorf("%s: nixos is not a table", layout.Policy))
	}
	for key, value := range table {
		if impure, isTruth := value.(bool); key == "impure" && isTruth {
			place.Impure = impure
			continue
		}
		field := map[string]*string{"configuration": &place.Configuration, "name": &place.Name}[key]
		text, isText := value.(string)
		if field == nil || !isText {
			return Configuration{}, unusable(fmt.Errorf("%s: nixos.%.40s is unknown, or has a value of the wrong type", layout.Policy, key))
		}
		*field = text
	}
	return Locate(place)
}

func unusable(err error) error {
	return fault.Failed("cannot use the policy: %w", err).WithCode("policy-invalid").
		Then("Correct the file, or remove it to have the defaults.")
}

// Locate finds the configuration at a place.
func Locate(config Place) (Configuration, error) {
	folder := cmp.Or(config.Configuration, usualFolder)
	cannot := func(format string, args ...any) (Configuration, error) {
		return Configuration{}, fault.Failed("cannot use the NixOS configuration: "+format, args...).WithCode("nixos-configuration").
			Then("If it is not in %s, set `configuration` under [nixos] in %s to its folder.", folder, layout.Policy)
	}
	if !filepath.IsAbs(folder) {
		return cannot("%q is not an absolute path", folder)
	}
	c := Configuration{entry: filepath.Join(folder, flakeName), name: config.Name, module: ModulePath, impure: config.Impure}
	if c.Flake = durable.Exists(c.entry); !c.Flake {
		if durable.Exists(filepath.Join(folder, "system.nix")) || SearchPathEntry("nixos-system") != "" {
			return Configuration{}, fault.Failed("cannot use the NixOS configuration: it starts from system.nix, and reeve knows only channels and flakes")
		}
		c.entry = filepath.Join(folder, "configuration.nix")
		if named := SearchPathEntry("nixos-config"); config.Configuration == "" && filepath.IsAbs(named) {
			c.entry = named
		} else if config.Configuration == "" && named == "" {
			// A flake's system has no nixos-config. What is left here is the installer's, and nixos-rebuild refuses it too.
			return Configuration{}, elsewhere()
		}
	}
	entry, linkers, err := resolve(c.entry)
	if err != nil {
		return cannot("%w", err)
	}
	c.entry, c.Folder = entry, filepath.Dir(entry)
	info, err := os.Lstat(c.Folder)
	if err != nil {
		return cannot("%w", err)
	}
	c.uid, c.gid = owner(info)
	for _, uid := range linkers {
		if uid != 0 && uid != c.uid {
			return cannot("a link that belongs to UID %d leads to %s, which does not", uid, c.Folder)
		}
	}
	if c.Flake && c.name == "" {
		c.name, _ = os.Hostname()
	}
	if c.Flake && (!plain.MadeOf(c.name, alphanumeric+"-_.") || c.name[0] == '.') {
		return cannot("%q is not the name of a system", c.name)
	}
	if c.Flake && durable.Exists(filepath.Join(c.Folder, hostModule(c.name))) {
		c.module = hostModule(c.name)
	}
	return c, nil
}

func owner(info fs.FileInfo) (uid, gid uint32) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Uid, stat.Gid
}

// resolve is filepath.EvalSymlinks, and also returns the owner of each link
// that it followed.
func resolve(path string) (resolved string, linkers []uint32, err error) {
	resolved = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", next, errors.Unwrap(err))
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		uid, _ := owner(info)
		if linkers = append(linkers, uid); len(linkers) > 40 {
			return "", nil, fmt.Errorf("%s: %w", path, syscall.ELOOP)
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", nil, err
		}
		if rest = append(strings.Split(target, "/"), rest...); filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, linkers, nil
}

// searchPath is the NIX_PATH that the running system gives to root's shell, and so to nixos-rebuild.
func searchPath() string {
	text, _ := os.ReadFile(RunningLink + "/etc/set-environment")
	if _, rest, found := strings.Cut("\n"+string(text), "\nexport NIX_PATH=\""); found {
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	return "nixpkgs=" + RootChannels + "/nixos:nixos-config=/etc/nixos/configuration.nix:" + RootChannels
}

// SearchPathEntry returns what <name> stands for, where the search path names it, or "".
// Of a value with a colon in it, such as flake:nixpkgs, it returns the start.
func SearchPathEntry(name string) string {
	for entry := range strings.SplitSeq(searchPath(), ":") {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Digest is the operation that summarizes the configuration's Nix files. The
// installed keeper cannot look into a home folder itself.
type Digest struct{}

func (*Digest) Name() string    { return "nixos.digest" }
func (*Digest) Validate() error { return nil }

func (*Digest) Perform(context.Context, operation.Report) (any, error) {
	c, err := Configured()
	if err != nil {
		return err.Error(), nil // a state like any other: a change that needs no configuration may go on
	}
	sum := sha256.New()
	c.walk(func(name string) {
		if info, err := os.Stat(filepath.Join(c.Folder, name)); err == nil {
			fmt.Fprintln(sum, c.Folder, name, info.Size(), info.ModTime().UnixNano())
		}
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// walk visits the configuration's Nix files and lock files, by their names in
// the folder. It gives up on a folder of very many files, such as a whole home.
func (c Configuration) walk(visit func(name string)) {
	left := 50_000
	fs.WalkDir(os.DirFS(c.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch left--; {
		case left < 0:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case filepath.Ext(name) == ".nix" || entry.Name() == LockName:
			visit(name)
		}
		return nil
	})
}
