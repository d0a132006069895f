package catalogue

import (
	"path"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/wanted"
)

// Supply returns the usual package for something that an error says is missing.
// It is never exact, and takes no file from where the tool would not look. Where
// no list says who ships what, it goes by the packages' names, and How is ByAlias.
func (c *Catalogue) Supply(thing wanted.Thing) Match {
	return ask(c, func(x index) Match {
		if ids := x.supply(thing); len(ids) > 0 {
			return x.guess(ids)
		} else if ids = x.byConvention(thing); len(ids) > 0 {
			match := x.guess(ids)
			match.How = ByAlias
			return match
		}
		return Match{Note: x.whyNot(thing)}
	})
}

func (x index) guess(ids []id) Match {
	ids = distinct(ids)
	return Match{Entry: x.entry(ids[0]), Found: true, How: ByFile, Others: x.entries(ids[1:], maxOthers)}
}

// maxRivals is how many packages may have a header in folders of their own before its name counts as nobody's.
const maxRivals = 5

func (x index) supply(thing wanted.Thing) []id {
	name := thing.Name
	switch thing.Kind {
	case wanted.Command:
		usual := x.usual(path.Base(name))
		return slices.Concat(x.providers(path.Base(name)), usual)
	case wanted.Header:
		ids := x.first(4, name)
		if _, listed := usualRow(name); !listed && !strings.Contains(name, "/") && len(ids) > maxRivals {
			return x.first(0, name)
		}
		return ids
	case wanted.Library:
		return x.first(1, "lib"+name+".so", "lib"+name+".a")
	case wanted.PkgConfig:
		return x.first(1, name+".pc")
	case wanted.Dependency:
		return x.dependency(name)
	case wanted.Python:
		if top, _, _ := strings.Cut(name, "."); ownless(top + ".py") {
			return nil
		}
		return x.pythonModule(name)
	case wanted.Perl:
		return x.first(0, perlFile(name))
	case wanted.Typelib:
		for _, file := range slices.Backward(x.fileNames(name + "-")) { // the latest version
			if strings.HasSuffix(file, ".typelib") {
				return x.first(0, file)
			}
		}
		return x.first(0, name+".typelib")
	case wanted.Firmware:
		return x.first(0, name)
	}
	if path.IsAbs(name) {
		return x.byFile(name)
	}
	return x.first(2, name)
}

// first returns the packages for the first of the files that the table of usual
// ones knows, or that any package has within that distance of where tools look.
func (x index) first(within int, tails ...string) []id {
	for _, tail := range tails {
		if ownless(tail) {
			return nil
		}
		usual := x.usual(tail)
		if ids := distinct(append(usual, ownerIDs(x.owners(tail), within)...)); len(ids) > 0 {
			return ids
		}
	}
	return nil
}

// ownless reports whether the table says that no package is to be offered for a file.
func ownless(name string) bool {
	packages, listed := usualRow(name)
	return listed && len(packages) == 0
}

// dependency tries each way in which CMake, Meson and configure scripts look for a name.
func (x index) dependency(name string) []id {
	lower := strings.ToLower(name)
	bare := strings.TrimPrefix(lower, "lib")
	if ids := x.first(0, lower+".dep", name+".pc", name+"Config.cmake", lower+"-config.cmake"); len(ids) > 0 || ownless(lower+".dep") {
		return ids
	}
	if ids := x.first(1, "lib"+bare+".pc", bare+".pc", name+"Config.cmake", lower+"-config.cmake", "lib"+bare+".so"); len(ids) > 0 {
		return ids
	}
	return slices.Concat(x.providers(lower), x.first(0, bare+".h"), x.named("lib"+bare+"-dev"))
}

func (x index) fileNames(start string) []string {
	if x.files == nil {
		return nil
	}
	return files.Names(x.files, start)
}

// whyNot says what is known of a thing that no package has.
func (x index) whyNot(thing wanted.Thing) string {
	if x.files == nil && thing.Kind != wanted.Command && string(x.Get(keyHost)) == NixOS {
		return "nixpkgs does not say which package has which file."
	}
	library, _, versioned := strings.Cut(thing.Name, ".so.")
	if !versioned || x.blind() {
		return ""
	}
	others := slices.DeleteFunc(x.fileNames(library+".so."), func(name string) bool {
		return len(name) < len(library) || strings.Count(name[len(library):], ".") > 2
	})
	for i, name := range others {
		others[i] = library + name[len(library):]
	}
	if len(others) == 0 {
		return ""
	}
	return "The sources have " + plain.Line(plain.Some(others, 3)) + " and not " + thing.Name + ": the program was built for another release."
}
