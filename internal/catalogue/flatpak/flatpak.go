// Package flatpak finds applications in the AppStream data that Flatpak keeps of its remotes. It needs no root
// and no network, and is trusted with nothing: the keeper asks the remote again.
package flatpak

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/words"
	"reeve/internal/core/genome"
	stem "reeve/internal/core/stem/flatpak"
)

// An Offer is an application that a remote has.
type Offer struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Version string `json:"version,omitempty"`
	Remote  string `json:"remote"`
	// Adds says that Flathub is not on, and that the offer is only what Flathub is known for.
	Adds bool `json:"-"`
	// Terms are those of its name, and then those of its summary, keywords and categories.
	Terms [2][]string `json:"terms"`
}

// An Index is what the remotes of one installation describe. It reads each of them once.
type Index struct {
	system, cache string
	open          func() []string // the remotes that are open to a search, Flathub first
	described     map[string][]Offer
}

// System is the index of the system's installation. The cache is a folder of the caller's, but root leaves nothing in
// the home of the person behind it.
func System(cache string) Index {
	if os.Geteuid() == 0 {
		cache = layout.Cache
	}
	return newIndex(stem.System, cache)
}

func newIndex(system, cache string) Index {
	return Index{system, cache, sync.OnceValue(func() []string { return remotes(system) }), map[string][]Offer{}}
}

// Described returns the name that a remote of an installation gives an application, and where its
// icon would be in the installation's folder "appstream". Both are empty for one that it does not describe.
func Described(installation, cache, remote, id string) (name, icon string) {
	if x := newIndex(installation, cache); slices.Contains(x.open(), remote) {
		for _, o := range x.offers(remote) {
			if o.ID == id {
				return o.Name, filepath.Join(remote, genome.Architecture(), "active/icons/64x64", id+".png")
			}
		}
	}
	return "", ""
}

func remotes(system string) (open []string) {
	in, err := stem.Read(system)
	if err != nil {
		return nil
	}
	for _, name := range sets.Distinct([]string{stem.Flathub}, sets.Keys(in.Remotes)) {
		if in.State(name) == stem.On && !in.Remotes[name].Hidden {
			open = append(open, name)
		}
	}
	return open
}

// Named returns the applications of that name, from the first remote that has any.
func (x Index) Named(name string) []Offer {
	remotes, described := x.open(), false
	for _, remote := range remotes {
		offers := x.offers(remote)
		described = described || remote == stem.Flathub && len(offers) > 0
		apps := make([]stem.Build, len(offers))
		for i, o := range offers {
			apps[i].Ref, apps[i].Name = stem.Ref("app/"+o.ID+"//"), o.Name
		}
		if ids := stem.IDs(stem.Called(name, apps)); len(ids) > 0 {
			return slices.DeleteFunc(offers, func(o Offer) bool { return !slices.Contains(ids, o.ID) })
		}
	}
	if id := stem.WellKnown(name); id != "" && !described {
		return []Offer{{ID: id, Name: name, Remote: stem.Flathub, Adds: !slices.Contains(remotes, stem.Flathub)}}
	}
	return nil
}

// Search returns the applications that fit all of some words, best first.
func (x Index) Search(query string, limit int) []Offer {
	terms := words.Terms(query)
	var found []Offer
	for _, remote := range x.open() {
		found = append(found, slices.DeleteFunc(x.offers(remote), func(o Offer) bool {
			return len(terms) == 0 || len(sets.Without(sets.Without(terms, o.Terms[0]), o.Terms[1])) > 0
		})...)
	}
	// A word in the name counts most, and then a short description, of which the words are a larger part.
	slices.SortStableFunc(found, func(a, b Offer) int {
		return cmp.Or(len(sets.Without(terms, a.Terms[0]))-len(sets.Without(terms, b.Terms[0])), len(a.Terms[1])-len(b.Terms[1]))
	})
	named := x.Named(query)
	found = append(named, slices.DeleteFunc(found, func(o Offer) bool {
		return slices.ContainsFunc(named, func(n Offer) bool { return n.ID == o.ID && n.Remote == o.Remote })
	})...)
	return found[:min(len(found), limit)]
}

// offers returns all that a remote describes, in a slice of the caller's own.
func (x Index) offers(remote string) []Offer {
	if _, read := x.described[remote]; !read {
		x.described[remote] = x.read(remote)
	}
	return slices.Clone(x.described[remote])
}

// read is offers, from the disk. Flathub's file is tens of megabytes, so what it says is cached by its commit.
func (x Index) read(remote string) []Offer {
	type digest struct {
		Commit string  `json:"commit"`
		Offers []Offer `json:"offers"`
	}
	active := filepath.Join(x.system, "appstream", remote, genome.Architecture(), "active")
	commit, err := os.Readlink(active)
	if err != nil {
		return nil
	}
	var d digest
	file := filepath.Join(x.cache, "flatpak-"+remote+".json")
	if x.cache != "" && durable.Load(file, 1, &d) == nil && d.Commit == commit {
		return d.Offers
	}
	xml, err := os.Open(active + "/appstream.xml")
	if err != nil {
		return nil
	}
	defer xml.Close()
	d = digest{commit, readAppStream(xml, remote)}
	if x.cache != "" && durable.Mkdir(x.cache, 0o755) == nil {
		durable.Save(file, 1, d, 0o644)
	}
	return d.Offers
}
