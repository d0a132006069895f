package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
)

//go:embed part.nix
var partNix string

const (
	partFormat   = 1
	partSize     = 1000      // attributes in one evaluation
	heapLimit    = 640 << 20 // of Nix's collected heap; parsed files and symbols come on top
	maxLost      = 200       // top-level attributes that may fail before the fault is taken to be Nix's
	maxLostInSet = 4         // attributes of a package set that may fail before the rest of it is left out
)

// A part is what part.nix returns.
type part struct {
	Names    []string       `json:"names,omitempty"`
	Sets     []string       `json:"sets,omitempty"`
	Packages jsontext.Value `json:"packages,omitzero"`
}

type evaluation struct {
	nixpkgs, scratch string
	report           host.Report
	all              map[string]*derivation
	spare            int // how many more attributes may fail
}

// Nixpkgs evaluates the nixpkgs in a folder: its top level first, then its
// package sets, a part at a time so that Nix's memory stays bounded. The sets
// of libraries and plug-ins take longer than all the rest, and are read only if whole is set. It
// keeps each finished part in scratch, which must be for this revision alone,
// so a run that was stopped carries on where it was.
func Nixpkgs(ctx context.Context, nixpkgs, scratch string, whole bool, report host.Report) (Set, error) {
	if err := durable.Mkdir(scratch, 0o755); err != nil {
		return Set{}, err
	}
	e := &evaluation{nixpkgs: nixpkgs, scratch: scratch, report: report, all: map[string]*derivation{}, spare: maxLost}
	top, err := e.evaluate(ctx, "", nil)
	if err != nil {
		return Set{}, err
	}
	var sets []string
	for at := 0; at < len(top.Names); at += partSize {
		report(host.Progress{Step: "Reading nixpkgs", Percent: 100 * at / len(top.Names)})
		found, err := e.describe(ctx, "", top.Names[at:min(at+partSize, len(top.Names))])
		if err != nil {
			return Set{}, err
		}
		sets = append(sets, found...)
	}
	unread := slices.Clone(sets)
	sets = worthReading(sets, top.Names)
	if !whole {
		sets = slices.DeleteFunc(sets, func(set string) bool { return !in(set, programSets) && set != "python3Packages" })
	}
	for i, set := range sets {
		report(host.Progress{Step: "Reading nixpkgs' package sets", Detail: set, Percent: 100 * i / len(sets)})
		e.spare = maxLostInSet
		if err := e.describeSet(ctx, set); err == nil {
			unread = slices.DeleteFunc(unread, func(s string) bool { return s == set })
		} else if !nixFailed(err) {
			return Set{}, err
		}
	}
	aliases, err := durable.Read(filepath.Join(nixpkgs, "pkgs/top-level/aliases.nix"), 16<<20)
	if err != nil {
		aliases = nil // a package set need not have any
	}
	return Set{Packages: nixPackages(e.all), Aliases: parseAliases(string(aliases)), Unread: unread}, nil
}

// worthReading drops the sets that repeat another for one version of a language
// or kernel, and those of tests. nixpkgs recurses into python313Packages, but
// the name that lasts is python3Packages.
func worthReading(sets, top []string) []string {
	sets = slices.DeleteFunc(sets, func(set string) bool {
		return strings.ContainsAny(set, "0123456789") && set != "wineWow64Packages" || in(set, " tests nixosTests rPackages ")
	})
	if slices.Contains(top, "python3Packages") {
		sets = append(sets, "python3Packages")
	}
	return sets
}

func (e *evaluation) describeSet(ctx context.Context, set string) error {
	listing, err := e.evaluate(ctx, set, nil)
	if err != nil {
		return err
	}
	for names := range slices.Chunk(listing.Names, partSize) {
		if _, err := e.describe(ctx, set, names); err != nil {
			return err
		}
	}
	return nil
}

// describe adds those attributes of a set, and returns the ones that are sets.
// Nix cannot catch every error, nor running out of heap, so a part that fails is halved.
func (e *evaluation) describe(ctx context.Context, set string, names []string) (sets []string, err error) {
	p, err := e.evaluate(ctx, set, names)
	if nixFailed(err) && len(names) > 1 {
		if sets, err = e.describe(ctx, set, names[:len(names)/2]); err != nil {
			return nil, err
		}
		more, err := e.describe(ctx, set, names[len(names)/2:])
		return append(sets, more...), err
	} else if err != nil {
		return nil, e.tolerate(err)
	}
	found := map[string]*derivation{}
	err = readDerivations(ctx, bytes.NewReader(p.Packages), found)
	for name, drv := range found {
		e.all[strings.TrimPrefix(set+"."+name, ".")] = drv
	}
	return p.Sets, err
}

// tolerate lets the evaluation go on without an attribute that Nix cannot evaluate.
func (e *evaluation) tolerate(err error) error {
	if nixFailed(err) && e.spare > 0 {
		e.spare--
		return nil
	}
	return err
}

func nixFailed(err error) bool {
	_, failed := errors.AsType[*process.ExitError](err)
	return failed
}

func (e *evaluation) evaluate(ctx context.Context, set string, names []string) (p part, err error) {
	request, err := json.Marshal(map[string]any{"set": set, "names": names}, json.Deterministic(true), json.FormatNilSliceAsNull(true))
	if err != nil {
		return p, err
	}
	saved := filepath.Join(e.scratch, fmt.Sprintf("%.8x.json", sha256.Sum256(append(request, partNix...))))
	if durable.Load(saved, partFormat, &p) == nil {
		return p, nil
	}
	out, err := process.Command{
		Program: "nix-instantiate",
		Args: []string{"--eval", "--strict", "--json", "--option", "allow-import-from-derivation", "false",
			"--argstr", "nixpkgs", e.nixpkgs, "--argstr", "request", string(request), "--expr", partNix},
		Env:       []string{fmt.Sprint("GC_MAXIMUM_HEAP_SIZE=", heapLimit), "HOME=" + e.scratch},
		Timeout:   15 * time.Minute,
		MaxOutput: 64 << 20,
	}.Output(ctx)
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(out, &p, jsontext.AllowInvalidUTF8(true)); err != nil {
		return p, err
	}
	durable.Save(saved, partFormat, p, 0o644) // without it, a second run only takes longer
	return p, nil
}
