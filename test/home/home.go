// Package home makes a temporary home for tests of the agent's tools.
package home

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/account"
)

// A Home is a folder that this process takes for its account's home until the test ends.
type Home struct {
	Dir    string
	Person account.Account
	t      testing.TB
}

// New makes a home that any account can enter, as a command run as nobody must.
// files alternates a path and its content: see Write.
func New(t testing.TB, files ...string) Home {
	t.Helper()
	base := t.TempDir()
	dir, err := filepath.EvalSymlinks(base)
	h := Home{filepath.Join(dir, "home"), account.Account{Name: "alice", UID: uint32(os.Geteuid())}, t}
	h.Must(err)
	h.Must(os.Mkdir(h.Dir, 0o755))
	h.Must(os.Chmod(base, 0o755))
	h.Must(os.Chmod(filepath.Dir(base), 0o755))
	t.Setenv("HOME", h.Dir)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	h.Write(files...)
	return h
}

// Must stops the test on an error.
func (h Home) Must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Path is the absolute path of a name in the home.
func (h Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write makes each path, with the content that follows it. The content
// "-> TARGET" makes a symbolic link, and "== NAME" a hard link to a name in the home.
func (h Home) Write(files ...string) {
	h.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path, content := h.Path(files[0]), files[1]
		h.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			h.Must(os.Symlink(target, path))
		} else if name, ok := strings.CutPrefix(content, "== "); ok {
			h.Must(os.Link(h.Path(name), path))
		} else {
			h.Must(os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// Absent is what Read returns for a path that does not exist.
const Absent = "(absent)"

// Read returns a file's content, or Absent.
func (h Home) Read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.Path(name))
	if os.IsNotExist(err) {
		return Absent
	}
	h.Must(err)
	return string(data)
}

// Holds fails the test unless each path has the content that follows it.
func (h Home) Holds(files ...string) {
	h.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		if got := h.Read(files[0]); got != files[1] {
			h.t.Errorf("%s holds %.200q, want %.200q", files[0], got, files[1])
		}
	}
}
