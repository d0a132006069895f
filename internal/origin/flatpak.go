package origin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reeve/internal/catalogue/flatpak"
	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/flatpak"
	"reeve/internal/origin/known"
)

// anyRemote is what an install names, for whichever of Flatpak's sources has the application.
const anyRemote action.SourceName = "flatpak"

// IsFlatpaks reports whether a name is that of one of Flatpak's sources.
func IsFlatpaks(name action.SourceName) bool {
	if name == action.Flathub || name == anyRemote {
		return true
	}
	in, err := stem.Read(stem.System)
	return name != "" && err == nil && in.State(string(name)) != stem.Absent
}

func fromFlatpak(o flatpak.Offer) Offer {
	offer := Offer{
		Source: action.SourceName(o.Remote), Package: o.ID, Version: o.Version, Summary: cmp.Or(o.Summary, o.Name), Adds: o.Adds, Chosen: true, Flatpak: true,
		Place: "the Flatpak source " + o.Remote + ", whose key vouches for it",
	}
	if offer.Source.Check() != nil {
		offer.Source = anyRemote
	}
	return offer
}

func (f *Finder) applications(name string) []Offer {
	found := f.flatpak.Named(name)
	if product := known.Named(name); len(found) == 0 && len(product.Names) > 0 {
		found = f.flatpak.Named(product.Names[0])
	}
	if len(found) == 0 {
		return nil
	}
	offer := fromFlatpak(found[0])
	if len(found) > 1 { // the keeper then names them all, and asks for one
		offer.Package = strings.ReplaceAll(name, " ", "-")
	}
	return []Offer{offer}
}

// flatpaks are those of the sources that are on.
func (f *Finder) flatpaks(_ context.Context, name string) []Offer {
	return slices.DeleteFunc(f.applications(name), func(o Offer) bool { return o.Adds })
}

// flathub has what Flathub is known for, while it is off. That is no news to someone whose own sources have the thing.
func (f *Finder) flathub(_ context.Context, name string) []Offer {
	return slices.DeleteFunc(f.applications(name), func(o Offer) bool { return !o.Adds || f.Has(name) })
}

func (f *Finder) searchFlatpaks(_ context.Context, query string) (all []Offer) {
	for _, o := range f.flatpak.Search(query, maxFound) {
		if !o.Adds {
			all = append(all, fromFlatpak(o))
		}
	}
	return all
}
