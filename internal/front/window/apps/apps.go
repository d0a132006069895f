// Package apps says which packages are applications, with their AppStream names and icons, and
// where they come from. All of it is outside data, and for the eye alone: it decides nothing.
package apps

import (
	"image"
	"path"
	"slices"
	"strings"
	"sync"

	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue/flatpak"
	"reeve/internal/catalogue/source"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/flatpak"
)

// An App is a package as the desktop knows it. Its text is plain, short and on one line.
type App struct {
	Name   string
	Origin string       // the sources that have this very version, if any has
	Icon   *image.NRGBA // or nil
}

// An Index finds applications. It is safe for concurrent use, and the zero value finds none.
type Index struct {
	Lists     string   // apt's folder, from which a review is planned
	MoreLists []string // reeve's own, which have DEP-11 where apt was not set to fetch it
	Icons     []string // AppStream's folders
	Flatpak   string   // the installation
	Cache     string   // the person's

	mu      sync.Mutex
	files   []lists.File // that debs and origins were read from
	debs    map[string]source.App
	origins map[release][]string
}

type release struct{ name, version string }

// System returns the index of this machine, given the person's cache folder.
func System(cache string) *Index {
	return &Index{
		Lists: lists.System, MoreLists: []string{lists.Dir(cache), lists.Dir(layout.Cache)},
		Icons: []string{"/var/lib/swcatalog/icons", "/usr/share/swcatalog/icons"}, Flatpak: stem.System, Cache: cache,
	}
}

// Find returns those of the packages that are applications, by their names, and at most limit.
// It reads the lists again if they have changed. What cannot be read is done without.
func (x *Index) Find(packages []host.Package, limit int) map[string]App {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.refresh()
	var found map[string]App
	for _, p := range packages {
		if len(found) == limit {
			break
		}
		app := x.find(p)
		if app.Name, app.Origin = plain.Clip(app.Name, 60), plain.Clip(app.Origin, 200); app.Name == "" {
			continue
		} else if found == nil {
			found = map[string]App{}
		}
		found[p.Name] = app
	}
	return found
}

func (x *Index) find(p host.Package) App {
	if p.Format != "" {
		name, icon := flatpak.Described(x.Flatpak, x.Cache, p.Remote, p.Name)
		return App{Name: name, Origin: "Flatpak, from " + p.Remote, Icon: readIcon(x.Flatpak+"/appstream", icon)}
	}
	name, _, _ := strings.Cut(p.Name, ":")
	a := x.debs[name]
	app := App{Name: a.Name, Origin: strings.Join(x.origins[release{name, p.Version}], " or ")}
	for _, folder := range x.Icons {
		if app.Icon == nil && a.Icon != "" {
			app.Icon = readIcon(folder, path.Join(a.Origin, "64x64", a.Icon))
		}
	}
	return app
}

// refresh needs the lock.
func (x *Index) refresh() {
	var described, offered []lists.File
	for _, folder := range append([]string{x.Lists}, x.MoreLists...) {
		files, _ := lists.Find(folder)
		for _, f := range files {
			if f.Kind == lists.Components && !slices.ContainsFunc(described, func(other lists.File) bool { return other.Name() == f.Name() }) {
				described = append(described, f)
			} else if f.Kind == lists.Packages && folder == x.Lists {
				offered = append(offered, f)
			}
		}
	}
	if files := slices.Concat(described, offered); !slices.Equal(files, x.files) {
		x.files, x.debs = files, readApplications(described)
		x.origins = readOrigins(offered, x.debs)
	}
}
