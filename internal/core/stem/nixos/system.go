package nixos

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// Where Nix and NixOS keep things.
const (
	Store         = "/nix/store/"
	RunningLink   = "/run/current-system"
	BootedLink    = "/run/booted-system"
	SystemProfile = "/nix/var/nix/profiles/system"
	RootChannels  = "/nix/var/nix/profiles/per-user/root/channels"
)

// A StorePath is the canonical name of one object at the top of the store.
type StorePath string

const HashLength = 32

func (p StorePath) valid() bool {
	base, inStore := strings.CutPrefix(string(p), Store)
	hash, name, _ := strings.Cut(base, "-")
	return inStore && len(hash) == HashLength && plain.MadeOf(hash, "0123456789abcdfghijklmnpqrsvwxyz") &&
		len(name) <= 211 && plain.MadeOf(name, alphanumeric+"+-._?=")
}

func checkPaths(paths ...StorePath) error {
	for _, p := range paths {
		if !p.valid() {
			return fmt.Errorf("%.100q is not a store path", p)
		}
	}
	return nil
}

// Holder returns the store path that holds the file at path, or "".
func Holder(path string) StorePath {
	rest, _ := strings.CutPrefix(path, Store)
	base, _, _ := strings.Cut(rest, "/")
	if p := StorePath(Store + base); rest != path && p.valid() {
		return p
	}
	return ""
}

// Behind returns the store path to which a link leads in the end, or "".
func Behind(link string) StorePath {
	path, _ := filepath.EvalSymlinks(link)
	return Holder(path)
}

// PointedAt returns the store path to which a link points directly, or "".
func PointedAt(link string) StorePath {
	path, _ := os.Readlink(link)
	return Holder(path)
}

func (p StorePath) File(name string) string { return string(p) + "/" + name }

// Name is what follows the hash.
func (p StorePath) Name() string {
	if !p.valid() {
		return ""
	}
	return string(p[len(Store)+HashLength+1:])
}

func (p StorePath) isUnit() bool { return strings.HasPrefix(p.Name(), "unit-") }

// Release splits the name as Nix does, at the first dash that no letter
// follows, and drops the name of an output from the version.
func (p StorePath) Release() (name, version string) {
	name = strings.TrimSuffix(p.Name(), ".drv")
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

// Running returns the system that runs, and the state that it was built with.
func Running() (StorePath, State, error) {
	system := Behind(RunningLink)
	if system == "" {
		return "", State{}, fault.Failed("cannot tell which system is running: %s does not lead into the Nix store", RunningLink)
	}
	s, err := StateIn(system)
	return system, s, err
}

// StateIn reads the state that a built system carries.
func StateIn(system StorePath) (State, error) {
	data, err := durable.Read(system.File("etc/"+StateName), 4<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return State{Format: StateFormat}, nil
	}
	var s State
	if err == nil {
		s, err = parseState(data)
	}
	if err != nil {
		return s, fault.Failed("cannot read what reeve manages in %s: %w", system, err)
	}
	return s, nil
}
