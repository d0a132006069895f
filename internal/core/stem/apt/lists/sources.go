package lists

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// A Source is one suite of one repository.
type Source struct {
	Title  string   `json:"title"`  // its address and suite, without a password
	Prefix string   `json:"prefix"` // of the names of its lists
	Lists  []string `json:"lists"`  // the rest of each name that apt would ask for, published or not
}

// sources asks apt what it would fetch. It is empty where apt cannot say.
func (f *fetcher) sources(ctx context.Context) []Source {
	out, err := process.Command{Program: "apt-get", Args: append(f.args(Declined()), "--print-uris", "update")}.Output(ctx)
	if err != nil {
		return nil
	}
	return parseSources(string(out))
}

// parseSources reads lines of the form 'ADDRESS' NAME SIZE.
func parseSources(text string) (sources []Source) {
	var names []string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 3 {
			continue
		}
		name := words[len(words)-2]
		if prefix, ok := strings.CutSuffix(name, "InRelease"); ok {
			sources = append(sources, Source{Title: title(strings.Join(words[:len(words)-2], " ")), Prefix: prefix})
		} else if KindOf(name) != 0 {
			names = append(names, name)
		}
	}
	// One suite may lie inside another, so the longest prefix comes first.
	slices.Sort(names)
	slices.SortFunc(sources, func(a, b Source) int { return strings.Compare(b.Prefix, a.Prefix) })
	for _, name := range names {
		if i := slices.IndexFunc(sources, func(s Source) bool { return strings.HasPrefix(name, s.Prefix) }); i >= 0 {
			sources[i].Lists = append(sources[i].Lists, name[len(sources[i].Prefix):])
		}
	}
	return sources
}

func title(address string) string {
	address = strings.TrimSuffix(strings.Trim(address, "'"), "/InRelease")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		site, _, _ := strings.Cut(rest, "/")
		address = scheme + "://" + rest[strings.LastIndexByte(site, '@')+1:]
	}
	if readable, err := url.PathUnescape(address); err == nil {
		address = readable
	}
	return plain.Clip(strings.Replace(strings.TrimSuffix(address, "/."), "/dists/", " ", 1), 200)
}

// SuiteWide is the name that a component's Contents has where, as on Ubuntu, one serves the whole suite.
func SuiteWide(list string) string {
	if KindOf(list) == Contents {
		return list[strings.LastIndexByte(list, '_')+1:]
	}
	return list
}

// maxRelease bounds a Release file, in bytes. Debian's is under 200 KiB.
const maxRelease = 16 << 20

// ReadReleases returns the text of the Release files in dir, by SuiteOf.
func ReadReleases(dir string) map[string][]byte {
	releases := map[string][]byte{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, "Release") {
			text, _ := durable.Read(filepath.Join(dir, name), maxRelease)
			releases[SuiteOf(name)] = append(releases[SuiteOf(name)], text...)
		}
	}
	return releases
}

const LackingFormat = 1

// Beside a folder of lists, one file has the time of the last Refresh. The
// other is there only if that lacked something, and has the sources of the time.
func TriedFile(dir string) string   { return filepath.Clean(dir) + "-tried" }
func LackingFile(dir string) string { return filepath.Clean(dir) + "-lacking.json" }

func record(dir string, began time.Time, sources []Source, whole bool) (err error) {
	var before []Source
	if whole {
		err = durable.Remove(LackingFile(dir))
	} else if durable.Load(LackingFile(dir), LackingFormat, &before) != nil || !reflect.DeepEqual(before, sources) {
		err = durable.Save(LackingFile(dir), LackingFormat, sources, 0o644)
	}
	if err == nil {
		err = durable.Write(TriedFile(dir), nil, 0o644)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(TriedFile(dir), began, began)
}
