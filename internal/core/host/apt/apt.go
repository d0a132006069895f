// Package apt is the host back end for Debian and Ubuntu.
//
// apt's solver runs once, when a change is planned. The plan is a list of
// moves, each from one exact version of a package to another. The stem holds
// dpkg's lock, checks that the machine is still the one that was planned for,
// and gives apt those archives with no sources and no solver, so apt can do
// nothing else. Undo and rollback are the same moves, backwards.
package apt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/layout"
)

const (
	dpkgDir     = "/var/lib/dpkg"
	marksFile   = "/var/lib/apt/extended_states"
	aptArchives = "/var/cache/apt/archives"

	stateDir    = layout.State + "/apt"
	keptDir     = stateDir + "/debs" // the archives that an undo would need
	snapshotDir = stateDir + "/snapshots"
)

type backend struct {
	stem     host.Stem
	cacheDir string
}

// New returns the back end. It writes only under cacheDir, and only what can be made again.
func New(stem host.Stem, cacheDir string) host.Driver { return &backend{stem, cacheDir} }

// Operations returns the zero value of each operation that the back end asks of the stem.
func Operations() []host.Operation {
	return []host.Operation{&refresh{}, &expose{}, &fetch{}, &apply{}, &purge{}, &restore{}, &restoreFiles{}}
}

func (*backend) Name() string { return "apt" }

// Fingerprint covers the packages, their marks and the groups. The lists are
// left out: a plan names each archive by its hash.
func (*backend) Fingerprint(context.Context) (string, error) {
	sum := sha256.New()
	journal, _ := filepath.Glob(dpkgDir + "/updates/[0-9]*")
	for _, path := range append(journal, dpkgDir+"/status", marksFile, "/etc/group") {
		data, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) {
			return "", fmt.Errorf("cannot read the machine's state: %w", err)
		}
		fmt.Fprintln(sum, path, len(data))
		sum.Write(data)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// listsDir returns the folder of the lists to go by: apt's own or, on a machine
// that has none, reeve's. It is empty where there are no lists at all.
func listsDir(cacheDir string) string {
	for _, dir := range []string{lists.System, lists.Dir(cacheDir), lists.Dir(layout.Cache)} {
		files, _ := lists.Find(lists.Visible(dir, cacheDir))
		for _, file := range files {
			if file.Kind == lists.Packages {
				return dir
			}
		}
	}
	return ""
}
