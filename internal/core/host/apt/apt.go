// Package apt is the driver of packages on Debian and Ubuntu. It plans; package stem/apt carries out.
//
// apt's solver runs only when a change is planned. The plan is a list of
// moves, each from one exact version of a package to another. The stem holds
// dpkg's lock, checks that the machine is still the one that was planned for,
// and gives apt those archives with no sources and no solver, so apt can do
// nothing else. Undo and rollback are the same moves, backwards.
package apt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

type backend struct {
	stem     host.Stem
	cacheDir string
}

// New returns the back end. It writes only under cacheDir, and only what can be made again.
func New(stem host.Stem, cacheDir string) host.Driver { return &backend{stem, cacheDir} }

// Fingerprint covers the packages and their marks. The lists are
// left out: a plan names each archive by its hash.
func (*backend) Fingerprint(context.Context) (string, error) {
	sum := sha256.New()
	journal, _ := filepath.Glob(stem.DpkgDir + "/updates/[0-9]*")
	for _, path := range append(journal, stem.DpkgDir+"/status", stem.MarksFile) {
		data, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) {
			return "", fmt.Errorf("cannot read the machine's state: %w", err)
		}
		fmt.Fprintln(sum, path, len(data))
		sum.Write(data)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

type set = map[string]bool

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// some lists names in a sentence, and counts those past the first few.
func some(names []string) string { return plain.Some(names, 7) }

// cannot puts what was being done before the cause, and keeps the fault's code and remedy.
func cannot(what string, err error) error {
	if err == nil || fault.Has(err, fault.Cancelled) || strings.HasPrefix(err.Error(), "cannot ") {
		return err
	}
	f := fault.From(err)
	f.Message = "cannot " + what + ": " + f.Message
	return f
}
