// Package fence decides which files the agent's tools may read and write, and
// opens them so that the file that was judged is the file that is used.
package fence

import (
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/policy"
)

// An Access is what a tool does with a path.
type Access string

// The accesses.
const (
	Read  Access = "read"
	Write Access = "write"
)

// A Fence holds one person's protected list and fences.
type Fence struct {
	home      string
	groups    []Group
	protected *List
	programs  []string            // the folders of reeve's own programs
	spelled   map[Access][]string // the roots as the policy has them
	real      map[Access][]string // and with their links followed
}

// New returns the fence that the policy sets for the person.
func New(person account.Account, p policy.Policy) *Fence {
	f := &Fence{home: filepath.Clean(person.HomeDir()), spelled: map[Access][]string{}, real: map[Access][]string{}}
	f.groups = append(builtIn(), Group{What: "reeve's own key and state",
		Patterns: []string{escape(person.ConfigDir()), escape(person.StateDir()), escape(person.CacheDir())}})
	if len(p.ProtectedPaths) > 0 {
		f.groups = append(f.groups, Group{What: "on the owner's list", Patterns: p.ProtectedPaths})
	}
	f.protected = NewList(f.home, f.groups)
	f.programs, _ = process.Folders()
	for access, roots := range map[Access][]string{
		Read:  append(slices.Clone(p.FilesystemRead), layout.State+"/genome"),
		Write: p.FilesystemWrite,
	} {
		for _, root := range roots {
			root = f.Abs(root, "/")
			f.spelled[access] = append(f.spelled[access], root)
			if real, err := resolve(root); err == nil {
				f.real[access] = append(f.real[access], real)
			}
		}
	}
	return f
}

// Home is the person's home.
func (f *Fence) Home() string { return f.home }

// Groups returns the protected list: what is built in, and what the owner added.
func (f *Fence) Groups() []Group { return f.groups }

// Protected is the protected list, ready to be asked.
func (f *Fence) Protected() *List { return f.protected }

// Roots returns the folders inside the fence, as the policy spells them.
func (f *Fence) Roots(access Access) []string { return f.spelled[access] }

// Abs makes path absolute and clean. ~ is the person's home, and a relative path starts at dir.
func (f *Fence) Abs(path, dir string) string {
	if path = expand(path, f.home); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Short is the package's Short, for the person's home.
func (f *Fence) Short(path string) string { return Short(path, f.home) }

// Short is an absolute path as a person would write it, with ~ for the home.
func Short(path, home string) string {
	if home = filepath.Clean(home); Within(path, home) && home != "/" {
		return "~" + path[len(home):]
	}
	return path
}

// Check judges an absolute path by its spelling alone: first the protected
// list, then what is never written, then the fence. The error is a refusal.
func (f *Fence) Check(path string, access Access) error {
	return f.judge(path, path, access, slices.Concat(f.spelled[access], f.real[access]))
}

// Resolve judges an absolute path both as it is spelled and as it really is,
// and returns the latter. The path need not exist.
func (f *Fence) Resolve(path string, access Access) (string, error) {
	if err := f.Check(path, access); err != nil {
		return "", err
	}
	real, err := resolve(path)
	if real == "" {
		return "", f.failure(access, path, err)
	}
	// A refusal comes first, so that an error tells nothing of what is behind a link.
	if refusal := f.judge(path, real, access, f.real[access]); refusal != nil {
		return "", refusal
	} else if err != nil {
		return "", f.failure(access, path, err)
	}
	return real, nil
}

func (f *Fence) judge(asked, path string, access Access, roots []string) error {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) || strings.ContainsRune(path, 0) || len(path) >= 4096 {
		return fault.Usage("cannot %s %.200q: it is not a usable path", access, asked)
	}
	inside := func(dir string) bool { return Within(path, dir) }
	subject := "it is"
	if path != asked {
		subject = "it leads to a place that is"
	}
	switch what := f.protected.Covers(path); {
	case what != "":
		return fault.Refused("cannot %s %s: %s protected (%s)", access, f.Short(asked), subject, what)
	case access == Write && (slices.Contains(f.programs, filepath.Dir(path)) && strings.HasPrefix(filepath.Base(path), "reeve") ||
		slices.ContainsFunc(system(), func(dir string) bool { return inside(dir) && !(Within(f.home, dir) && inside(f.home)) })):
		return fault.Refused("cannot write %s: %s part of the system, which changes only through a reviewed action", f.Short(asked), subject)
	case !slices.ContainsFunc(roots, inside):
		return fault.Refused("cannot %s %s: %s outside the %s fence", access, f.Short(asked), subject, access).
			Then("The owner can add it to filesystem_%s in %s.", access, layout.Policy)
	}
	return nil
}
