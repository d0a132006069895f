package apt

import (
	"maps"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"
)

// A graph says what each package of a set needs from the others. Removals are
// worked out on it, because apt's own would also take earlier orphans, and
// would keep whatever some other package merely suggests.
type graph map[string][]need

// A need is one dependency, as the packages that meet it.
type need struct {
	by   []string
	weak bool // Recommends
}

// A provision is a name to which a package answers.
type provision struct {
	by      *pkg
	version string // empty for a virtual name that has none
}

func newGraph(native string, packages map[string]*pkg) graph {
	provisions := map[string][]provision{}
	for _, id := range sorted(packages) {
		p := packages[id]
		provisions[p.Name] = append(provisions[p.Name], provision{p, p.Version})
		for _, name := range p.provisions() {
			virtual := provision{by: p}
			if name.Version != nil {
				virtual.version = name.Version.Number
			}
			provisions[name.Name] = append(provisions[name.Name], virtual)
		}
	}
	g := graph{}
	for id, p := range packages {
		strong := relations(p.depends)
		for i, relation := range slices.Concat(strong, relations(p.recommends)) {
			n := need{weak: i >= len(strong)}
			for _, wanted := range relation.Possibilities {
				for _, offered := range provisions[wanted.Name] {
					if offered.meets(wanted, p, native) {
						n.by = append(n.by, offered.by.id)
					}
				}
			}
			if len(n.by) > 0 {
				g[id] = append(g[id], n)
			}
		}
	}
	return g
}

// relations reads a field that dpkg or apt has accepted already. They take the
// old operators < and > for <= and >=, which the library does not know.
func relations(field string) (all []dependency.Relation) {
	for text := range strings.SplitSeq(field, ",") {
		parsed, err := dependency.Parse(text)
		if err != nil {
			parsed, err = dependency.Parse(strings.NewReplacer("<<", "<<", "<=", "<=", "<", "<=", ">>", ">>", ">=", ">=", ">", ">=").Replace(text))
		}
		if err == nil {
			all = append(all, parsed.Relations...)
		}
	}
	return all
}

// provisions returns the virtual names to which a package answers.
func (p *pkg) provisions() (names []dependency.Possibility) {
	for _, relation := range relations(p.provides) {
		names = append(names, relation.Possibilities...)
	}
	return names
}

func (o provision) meets(wanted dependency.Possibility, user *pkg, native string) bool {
	if !fits(wanted, o.version) {
		return false
	}
	arch := func(p *pkg) string {
		if p.Arch == "all" {
			return native
		}
		return p.Arch
	}
	switch {
	case wanted.Arch == nil:
		return arch(o.by) == arch(user) || o.by.multiArch == "foreign"
	case wanted.Arch.CPU == "any":
		return arch(o.by) == arch(user) || o.by.multiArch == "allowed"
	}
	return arch(o.by) == wanted.Arch.String()
}

func (n need) lost(gone set) bool {
	return !slices.ContainsFunc(n.by, func(id string) bool { return !gone[id] })
}

// breaks returns the packages given and all that cannot stay without them.
func (g graph) breaks(removed set) set {
	gone := set{}
	maps.Copy(gone, removed)
	for grew := len(gone) > 0; grew; {
		grew = false
		for id, needs := range g {
			if !gone[id] && slices.ContainsFunc(needs, func(n need) bool { return !n.weak && n.lost(gone) }) {
				gone[id], grew = true, true
			}
		}
	}
	return gone
}

// reach returns the packages that pass the test, among those given and all
// that they need through packages that pass it.
func (g graph) reach(from []string, passes func(id string, weak bool) bool) set {
	found := set{}
	for _, id := range from {
		if passes(id, false) {
			found[id] = true
		}
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, n := range g[queue[0]] {
			for _, id := range n.by {
				if !found[id] && passes(id, n.weak) {
					found[id], queue = true, append(queue, id)
				}
			}
		}
	}
	return found
}

// unneeded returns those of the candidates that nothing which stays needs.
// A recommendation keeps a package, unless despite says that it does not.
func (g graph) unneeded(candidates, gone set, despite func(id, user string) bool) set {
	going := set{}
	maps.Copy(going, gone)
	maps.Copy(going, candidates)
	users := sorted(g)
	for kept := true; kept; {
		kept = false
		for _, user := range users {
			for _, n := range g[user] {
				if going[user] || !n.lost(going) {
					continue
				}
				keeps := func(id string) bool { return !gone[id] && !(n.weak && despite(id, user)) }
				if i := slices.IndexFunc(n.by, keeps); i >= 0 {
					delete(going, n.by[i])
					kept = true
				}
			}
		}
	}
	maps.DeleteFunc(going, func(id string, _ bool) bool { return gone[id] })
	return going
}

// answers reports whether a package has or provides a name, in a version that fits. It leaves architectures aside.
func (p *pkg) answers(wanted dependency.Possibility) bool {
	if p.Name == wanted.Name && fits(wanted, p.Version) {
		return true
	}
	return strings.Contains(p.provides, wanted.Name) && slices.ContainsFunc(p.provisions(), func(offered dependency.Possibility) bool {
		return offered.Name == wanted.Name && (wanted.Version == nil || offered.Version != nil && fits(wanted, offered.Version.Number))
	})
}

func fits(wanted dependency.Possibility, number string) bool {
	if wanted.Version == nil {
		return true
	}
	v, err := version.Parse(number)
	return err == nil && wanted.Version.SatisfiedBy(v)
}
