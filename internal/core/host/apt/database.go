package apt

import (
	"slices"

	"pault.ag/go/debian/version"

	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/apt"
)

// readyFor is ready, but lets through a repair, an undo, which must then move all that
// dpkg has left half done, and a removal that names such a package.
func readyFor(db *stem.Database, a action.Action) error {
	var through bool
	switch a.(type) {
	case action.Repair:
		through = true
	case action.Undo:
		through = !db.Interrupted
	case action.Remove:
		through = !db.Interrupted && slices.ContainsFunc(named(a), func(id string) bool { return slices.Contains(db.Unsound(), id) })
	}
	if through && lockHolder() == "" {
		return nil
	}
	return ready(db)
}

// ready is unfinished for one who does not hold the lock: dpkg may still be at work.
func ready(db *stem.Database) error {
	err := db.Unfinished()
	if err != nil {
		if holder := lockHolder(); holder != "" {
			return stem.InUse(holder)
		}
	}
	return err
}

// compareVersions orders two versions as dpkg does.
func compareVersions(a, b string) int {
	va, _ := version.Parse(a)
	vb, _ := version.Parse(b)
	return version.Compare(va, vb)
}

// lockHolder names the process that is changing packages, if any. Only root can tell.
func lockHolder() string {
	if holder := stem.HolderOf(stem.OuterLock); holder != "" {
		return holder
	}
	return stem.HolderOf(stem.InnerLock)
}
