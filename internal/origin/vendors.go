package origin

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/catalogue/words"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/source"
	"reeve/internal/origin/known"
)

// vendors goes by the table of well-known software. Debian's list names no packages, so of any other vendor it can
// only offer the package that has the vendor's name.
func (f *Finder) vendors(_ context.Context, name string) []Offer {
	p := known.Named(name)
	if len(p.Names) == 0 && !f.Has(name) && f.Machine() != nil && f.machine.Vendors()[action.SourceName(name)] != nil {
		p = known.Product{Names: []string{name}, Places: []known.Place{{Source: action.SourceName(name), Package: name}}}
	}
	return f.vendorsOf(p)
}

func (f *Finder) vendorsOf(p known.Product) (all []Offer) {
	for _, place := range p.Places {
		if !place.Source.Official() && f.fits(place.Source) && !(f.Has(place.Package) && f.inUse(place.Source)) {
			offer := f.FromVendor(place.Source, place.Package)
			offer.Summary, offer.Needs = p.Names[0], append(f.Lacking(p.Also...), offer.Needs...)
			all = append(all, offer)
		}
	}
	return all
}

// FromVendor is the offer of a package that a vendor is said to have. Who vouches for the key is for the review
// to say: only the keeper knows which list that is from.
func (f *Finder) FromVendor(vendor action.SourceName, pkg string) Offer {
	offer := Offer{
		Source: vendor, Package: pkg, Pinned: true,
		Place: "the vendor's source " + string(vendor) + ", for whose packages only the vendor vouches",
	}
	if !f.inUse(vendor) {
		offer.Needs = []action.SourceName{vendor}
	}
	return offer
}

func (f *Finder) inUse(vendor action.SourceName) bool {
	return f.Machine() != nil && (f.machine.Setting(vendor).State == source.On || len(f.machine.Called(vendor)) > 0)
}

// fits reports whether a vendor can serve the machine. Until Debian's list has been fetched, only the keeper can tell.
func (f *Finder) fits(vendor action.SourceName) bool {
	if f.Machine() == nil {
		return false
	}
	_, err := f.machine.Vendor(vendor)
	return err == nil || len(f.machine.Vendors()) == 0
}

func (f *Finder) searchVendors(_ context.Context, query string) (all []Offer) {
	if !known.Mentions(query) {
		return nil
	}
	folded := words.Fold(query)
	for _, p := range known.All() {
		if p.IsCalled(query) || len(folded) > 3 && slices.ContainsFunc(p.Names, func(name string) bool { return strings.HasPrefix(words.Fold(name), folded) }) {
			all = append(all, f.vendorsOf(p)...)
		}
	}
	return all
}

// Meant returns the name under which the machine has a source that someone has called otherwise, as "chrome" for the file
// google-chrome.list. sure says that they used one of its usual names.
func Meant(m *source.Machine, said action.SourceName, off bool) (name action.SourceName, sure bool) {
	if said.Official() || m.Setting(said).State != source.Left || len(m.Called(said)) > 0 {
		return said, true
	}
	product := known.From(said)
	product.Names = append(product.Names, string(said))
	var near []action.SourceName
	for _, e := range m.Entries {
		own := words.Fold(string(e.Name))
		switch {
		case off && !e.Enabled || !off && !e.Switched || e.Name == "":
		case product.IsCalled(own):
			return e.Name, true
		case off && slices.ContainsFunc(product.Names, func(name string) bool {
			return len(name) > 3 && strings.Contains(own+" "+words.Fold(e.Addresses[0]), words.Fold(name))
		}):
			near = sets.Distinct(near, []action.SourceName{e.Name})
		}
	}
	if len(near) == 1 {
		return near[0], false
	}
	return said, true
}
