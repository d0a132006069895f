package apps

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/catalogue/source"
	"reeve/internal/core/host/apt/lists"
)

// readApplications returns the application that each package is. One that ships several,
// none of which is called as it is, has no name but its own.
func readApplications(files []lists.File) map[string]source.App {
	shipped := map[string][]source.App{}
	for _, f := range files {
		f.Read(func(r io.Reader) error {
			return source.Apps(r, func(a source.App) { shipped[a.Package] = append(shipped[a.Package], a) })
		})
	}
	chosen := map[string]source.App{}
	for name, all := range shipped {
		if i := slices.IndexFunc(all, namesake); i >= 0 {
			chosen[name] = all[i]
		} else if !slices.ContainsFunc(all, func(a source.App) bool { return a.Name != all[0].Name }) {
			chosen[name] = all[0]
		}
	}
	return chosen
}

func namesake(a source.App) bool {
	id := strings.ToLower(strings.TrimSuffix(a.ID, ".desktop"))
	return strings.HasSuffix("."+id, "."+a.Package) || strings.ToLower(strings.ReplaceAll(a.Name, " ", "-")) == a.Package
}

// readOrigins returns the sources of each version of the applications. AppStream's own word
// for an origin says only where a description was made, and any source may claim it.
func readOrigins(files []lists.File, debs map[string]source.App) map[release][]string {
	origins := map[release][]string{}
	if len(debs) == 0 {
		return origins
	}
	for _, f := range files {
		f.Read(func(r io.Reader) error {
			return lists.Stanzas(r, func(s lists.Stanza) {
				name, _, _ := bytes.Cut(bytes.TrimPrefix(s, []byte("Package: ")), []byte("\n"))
				if _, wanted := debs[string(name)]; !wanted {
					return
				}
				for field, value := range s.Fields() {
					if string(field) == "Version" {
						key := release{string(name), string(value)}
						origins[key] = sets.Distinct(origins[key], []string{sourceOf(f.Name())})
					}
				}
			})
		})
	}
	return origins
}

// sourceOf reads a source from the name of its list: "deb.debian.org/debian trixie/main".
func sourceOf(list string) string {
	address := strings.ReplaceAll(strings.TrimSuffix(list, "_Packages"), "_", "/")
	address, _, _ = strings.Cut(strings.TrimSuffix(address, "/."), "/binary-")
	return strings.ReplaceAll(strings.Replace(address, "/dists/", " ", 1), "%5f", "_")
}
