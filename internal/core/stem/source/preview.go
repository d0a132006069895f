package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
)

func previewDir(cache string) string { return filepath.Join(cache, "apt", "preview") }

// PreviewOptions point apt at the last preview in a cache.
func PreviewOptions(cache string) []string {
	dir := previewDir(cache)
	architectures, _ := os.ReadFile(dir + "/architectures")
	return apt.Options(
		"Dir::Etc::sourcelist="+dir+"/etc/sources.list", "Dir::Etc::sourceparts="+dir+"/etc/sources.list.d",
		"Dir::Etc::preferencesparts="+dir+"/etc/preferences.d", "Dir::State::lists="+dir+"/lists",
		"Dir::Cache::pkgcache="+dir+"/pkgcache.bin", "Dir::Cache::srcpkgcache=", "APT::Architectures="+string(architectures),
	)
}

// Unreached says, for each source whose lists could not be fetched, why.
type Unreached map[ident.SourceName]string

// Tried is what came of a preview.
type Tried struct {
	Unreached Unreached `json:"unreached,omitempty"`
	// Rejected are the new sources that apt would not take, or that no pin could hold.
	Rejected map[ident.SourceName]*fault.Error `json:"rejected,omitempty"`
}

// Try makes a copy of apt's sources and lists in a cache, gives that the settings, and fetches its lists. Packages can then
// be planned from sources that the machine does not have yet.
func Try(ctx context.Context, cache string, all Settings, report operation.Report) (*Tried, error) {
	dir := previewDir(cache)
	now, _ := Read(cache) // what it cannot read, apt would pass over too
	m := &Machine{Root: now.Root, Etc: dir + "/etc", Lists: dir + "/lists", Cache: cache}
	architectures := append([]string{Native()}, Foreign()...)
	if s, named := all[ident.I386]; named && s.State != Off {
		architectures = sets.Distinct(architectures, []string{"i386"})
	}
	everything := func(string) bool { return true }
	err := cmp.Or(os.RemoveAll(dir),
		copyFiles(Etc, m.Etc, func(name string) bool { return name == "sources.list" }),
		copyFiles(Etc+"/sources.list.d", m.Etc+"/sources.list.d", everything),
		copyFiles(Etc+"/preferences.d", m.Etc+"/preferences.d", everything),
		copyFiles(now.Lists, m.Lists, func(name string) bool {
			return lists.KindOf(name) == lists.Packages || strings.Contains(name, "Release")
		}),
		put(dir+"/architectures", strings.Join(architectures, ","), 0o644), m.Reread())
	if err == nil {
		err = m.write(all)
	}
	if err != nil {
		return nil, err
	}
	complaints, err := lists.FetchPackages(ctx, m.Lists, report, PreviewOptions(cache)...)
	if err != nil {
		return nil, err
	}
	unreached, rejected := m.unreached(all, complaints), map[ident.SourceName]*fault.Error{}
	for _, name := range sets.Keys(unreached) {
		// A server that is out of reach may be back. One without the suite, or with another signature, would break each update.
		if all[name].State == On && !strings.HasPrefix(unreached[name], "Failed to fetch") {
			rejected[name] = fault.Failed("apt rejects it: %s", unreached[name]).
				Then("The source has no such release, or its signature is not from the key that is known for it.")
		}
	}
	for _, v := range m.vendors() {
		_, caught := m.selector(v)
		for _, other := range caught { // whichever of the two is being turned on
			for _, pair := range [][2]Entry{{v, other}, {other, v}} {
				if name := pair[0].Name; all[name].State == On && rejected[name] == nil {
					rejected[name] = fault.Failed("no pin can tell it from %s, which is on the same server", pair[1].Where()).
						Then("%s", strings.TrimSpace(unreached[name]+" If you can do without that one, run `reeve disable source "+string(pair[1].Name)+"` first."))
				}
			}
		}
	}
	return &Tried{unreached, rejected}, m.pin(ctx, append(apt.Sourced(cache), PreviewOptions(cache)...))
}

// unreached sorts apt's complaints by the source that each is about.
func (m *Machine) unreached(all Settings, complaints []string) Unreached {
	found := Unreached{}
	for name, s := range all {
		entries := m.where(func(e Entry) bool { return e.Enabled && e.Name == name })
		if name == ident.I386 {
			entries = slices.DeleteFunc(m.Official(), func(e Entry) bool { return !m.isBase(e) })
		} else if name.Official() && s.State == On {
			entries = m.Lacking(string(name))
		}
		for _, complaint := range complaints {
			about := func(e Entry) bool {
				return slices.ContainsFunc(e.Suites, func(suite string) bool {
					address := strings.TrimSuffix(Anonymous(e.Addresses[0]), "/")
					return strings.Contains(complaint, Folder(address, suite)) || strings.Contains(complaint, address+" "+suite+" ")
				})
			}
			if found[name] == "" && (slices.ContainsFunc(entries, about) || strings.HasPrefix(complaint, "Could not get lock")) {
				found[name] = strings.TrimRight(complaint, ". ")
			}
		}
	}
	return found
}

// copyFiles copies some of a folder's files with their modes, and with their times, by which apt knows what is current.
func copyFiles(from, to string, wanted func(name string) bool) error {
	entries, _ := os.ReadDir(from)
	err := durable.Mkdir(to, 0o755)
	for _, entry := range entries {
		path := filepath.Join(from, entry.Name())
		info, statErr := os.Stat(path)
		// The list of a file: source is a link, which its owner can lead anywhere. apt makes it again.
		linked := entry.Type() == os.ModeSymlink && !strings.HasPrefix(from, Etc)
		if statErr != nil || !info.Mode().IsRegular() || linked || !wanted(entry.Name()) {
			continue
		}
		if copyErr := copyFile(path, filepath.Join(to, entry.Name()), info); !errors.Is(copyErr, os.ErrPermission) {
			err = errors.Join(err, copyErr)
		}
	}
	return err
}

func copyFile(from, to string, info os.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Supplied returns the packages that each vendor may supply: for the machine as it is or for the last preview in a cache.
func Supplied(cache string, previewed bool) map[ident.SourceName][]string {
	m := &Machine{Etc: Etc}
	if previewed {
		m.Etc = previewDir(cache) + "/etc"
	}
	m.Reread() // reeve's own files can be read by all
	return m.supplies()
}
