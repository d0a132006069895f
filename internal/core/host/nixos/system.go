package nixos

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
)

// Where Nix and NixOS keep things.
const (
	store         = "/nix/store/"
	runningLink   = "/run/current-system"
	bootedLink    = "/run/booted-system"
	systemProfile = "/nix/var/nix/profiles/system"
	rootChannels  = "/nix/var/nix/profiles/per-user/root/channels"
)

// A storePath is the canonical name of one object at the top of the store.
type storePath string

const hashLength = 32

func (p storePath) valid() bool {
	base, inStore := strings.CutPrefix(string(p), store)
	hash, name, _ := strings.Cut(base, "-")
	return inStore && len(hash) == hashLength && plain.MadeOf(hash, "0123456789abcdfghijklmnpqrsvwxyz") &&
		len(name) <= 211 && plain.MadeOf(name, alphanumeric+"+-._?=")
}

func checkPaths(paths ...storePath) error {
	for _, p := range paths {
		if !p.valid() {
			return fmt.Errorf("%.100q is not a store path", p)
		}
	}
	return nil
}

// holder returns the store path that holds the file at path, or "".
func holder(path string) storePath {
	rest, _ := strings.CutPrefix(path, store)
	base, _, _ := strings.Cut(rest, "/")
	if p := storePath(store + base); rest != path && p.valid() {
		return p
	}
	return ""
}

// behind returns the store path to which a link leads in the end, or "".
func behind(link string) storePath {
	path, _ := filepath.EvalSymlinks(link)
	return holder(path)
}

// pointedAt returns the store path to which a link points directly, or "".
func pointedAt(link string) storePath {
	path, _ := os.Readlink(link)
	return holder(path)
}

func (p storePath) file(name string) string { return string(p) + "/" + name }

// name is what follows the hash.
func (p storePath) name() string {
	if !p.valid() {
		return ""
	}
	return string(p[len(store)+hashLength+1:])
}

// release splits the name as Nix does, at the first dash that no letter
// follows, and drops the name of an output from the version.
func (p storePath) release() (name, version string) {
	name = strings.TrimSuffix(p.name(), ".drv")
	for _, output := range []string{"bin", "dev", "devdoc", "doc", "info", "lib", "man", "out"} {
		if rest, ok := strings.CutSuffix(name, "-"+output); ok && strings.ContainsAny(rest, "0123456789") {
			name = rest
			break
		}
	}
	for i := 0; i+1 < len(name); i++ {
		if next := name[i+1] | ' '; name[i] == '-' && (next < 'a' || next > 'z') {
			return name[:i], name[i+1:]
		}
	}
	return name, ""
}

// running returns the system that runs, and the state that it was built with.
func running() (storePath, state, error) {
	system := behind(runningLink)
	if system == "" {
		return "", state{}, fault.Failed("cannot tell which system is running: %s does not lead into the Nix store", runningLink)
	}
	s, err := stateIn(system)
	return system, s, err
}

// stateIn reads the state that a built system carries.
func stateIn(system storePath) (state, error) {
	data, err := durable.Read(system.file("etc/"+stateName), 4<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Format: stateFormat}, nil
	}
	var s state
	if err == nil {
		s, err = parseState(data)
	}
	if err != nil {
		return s, fault.Failed("cannot read what reeve manages in %s: %w", system, err)
	}
	return s, nil
}

// unitsIn returns, by name, the units that a built system's modules define.
// Where a package ships the unit, the modules' part is a drop-in beside it.
func unitsIn(system storePath) map[string]storePath {
	units := map[string]storePath{}
	entries, _ := os.ReadDir(system.file("etc/systemd/system"))
	for _, entry := range entries {
		link := system.file("etc/systemd/system/" + entry.Name())
		name, dropIn := strings.CutSuffix(entry.Name(), ".d")
		if dropIn {
			link += "/overrides.conf"
		}
		if unit := pointedAt(link); strings.HasPrefix(unit.name(), "unit-") {
			units[name] = unit
		}
	}
	return units
}

// bootParts lists the links of a system that only a reboot brings into use.
func bootParts() []struct{ link, change string } {
	return []struct{ link, change string }{
		{"kernel", "the kernel"}, {"kernel-modules", "the set of kernel modules"}, {"initrd", "the initrd"},
	}
}

// unbooted names the first of a system's boot parts that differs from the one in use, or "".
func unbooted(part func(link string) storePath) string {
	for _, p := range bootParts() {
		if booted, next := pointedAt(bootedLink+"/"+p.link), part(p.link); booted != "" && next != "" && booted != next {
			return p.change
		}
	}
	return ""
}
