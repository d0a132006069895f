package catalogue

import (
	"bytes"
	"path"
	"strings"

	"reeve/internal/catalogue/wanted"
)

// blind reports whether the index may lack the files of whole sources.
func (x index) blind() bool {
	return x.files == nil || bytes.Contains(append([]byte("\n"), x.Get(keyGaps)...), []byte("\n"+LacksFiles+" "))
}

// byConvention returns the packages that are named as Debian would name the one that
// has a thing. It is a last resort, for where no list says who ships what.
func (x index) byConvention(thing wanted.Thing) (ids []id) {
	if !x.blind() {
		return nil
	}
	name := strings.ToLower(strings.ReplaceAll(thing.Name, "_", "-"))
	development := func(stem string) []string {
		stem = strings.TrimPrefix(stem, "lib")
		if ownless(stem + ".h") {
			return nil
		}
		names := []string{"lib" + stem + "-dev", stem + "-dev"}
		for _, version := range []string{"0", "1", "1g", "2", "3", "-0"} {
			names = append(names, "lib"+stem+version+"-dev", stem+version+"-dev")
		}
		return names
	}
	var names []string
	stem, version, shared := strings.Cut(name, ".so.")
	switch extension := path.Ext(name); {
	case ownless(name):
	case thing.Kind == wanted.Command:
		return x.named(name)
	case thing.Kind == wanted.Python:
		if a, _ := x.alias(x.naming("python3 " + name).folded); a.trust != withdrawn && !ownless(name+".py") {
			return a.ids
		}
	case string(x.Get(keyHost)) != Apt:
	case thing.Kind == wanted.Perl, extension == ".pm":
		names = []string{"lib" + strings.NewReplacer("::", "-", "/", "-").Replace(strings.TrimSuffix(name, ".pm")) + "-perl"}
	case thing.Kind == wanted.Library, thing.Kind == wanted.PkgConfig, thing.Kind == wanted.Dependency:
		names = development(name)
	case shared:
		version, _, _ = strings.Cut(version, ".")
		names = []string{stem + version, stem + "-" + version, stem + version + "t64", stem + "-" + version + "t64"}
	case extension == ".h", extension == ".hpp", extension == ".so", extension == ".a", extension == ".pc":
		top, _, _ := strings.Cut(strings.TrimSuffix(name, extension), "/")
		names = development(top)
	}
	for _, name := range names {
		ids = append(ids, x.named(name)...)
	}
	return ids
}
