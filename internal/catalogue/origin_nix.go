package catalogue

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/core/host"
	"reeve/internal/core/host/nixos"
)

// pinned is the origin on NixOS: it finds the system's nixpkgs.
type pinned func(context.Context) (path, revision string, err error)

func systemNixpkgs() pinned { return nixos.Nixpkgs }

func (pinned) file() string { return hostIndex }

func (pinned) fetch(context.Context, *opener) error { return nil }

func (p pinned) identity(ctx context.Context, _ string) (string, error) {
	_, revision, err := p(ctx)
	return revision, err
}

func (p pinned) read(ctx context.Context, o *opener, rows *store.Rows, _ *index) (string, error) {
	path, revision, err := p(ctx)
	if err != nil {
		return "", err
	}
	// The parts outlast the index, so that a new reeve or a damaged file costs no evaluation.
	parts := filepath.Join(o.cache, fmt.Sprintf("nixpkgs-%.8x", sha256.Sum256([]byte(revision))))
	prune(o.cache, "nixpkgs-", func(path string) bool { return path != parts })
	set, err := source.Nixpkgs(ctx, path, parts, o.update, o.report)
	if err != nil {
		return "", fmt.Errorf("cannot read nixpkgs at %s: %w", path, err)
	}
	o.report(host.Progress{Step: indexing, Percent: -1})
	buildInto(rows, NixOS, set)
	return revision, nil
}

// prune deletes the stale things in a cache folder whose names have that prefix.
func prune(cache, prefix string, stale func(path string) bool) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if path := filepath.Join(cache, entry.Name()); strings.HasPrefix(entry.Name(), prefix) && stale(path) {
			os.RemoveAll(path)
		}
	}
}

// A dumpFile is the origin for --catalogue.
type dumpFile string

// maxDumpIndexAge is how long the index of a file is kept.
const maxDumpIndexAge = 30 * 24 * time.Hour

func (d dumpFile) file() string {
	path, _ := filepath.Abs(string(d))
	return fmt.Sprintf("file-%.8x.index", sha256.Sum256([]byte(path)))
}

func (dumpFile) fetch(context.Context, *opener) error { return nil }

func (d dumpFile) identity(context.Context, string) (string, error) {
	info, err := os.Stat(string(d))
	if err != nil {
		return "", d.fault(errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() { // a pipe never holds the same thing twice
		return time.Now().String(), nil
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim, stat.Ctim), nil
}

func (d dumpFile) fault(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	}
	return fault.Usage("cannot read the catalogue %s: %w", string(d), cause).
		Then("Make one with `nix-env -f '<nixpkgs>' -qa --json --meta`.")
}

func (d dumpFile) read(ctx context.Context, o *opener, rows *store.Rows, _ *index) (string, error) {
	identity, err := d.identity(ctx, "")
	if err != nil {
		return "", err
	}
	f, err := os.Open(string(d))
	if err != nil {
		return "", d.fault(errors.Unwrap(err))
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", d.fault(err)
	}
	set, err := source.Dump(ctx, &meter{Reader: f, size: info.Size(), report: o.report})
	if err != nil {
		return "", d.fault(err)
	}
	prune(o.cache, "file-", func(path string) bool { return time.Since(durable.Modified(path)) > maxDumpIndexAge })
	buildInto(rows, NixOS, set)
	return identity, nil
}

// A meter reports how much of a file has been read.
type meter struct {
	io.Reader
	size, done int64
	report     host.Report
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.report(host.Progress{Step: indexing, Percent: int(70 * m.done / max(m.size, m.done, 1))})
	return n, err
}
