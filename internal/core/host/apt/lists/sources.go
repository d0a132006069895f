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

	"golang.org/x/sys/unix"

	"reeve/internal/core/durable"
	"reeve/internal/core/plain"
	"reeve/internal/core/process"
)

// A source is one suite of one repository.
type source struct {
	Title  string   `json:"title"`  // its address and suite, without a password
	Prefix string   `json:"prefix"` // of the names of its lists
	Lists  []string `json:"lists"`  // the rest of each name that apt would ask for, published or not
}

// sources asks apt what it would fetch. It is empty where apt cannot say.
func (f *fetcher) sources(ctx context.Context) []source {
	out, err := process.Command{Program: "apt-get", Args: append(slices.Clone(f.options), "--print-uris", "update")}.Output(ctx)
	if err != nil {
		return nil
	}
	return parseSources(string(out))
}

// parseSources reads lines of the form 'ADDRESS' NAME SIZE.
func parseSources(text string) (sources []source) {
	var names []string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 3 {
			continue
		}
		name := words[len(words)-2]
		if prefix, ok := strings.CutSuffix(name, "InRelease"); ok {
			sources = append(sources, source{Title: title(strings.Join(words[:len(words)-2], " ")), Prefix: prefix})
		} else if kindOf(name) != 0 {
			names = append(names, name)
		}
	}
	// One suite may lie inside another, so the longest prefix comes first.
	slices.Sort(names)
	slices.SortFunc(sources, func(a, b source) int { return strings.Compare(b.Prefix, a.Prefix) })
	for _, name := range names {
		if i := slices.IndexFunc(sources, func(s source) bool { return strings.HasPrefix(name, s.Prefix) }); i >= 0 {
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

// suiteWide is the name that a component's Contents has where, as on Ubuntu, one serves the whole suite.
func suiteWide(list string) string {
	if kindOf(list) == Contents {
		return list[strings.LastIndexByte(list, '_')+1:]
	}
	return list
}

// maxRelease bounds a Release file, in bytes. Debian's is under 200 KiB.
const maxRelease = 16 << 20

// readReleases returns the text of the Release files in dir, by suiteOf.
func readReleases(dir string) map[string][]byte {
	releases := map[string][]byte{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, "Release") {
			text, _ := durable.Read(filepath.Join(dir, name), maxRelease)
			releases[suiteOf(name)] = append(releases[suiteOf(name)], text...)
		}
	}
	return releases
}

// published returns the lists that a Release offers and that apt would take, named as in source.Lists.
func published(release []byte) map[string]bool {
	lists, empty := map[string]bool{}, map[string]bool{}
	var forAll bool // whether the architecture "all" has lists of its own
	var except string
	for line := range strings.Lines(string(release)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "Architectures:":
			forAll = slices.Contains(words, "all")
		case words[0] == "No-Support-for-Architecture-all:":
			except = words[1]
		case line[0] == ' ' && len(words) == 3: // HASH SIZE PATH
			name := uncompressed(strings.NewReplacer("_", "%5f", "/", "_").Replace(words[2]))
			lists[name], empty[name] = true, empty[name] || words[1] == "0"
		}
	}
	for name := range lists {
		if empty[name] || strings.Contains(name, "-all") && (!forAll || except != "" && strings.HasSuffix(name, except)) {
			delete(lists, name)
		}
	}
	return lists
}

const lackingFormat = 1

// Beside a folder of lists, one file has the time of the last Refresh. The
// other is there only if that lacked something, and has the sources of the time.
func triedFile(dir string) string   { return filepath.Clean(dir) + "-tried" }
func lackingFile(dir string) string { return filepath.Clean(dir) + "-lacking.json" }

func record(dir string, began time.Time, sources []source, whole bool) (err error) {
	var before []source
	if whole {
		err = durable.Remove(lackingFile(dir))
	} else if durable.Load(lackingFile(dir), lackingFormat, &before) != nil || !reflect.DeepEqual(before, sources) {
		err = durable.Save(lackingFile(dir), lackingFormat, sources, 0o644)
	}
	if err == nil {
		err = durable.Write(triedFile(dir), nil, 0o644)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(triedFile(dir), began, began)
}

// Tried is when the last Refresh of dir that ran to its end began, or the zero time.
func Tried(dir string) time.Time { return durable.Modified(triedFile(dir)) }

// SourcesChanged is when a source was last added, edited or taken away. It goes
// by the inode's time, since a package's files keep the date of their making.
func SourcesChanged() (last time.Time) {
	const list = "/etc/apt/sources.list"
	paths := []string{list, list + ".d"}
	entries, _ := os.ReadDir(list + ".d")
	for _, entry := range entries {
		paths = append(paths, list+".d/"+entry.Name())
	}
	for _, path := range paths {
		var info unix.Stat_t
		if unix.Stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(last) {
			last = time.Unix(info.Ctim.Unix())
		}
	}
	return last
}
