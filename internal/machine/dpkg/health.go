package dpkg

import (
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Standing is an installed package's state, in dpkg's words.
type Standing struct {
	State string // "installed", "unpacked", "half-configured", …
	Held  bool
	Needs []string // what it depends on, alternatives included
}

// Standings returns every package that is at least partly there.
func (r Reader) Standings() (map[string]Standing, error) {
	db, err := r.database()
	all := map[string]Standing{}
	for id, s := range db.installed {
		if f := strings.Fields(s["status"]); len(f) == 3 {
			all[id] = Standing{f[2], f[0] == "hold", named(s["depends"] + "," + s["pre-depends"])}
		}
	}
	return all, err
}

// Damage returns a package's files that are gone, and those that differ from what it shipped. It leaves out
// configuration, manuals and translations, which people edit and dpkg may be told to skip, and what is diverted.
func (r Reader) Damage(name string) (lost, changed []string, err error) {
	files, _ := filepath.Glob(r.path(info + name + ":*.md5sums"))
	sums, err := os.ReadFile(append(files, r.path(info+name+".md5sums"))[0])
	if err != nil {
		return nil, nil, fmt.Errorf("cannot check the files of %s: %w", name, err)
	}
	wanted := map[string]string{}
	for line := range strings.Lines(string(sums)) {
		sum, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		wanted["/"+path] = sum
	}
	diversions, _ := os.ReadFile(r.path("var/lib/dpkg/diversions"))
	for line := range strings.SplitSeq(string(diversions), "\n") {
		delete(wanted, line)
	}
	optional := strings.Fields("/etc/ /var/ /usr/share/doc /usr/share/man/ /usr/share/info/ /usr/share/locale/ /usr/share/lintian/ /usr/share/help/")
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if slices.ContainsFunc(optional, func(start string) bool { return strings.HasPrefix(path, start) }) {
			continue
		}
		file, openErr := os.Open(r.path(path))
		if os.IsNotExist(openErr) {
			lost = append(lost, path)
		} else if openErr != nil {
			err = fmt.Errorf("cannot check every file of %s: %w", name, openErr)
		} else {
			hash := md5.New()
			io.Copy(hash, file)
			if file.Close(); fmt.Sprintf("%x", hash.Sum(nil)) != wanted[path] {
				changed = append(changed, path)
			}
		}
	}
	return lost, changed, err
}
