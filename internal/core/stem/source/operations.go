package source

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
)

// List is the operation of FetchList.
type List struct{}

func (*List) Name() string    { return "source.list" }
func (*List) Validate() error { return nil }

func (*List) Perform(ctx context.Context, report operation.Report) (any, error) {
	return nil, FetchList(ctx, layout.Cache, report)
}

// Preview is the operation of Try. Its result is a Tried.
type Preview struct {
	Settings Settings `json:"settings"`
}

func (*Preview) Name() string      { return "source.preview" }
func (p *Preview) Validate() error { return p.Settings.Validate() }

func (p *Preview) Perform(ctx context.Context, report operation.Report) (any, error) {
	return Try(ctx, layout.Cache, p.Settings, report)
}

// Set is the operation that gives sources their settings. Its result is an Unreached.
type Set struct {
	Settings Settings `json:"settings"`
	Fetch    bool     `json:"fetch,omitzero"` // some of them come into use
}

func (*Set) Name() string      { return "source.set" }
func (s *Set) Validate() error { return s.Settings.Validate() }

func (s *Set) Perform(ctx context.Context, report operation.Report) (any, error) {
	os.RemoveAll(previewDir(layout.Cache))
	m, err := Read(layout.Cache)
	if err != nil {
		return nil, err
	}
	before := m.listNames()
	if err := m.write(s.Settings); err != nil {
		return nil, err
	}
	if m.forget(before); !s.Fetch {
		return Unreached{}, nil
	}
	result, err := (&apt.Refresh{System: true}).Perform(ctx, report)
	if err != nil {
		return nil, err
	}
	m.Lists = lists.System
	return m.unreached(s.Settings, result.(apt.Refreshed).Complaints), m.pin(ctx, apt.Sourced(layout.Cache))
}

// listNames returns how the names of the lists in use begin: for each suite, and for each of its components.
func (m *Machine) listNames() (starts []string) {
	for _, e := range m.where(func(e Entry) bool { return e.Enabled }) {
		for _, prefix := range e.prefixes() {
			starts = append(starts, prefix)
			for _, component := range e.Components {
				starts = append(starts, prefix+strings.ReplaceAll(component, "/", "_")+"_")
			}
		}
	}
	return starts
}

// forget deletes the lists that were in use and no longer are. apt would do so only at an update that reached every source.
func (m *Machine) forget(before []string) {
	now := m.listNames()
	longest := func(name string, starts []string) (most int) {
		for _, start := range starts {
			if strings.HasPrefix(name, start) {
				most = max(most, len(start))
			}
		}
		return most
	}
	deleteLists(func(name string) bool { return longest(name, before) > longest(name, now) })
}

func deleteLists(unused func(name string) bool) {
	for _, dir := range []string{lists.System, lists.Dir(layout.Cache)} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && unused(entry.Name()) {
				os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

// Architecture is the operation that has dpkg take packages for i386, or no longer.
type Architecture struct {
	On bool `json:"on,omitzero"`
}

func (*Architecture) Name() string    { return "source.architecture" }
func (*Architecture) Validate() error { return nil }

func (a *Architecture) Perform(ctx context.Context, _ operation.Report) (any, error) {
	if slices.Contains(Foreign(), "i386") == a.On {
		return nil, nil
	}
	verb := map[bool]string{true: "--add-architecture", false: "--remove-architecture"}[a.On]
	err := process.Command{Program: "dpkg", Args: []string{verb, "i386"}, Timeout: 10 * time.Minute}.Run(ctx)
	if err == nil && !a.On {
		deleteLists(func(name string) bool {
			return strings.Contains(name, "_binary-i386_") || strings.Contains(name, "_Contents-i386")
		})
	}
	return nil, err
}
