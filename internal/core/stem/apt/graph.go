package apt

import (
	"maps"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"
)

// A Graph says what each package of a set needs from the others. Removals are
// worked out on it, because apt's own would also take earlier orphans, and
// would keep whatever some other package merely suggests.
type Graph map[string][]Need

// A Need is one dependency, as the packages that meet it.
type Need struct {
	By   []string
	Weak bool // Recommends
}

// A provision is a name to which a package answers.
type provision struct {
	by      *Package
	version string // empty for a virtual name that has none
}

// Provisions has the names to which a set of packages answers.
type Provisions struct {
	native string
	named  map[string][]provision
}

func NewProvisions(native string, packages map[string]*Package) Provisions {
	provisions := map[string][]provision{}
	for _, id := range sorted(packages) {
		p := packages[id]
		provisions[p.Name] = append(provisions[p.Name], provision{p, p.Version})
		for _, name := range p.Provisions() {
			virtual := provision{by: p}
			if name.Version != nil {
				virtual.version = name.Version.Number
			}
			provisions[name.Name] = append(provisions[name.Name], virtual)
		}
	}
	return Provisions{native, provisions}
}

// Meeting returns the packages that meet any of the things that user wants.
func (all Provisions) Meeting(user *Package, alternatives ...dependency.Possibility) (ids []string) {
	for _, wanted := range alternatives {
		for _, offered := range all.named[wanted.Name] {
			if offered.meets(wanted, user, all.native) {
				ids = append(ids, offered.by.ID)
			}
		}
	}
	return ids
}

func NewGraph(native string, packages map[string]*Package) Graph {
	g, provisions := Graph{}, NewProvisions(native, packages)
	for id, p := range packages {
		strong := Relations(p.Depends)
		for i, relation := range slices.Concat(strong, Relations(p.Recommends)) {
			if n := (Need{provisions.Meeting(p, relation.Possibilities...), i >= len(strong)}); len(n.By) > 0 {
				g[id] = append(g[id], n)
			}
		}
	}
	return g
}

// Relations reads a field that dpkg or apt has accepted already. They take the
// old operators < and > for <= and >=, which the library does not know.
func Relations(field string) (all []dependency.Relation) {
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

// Provisions returns the virtual names to which a package answers.
func (p *Package) Provisions() (names []dependency.Possibility) {
	for _, relation := range Relations(p.Provides) {
		names = append(names, relation.Possibilities...)
	}
	return names
}

func (o provision) meets(wanted dependency.Possibility, user *Package, native string) bool {
	if !Fits(wanted, o.version) {
		return false
	}
	arch := func(p *Package) string {
		if p.Arch == "all" {
			return native
		}
		return p.Arch
	}
	switch {
	case wanted.Arch == nil:
		return arch(o.by) == arch(user) || o.by.MultiArch == "foreign"
	case wanted.Arch.CPU == "any":
		return arch(o.by) == arch(user) || o.by.MultiArch == "allowed"
	}
	return arch(o.by) == wanted.Arch.String()
}

func (n Need) Lost(gone set) bool {
	return !slices.ContainsFunc(n.By, func(id string) bool { return !gone[id] })
}

// Unneeded returns those of the candidates that nothing which stays needs.
// A recommendation keeps a package, unless despite says that it does not.
func (g Graph) Unneeded(candidates, gone set, despite func(id, user string) bool) set {
	going := set{}
	maps.Copy(going, gone)
	maps.Copy(going, candidates)
	users := sorted(g)
	for kept := true; kept; {
		kept = false
		for _, user := range users {
			for _, n := range g[user] {
				if going[user] || !n.Lost(going) {
					continue
				}
				keeps := func(id string) bool { return !gone[id] && !(n.Weak && despite(id, user)) }
				if i := slices.IndexFunc(n.By, keeps); i >= 0 {
					delete(going, n.By[i])
					kept = true
				}
			}
		}
	}
	maps.DeleteFunc(going, func(id string, _ bool) bool { return gone[id] })
	return going
}

func Fits(wanted dependency.Possibility, number string) bool {
	if wanted.Version == nil {
		return true
	}
	v, err := version.Parse(number)
	return err == nil && wanted.Version.SatisfiedBy(v)
}
