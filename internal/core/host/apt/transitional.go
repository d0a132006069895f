package apt

import (
	"slices"
	"strings"

	stem "reeve/internal/core/stem/apt"
)

// onlyInstallsSnap reports whether a package stands in for a snap, as Ubuntu's firefox, thunderbird and chromium-browser
// do. A plug-in for a software centre also depends on snapd, and neither its version nor its summary says this.
func onlyInstallsSnap(p *stem.Package) bool {
	words := strings.FieldsFunc(strings.ToLower(p.Summary), func(r rune) bool { return !strings.ContainsRune(stem.Lower, r) })
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return slices.Contains(words, sign) })
	}
	needsSnapd, standsIn := mentions(p.Depends, "snapd"), says("transitional", "dummy", "installer", "installs")
	numbered := strings.Contains(p.Version, "snap") && !strings.Contains(p.Version, "snapshot")
	ofSnapd := says("snapd") && !says("snap") // an old name of snapd's own
	return needsSnapd && (standsIn && !ofSnapd || numbered) || standsIn && says("snap") && !strings.Contains(p.Name, "snap")
}

func (d *draft) noteSnap(entry, old *stem.Package) {
	if onlyInstallsSnap(entry) && (old == nil || !onlyInstallsSnap(old)) {
		d.warn("%s only installs a snap, from the Snap Store. This review does not cover the snap or its download, "+
			"and the snap updates itself and may stay after an undo.", entry.ID)
	}
}
