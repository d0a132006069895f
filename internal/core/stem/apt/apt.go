// Package apt holds the stem's operations on Debian's packages, and what they rest on: dpkg's database,
// the kept archives, and the measure of what packages' scripts do to files. Package host/apt plans with them.
package apt

import (
	"reeve/internal/base/layout"
	"reeve/internal/core/stem/apt/lists"
)

const (
	DpkgDir     = "/var/lib/dpkg"
	MarksFile   = "/var/lib/apt/extended_states"
	AptArchives = "/var/cache/apt/archives"

	stateDir    = layout.State + "/apt"
	KeptDir     = stateDir + "/debs" // the archives that an undo would need
	snapshotDir = stateDir + "/snapshots"
)

// ListsDir returns the folder of the lists to go by: apt's own or, on a machine
// that has none, reeve's. It is empty where there are no lists at all.
func ListsDir(cacheDir string) string {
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
