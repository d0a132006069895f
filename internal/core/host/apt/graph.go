package apt

import (
	"maps"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"

	stem "reeve/internal/core/stem/apt"
)

// broken returns the packages given and all that cannot stay without them.
func broken(g stem.Graph, removed set) set {
	gone := set{}
	maps.Copy(gone, removed)
	for grew := len(gone) > 0; grew; {
		grew = false
		for id, needs := range g {
			if !gone[id] && slices.ContainsFunc(needs, func(n stem.Need) bool { return !n.Weak && n.Lost(gone) }) {
				gone[id], grew = true, true
			}
		}
	}
	return gone
}

// reachable returns the packages that pass the test, among those given and all
// that they need through packages that pass it.
func reachable(g stem.Graph, from []string, passes func(id string, weak bool) bool) set {
	found := set{}
	for _, id := range from {
		if passes(id, false) {
			found[id] = true
		}
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, n := range g[queue[0]] {
			for _, id := range n.By {
				if !found[id] && passes(id, n.Weak) {
					found[id], queue = true, append(queue, id)
				}
			}
		}
	}
	return found
}

// answersTo reports whether a package has or provides a name, in a version that fits. It leaves architectures aside.
func answersTo(p *stem.Package, wanted dependency.Possibility) bool {
	if p.Name == wanted.Name && stem.Fits(wanted, p.Version) {
		return true
	}
	return strings.Contains(p.Provides, wanted.Name) && slices.ContainsFunc(p.Provisions(), func(offered dependency.Possibility) bool {
		return offered.Name == wanted.Name && (wanted.Version == nil || offered.Version != nil && stem.Fits(wanted, offered.Version.Number))
	})
}
