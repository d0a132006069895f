package source

import (
	"math"
	"strings"
)

// Sections and parts of names, by the class that they point to.
const (
	librarySections = " libs libdevel oldlibs introspection python perl ruby haskell rust golang javascript java ocaml php gnu-r lisp cli-mono zope "
	libraryParts    = " dev devel headers prof perl java cil "
	supportParts    = " doc docs data common l10n i18n help locale locales langpack examples tests test manual source "
	extraParts      = " plugin plugins addon addons extension extensions theme themes module modules mod driver drivers backend cross gnu gnueabi gnueabihf mingw "
)

func (d *deb) transitional() bool {
	summary := strings.ToLower(d.Summary)
	return strings.Contains(summary, "transitional") || strings.Contains(summary, "dummy package") ||
		strings.Contains(summary, "transition package")
}

// class sorts the package. Without Contents, having no commands proves nothing.
func (d *deb) class(haveContents bool) Class {
	runs := len(d.Commands) > 0
	library := strings.HasPrefix(d.Name, "lib") && !strings.HasPrefix(d.Name, "libre")
	switch {
	case d.transitional() || d.section == "debug" || hasPart(d.Name, " dbg dbgsym "):
		return Obsolete
	case d.section == "doc" && !runs || d.section == "localization" || hasPart(d.Name, supportParts) && !d.desktop:
		return Support
	case hasPart(d.Name, extraParts) || d.section == "fonts" || d.section == "metapackages" || d.section == "tasks":
		return Extra
	case d.desktop:
		return Application
	case hasPart(d.Name, libraryParts):
		return Library
	case runs && (library || strings.HasPrefix(d.Name, "python3-") || strings.HasPrefix(d.Name, "node-") || strings.HasPrefix(d.Name, "ruby-")):
		return Extra
	case runs:
		return Program
	case library || in(d.section, librarySections):
		return Library
	case strings.Contains(d.tags, "role::program") || !haveContents:
		return Program
	}
	return Extra
}

// vote gives the packages that d asks for their share of its esteem. A
// metapackage is somebody's selection, and a short one is a strict one.
func (d *deb) vote(debs map[string]*deb) {
	names := relations(d.depends + "," + d.recommends + "," + d.suggests)
	weight := 1.0
	if d.section == "tasks" || d.section == "metapackages" {
		weight = min(25/math.Sqrt(float64(len(names))), 5)
	}
	for _, name := range names {
		if other := debs[name]; other != nil && other.origin != d.origin {
			// Whole numbers add up to the same in any order.
			other.wanted += math.Round(weight)
		}
	}
}

func (d *deb) popularity() float64 {
	p := 0.1 + 0.45*saturate(d.wanted, 60) + 0.2*saturate(float64(d.languages), 60)
	if in(d.priority, " required important standard ") || d.inTask {
		p += 0.25
	}
	if d.updated {
		p += 0.1
	}
	if d.origin == d.Name {
		p += 0.05
	}
	if d.orphaned {
		p -= 0.1
	}
	return min(p, 1)
}

// tagWords returns the debtags that say what a package is for.
func tagWords(tags string) (values []string) {
	for tag := range strings.SplitSeq(tags, ",") {
		facet, value, _ := strings.Cut(strings.TrimSpace(tag), "::")
		switch {
		case value == "TODO":
		case facet == "game":
			values = append(values, "game "+value)
		case in(facet, " use works-with field mail network protocol security sound web office hardware "):
			values = append(values, value)
		}
	}
	return values
}
