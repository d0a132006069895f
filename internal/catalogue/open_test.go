package catalogue

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reeve/internal/core/host"
)

// A machine has apt's lists and a mirror, and counts the work done on it.
type machine struct {
	t               *testing.T
	system, cache   string
	shared          string
	offline         bool
	fetches, builds atomic.Int32
}

func newMachine(t *testing.T) *machine {
	return &machine{t: t, system: t.TempDir(), cache: t.TempDir()}
}

func (m *machine) open() (*Catalogue, error) {
	var once sync.Once
	o := newOpener(Options{CacheDir: m.cache, Report: func(p host.Progress) {
		if p.Step == indexing {
			once.Do(func() { m.builds.Add(1) })
		}
	}})
	o.shared = m.shared
	o.origin = aptLists{m.system, func(_ context.Context, dir string, _ host.Report) ([]string, error) {
		os.MkdirAll(dir, 0o755)
		os.WriteFile(dir+"-tried", nil, 0o644)
		os.Chtimes(dir+"-tried", time.Time{}, time.Now())
		if m.fetches.Add(1); m.offline {
			return nil, errors.New("no network")
		}
		writeLists(m.t, dir, smallDebian)
		return nil, nil
	}}
	return o.open(m.t.Context())
}

func (m *machine) finds(name string) *Catalogue {
	m.t.Helper()
	c, err := m.open()
	if err != nil {
		m.t.Error(err)
	} else if _, ok := c.Lookup(name); !ok {
		m.t.Errorf("%s is not found: %v", name, c.Err())
	}
	return c
}

func (m *machine) did(fetches, builds int32) {
	m.t.Helper()
	if m.fetches.Load() != fetches || m.builds.Load() != builds {
		m.t.Errorf("%d fetches and %d builds, want %d and %d", m.fetches.Load(), m.builds.Load(), fetches, builds)
	}
}

func (m *machine) aptUpdate(name string) {
	writeLists(m.t, m.system, [][5]string{{name}})
	os.Chtimes(m.system, time.Time{}, time.Now())
}

func TestConcurrentRunsBuildOnce(t *testing.T) {
	m := newMachine(t)
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() { m.finds("gimp") })
	}
	runs.Wait()
	m.did(1, 1)
}

func TestIndexFollowsAptWithoutFetchingAgain(t *testing.T) {
	m := newMachine(t)
	m.finds("gimp")
	m.aptUpdate("newcomer")
	if _, ok := m.finds("newcomer").Lookup("gimp"); ok {
		t.Error("a package that apt has dropped is still there")
	}
	m.finds("newcomer")
	m.did(1, 2)
}

func TestOfflineUsesAptsListsOrSaysWhy(t *testing.T) {
	m := newMachine(t)
	m.offline = true
	if _, err := m.open(); err == nil || !strings.Contains(err.Error(), "no network") {
		t.Errorf("got %v", err)
	}
	m.aptUpdate("local")
	if c := m.finds("local"); len(c.Warnings) != 1 {
		t.Errorf("got the warnings %q", c.Warnings)
	}
	m.finds("local")
	m.did(2, 1)
}

func TestPersonUsesRootsIndexAndThenRootsLists(t *testing.T) {
	m := newMachine(t)
	m.finds("gimp")
	m.shared, m.cache = m.cache, t.TempDir()
	m.finds("gimp")
	m.did(1, 1)
	m.aptUpdate("newcomer")
	m.finds("newcomer")
	m.finds("newcomer")
	m.did(1, 2)
}

func TestAnUnreadableContentsCostsOnlyItsFiles(t *testing.T) {
	m := newMachine(t)
	os.WriteFile(m.system+"/b_Contents-all.gz", []byte("cut short"), 0o644)
	c := m.finds("gimp")
	if said := c.Caveats("rg"); len(said) == 0 || !strings.Contains(said[0], "b_Contents-all.gz") || c.Caveats("gimp") != nil {
		t.Errorf("got %q", said)
	}
}

func TestDamagedIndexIsBuiltAgain(t *testing.T) {
	for name, damage := range map[string]func(file []byte) []byte{
		"emptied": func([]byte) []byte { return nil },
		"cut":     func(file []byte) []byte { return file[:len(file)/2] },
		"body":    func(file []byte) []byte { clear(file[:len(file)-100]); return file },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.finds("gimp")
			before := m.finds("gimp") // mapped, where the first is in memory
			path := filepath.Join(m.cache, hostIndex)
			file, _ := os.ReadFile(path)
			os.WriteFile(path, damage(file), 0o644)
			m.finds("gimp")
			m.did(1, 2)
			if found := before.Search("glazed pottery", 1); len(found) != 1 || before.Err() != nil {
				t.Errorf("a catalogue that was open found %v, %v", found, before.Err())
			}
		})
	}
}

func TestUnwritableCacheStillAnswers(t *testing.T) {
	m := newMachine(t)
	os.WriteFile(m.cache+"/file", nil, 0o644)
	m.cache += "/file/reeve"
	if c := m.finds("gimp"); len(c.Warnings) != 1 {
		t.Errorf("got the warnings %q", c.Warnings)
	}
}

func TestFileIsIndexedOnceForEachContent(t *testing.T) {
	path, builds := filepath.Join(t.TempDir(), "nix pkgs.json"), 0
	options := Options{File: path, CacheDir: t.TempDir(), Report: func(host.Progress) { builds++ }}
	if _, err := Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"one", "another"} {
		os.WriteFile(path, []byte(`{"`+name+`": {"version": "1"}}`), 0o644)
		for _, wantBuild := range []bool{true, false} {
			builds = 0
			c, err := Open(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			if _, ok := c.Lookup(name); !ok || c.Host() != NixOS || builds > 0 != wantBuild {
				t.Errorf("%s: found %v, built %v", name, ok, builds > 0)
			}
		}
	}
}
