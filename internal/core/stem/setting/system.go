package setting

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
)

// booted reports whether systemd runs this machine.
func booted() bool { return durable.Exists("/run/systemd/system") }

// contained reports whether this machine is a container.
func contained() bool {
	return slices.ContainsFunc([]string{"/run/systemd/container", "/.dockerenv", "/run/.containerenv"}, durable.Exists)
}

// tell gives one of systemd's daemons a value, so that the kernel and the desktop learn of it. The files are what
// counts, and reeve writes those itself: a daemon does nothing if it remembers the value, though the file has been
// changed behind its back, and a small machine may have no bus.
func tell(ctx context.Context, program string, args ...string) error {
	if !booted() {
		return errors.New("systemd does not run here")
	}
	return process.Command{Program: program, Args: append([]string{"--no-ask-password"}, args...)}.Run(ctx)
}

// link makes or replaces a symbolic link in one step.
func link(target, path string) error {
	os.Remove(path + ".new")
	if err := os.Symlink(target, path+".new"); err != nil {
		return err
	}
	if err := os.Rename(path+".new", path); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return durable.SyncDir(filepath.Dir(path))
}

// replace writes a file whole. One that is a mount, as /etc/hosts is in a container, can only be written in place.
func replace(path string, data []byte, mode os.FileMode) error {
	err := durable.Write(path, data, mode)
	if errors.Is(err, syscall.EBUSY) {
		return os.WriteFile(path, data, mode)
	}
	return err
}

// text returns a file's content, or "" for one that cannot be read.
func text(path string) string {
	data, _ := durable.Read(path, maxFile)
	return string(data)
}

// behind returns the file to which a path leads or, for a missing one, would lead.
func behind(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	} else if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return target
	} else if err == nil {
		return filepath.Join(filepath.Dir(path), target)
	}
	return path
}

// withTargets adds to paths the files to which those that are links lead.
func withTargets(paths ...string) []string {
	for _, path := range paths {
		paths = append(paths, behind(path))
	}
	return sets.Distinct(paths)
}

// An edit is a file's new text. It is worked out before a daemon is told, which may rewrite the file without its comments.
type edit struct{ path, text string }

func editOf(path string, change func(old string) string) (edit, error) {
	data, err := durable.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return edit{path, change(string(data))}, err
}

// save keeps the file's mode, and a link to it.
func (e edit) save() error {
	path, mode := behind(e.path), os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil && text(path) == e.text {
		return nil
	} else if err == nil {
		mode = info.Mode().Perm()
	}
	return replace(path, []byte(e.text), mode)
}

func rewrite(path string, change func(old string) string) error {
	e, err := editOf(path, change)
	if err != nil {
		return err
	}
	return e.save()
}

// run starts a program, and returns what it printed. Its error has the program's own last words.
func run(ctx context.Context, program string, args ...string) (string, error) {
	out, err := process.Command{Program: program, Args: args, Timeout: 30 * time.Minute}.Output(ctx)
	return string(out), err
}

// unless returns the packages, or none if the machine has what they bring.
func unless(has bool, packages ...string) []string {
	if has {
		return nil
	}
	return packages
}

// noSuch refuses a value, with the known one that it nearly is or else with a way to find them.
func noSuch(what, said string, known []string, otherwise string) error {
	refusal := fault.Usage("there is no %s named %s", what, said)
	for _, near := range []func(a, b string) bool{strings.EqualFold, plain.OneSlip} {
		found := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !near(strings.ToLower(name), strings.ToLower(said)) })
		if found = sets.Distinct(found); len(found) > 0 {
			return refusal.Then("Did you mean %s?", strings.Join(found[:min(len(found), 6)], " or "))
		}
	}
	return refusal.Then("%s", otherwise)
}
