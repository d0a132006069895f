package nixos

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

// An estimate is what it would take to build a derivation.
type estimate struct {
	Fetch    []StorePath `json:"fetch"`
	Build    []StorePath `json:"build"`
	Download int64       `json:"download"`
	Unpacked int64       `json:"unpacked"`

	section *[]StorePath
}

// read takes one line of what nix-store says before it starts work.
func (e *estimate) read(line string) {
	if path := StorePath(strings.TrimPrefix(line, "  ")); path.valid() && e.section != nil {
		*e.section = append(*e.section, path)
		return
	}
	e.section = nil
	if strings.HasSuffix(line, " will be built:") {
		e.section = &e.Build
	} else if _, sizes, ok := strings.Cut(line, " will be fetched ("); ok {
		e.section = &e.Fetch
		download, unpacked, _ := strings.Cut(strings.TrimSuffix(sizes, " unpacked):"), " download, ")
		e.Download, e.Unpacked = parseSize(download), parseSize(unpacked)
	}
}

func parseSize(text string) int64 {
	size, _ := humanize.ParseBytes(strings.TrimSpace(text))
	return int64(min(size, 1<<60))
}

// estimate lists as built only what is built from source. Every system also
// takes dozens of derivations that write a file or a tree of links.
func (n *client) estimate(ctx context.Context, derivation StorePath) (estimate, error) {
	var e estimate
	command := n.command("nix-store", "--realise", "--dry-run", string(derivation))
	command.Stderr = process.Lines(func(line []byte) { e.read(string(line)) })
	if err := command.Run(ctx); err != nil {
		return e, diagnose("find what the system needs", err)
	}
	e.Build = slices.DeleteFunc(e.Build, func(p StorePath) bool {
		text, _ := os.ReadFile(string(p))
		return !fromSource(text)
	})
	return e, nil
}

// fromSource reports whether a derivation has sources, and is one that a cache
// might have had. Its attributes are pairs or, if structured, JSON in a string.
func fromSource(derivation []byte) bool {
	has := func(forms ...string) bool {
		return slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(derivation, []byte(form)) })
	}
	return has(`("src","`, `("srcs","`, `\"src\":\"`, `\"srcs\":[`) && !has(`("allowSubstitutes","")`, `\"allowSubstitutes\":false`)
}

// Roots holds links that keep store paths from the garbage collector.
const Roots = "/nix/var/nix/gcroots/reeve"

func keep(name string, path StorePath) error {
	link := filepath.Join(Roots, name)
	if err := errors.Join(durable.Mkdir(Roots, 0o755), durable.Remove(link), os.Symlink(string(path), link)); err != nil {
		return fmt.Errorf("cannot keep %s from the garbage collector: %w", path, err)
	}
	return durable.SyncDir(Roots)
}

// Build is the operation that downloads and builds a reviewed system, and
// keeps it and the one before it in the store until release.
type Build struct {
	Derivation StorePath `json:"derivation"` // empty for a system that is there already
	System     StorePath `json:"system"`
	Previous   StorePath `json:"previous"`
	// Preview builds for a review, and keeps nothing.
	Preview bool `json:"preview,omitzero"`
}

// Spans reports whether system is the one before the change, or the one after.
func (b *Build) Spans(system StorePath) bool { return system == b.Previous || system == b.System }

func (*Build) Name() string { return "nixos.build" }

func (b *Build) Validate() error {
	if b.Derivation == "" {
		return checkPaths(b.System, b.Previous)
	} else if !strings.HasSuffix(string(b.Derivation), ".drv") {
		return fmt.Errorf("%.100q is not a derivation", b.Derivation)
	}
	return checkPaths(b.Derivation, b.System, b.Previous)
}

func (b *Build) Perform(ctx context.Context, report operation.Report) (any, error) {
	if !durable.Exists(string(cmp.Or(b.Derivation, b.System))) {
		return nil, fault.Failed("cannot build the system: the garbage collector has taken what was reviewed").Then("Ask for the change again.")
	}
	if !b.Preview {
		if err := errors.Join(keep("next", b.System), keep("previous", b.Previous)); err != nil {
			return nil, err
		}
	}
	if b.Derivation == "" {
		return nil, checkBuilt(ctx, b.System)
	}
	c, err := Configured()
	if err != nil {
		return nil, err
	}
	nix, err := newClient(c)
	if err != nil {
		return nil, err
	}
	defer nix.close()
	command := nix.command("nix-store", "--realise", "--no-build-output", string(b.Derivation))
	command.Timeout = process.Forever
	var work estimate
	started := 0
	command.Stderr = process.Lines(func(line []byte) {
		work.read(string(line))
		verb, rest, _ := strings.Cut(string(line), " '")
		path, _, _ := strings.Cut(rest, "'")
		if step := map[string]string{"building": "Building", "copying path": "Downloading"}[verb]; step != "" {
			name, _ := StorePath(path).Release()
			report(operation.Progress{Step: step, Detail: name, Percent: min(100*started/max(len(work.Build)+len(work.Fetch), 1), 99)})
			started++
		}
	})
	out, err := command.Output(ctx)
	if err != nil {
		return nil, diagnose("build the system", err)
	}
	if !slices.Contains(strings.Fields(string(out)), string(b.System)) {
		return nil, fault.Failed("cannot build the system: the result is not the %s that was reviewed", b.System)
	}
	return nil, nil
}

// Release is the operation that lets go of what build kept.
type Release struct{}

func (*Release) Name() string    { return "nixos.release" }
func (*Release) Validate() error { return nil }

func (*Release) Perform(context.Context, operation.Report) (any, error) {
	return nil, errors.Join(durable.Remove(Roots+"/next"), durable.Remove(Roots+"/previous"))
}
