// Package aptrepo builds small Debian packages, and a repository of them that
// a bed's apt can use:
//
//	repo := aptrepo.New(t, aptrepo.Package{Name: "hello", Depends: "libhello"}, aptrepo.Package{Name: "libhello"})
//	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
//	repo.Use(b)
package aptrepo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/test/bed"
)

// Mount is where Flag puts the repository in a bed.
const Mount = "/srv/aptrepo"

// The repository's suites.
const (
	Stable   = "stable"
	Security = "stable-security"
)

// A Repo is an unsigned repository with the components main and non-free,
// with Contents, for this machine's architecture and for i386.
type Repo struct {
	Dir string // on the host

	t     testing.TB
	stamp time.Time
}

// New makes a repository that offers the packages.
func New(t testing.TB, packages ...Package) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t, stamp: time.Now().Add(-time.Hour)}
	if err := os.Chmod(r.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Publish(packages...)
	return r
}

// Flag is the bed flag that shows the repository at Mount.
func (r *Repo) Flag() string { return "--bind-ro=" + r.Dir + ":" + Mount }

// Sources is a sources.list for the repository at uri, such as "file:" + Mount.
func Sources(uri string) string {
	return fmt.Sprintf("deb [trusted=yes] %[1]s %[2]s main non-free\ndeb [trusted=yes] %[1]s %[3]s main non-free\n", uri, Stable, Security)
}

// Use makes the repository the bed's source, and fetches its lists. They are
// copied, so they go stale at the next Publish as those of a real mirror would.
func (r *Repo) Use(b *bed.Bed) {
	b.Write("/etc/apt/sources.list", Sources("copy:"+Mount))
	b.Must("apt-get", "-qq", "update")
}

// Publish replaces all that the repository offers.
func (r *Repo) Publish(packages ...Package) {
	r.t.Helper()
	if err := os.RemoveAll(filepath.Join(r.Dir, "pool")); err != nil {
		r.t.Fatal(err)
	}
	r.stamp = r.stamp.Add(2 * time.Second) // apt ignores a Release that is no newer than the last
	for _, suite := range []string{Stable, Security} {
		indexes := map[string]string{}
		for _, component := range []string{"main", "non-free"} {
			for _, arch := range []string{runtime.GOARCH, "i386"} {
				var list, contents strings.Builder
				for _, p := range packages {
					if p = p.filled(); p.Suite == suite && p.Component == component && (p.Arch == arch || p.Arch == "all") {
						r.add(p, &list, &contents)
					}
				}
				indexes[component+"/binary-"+arch+"/Packages"] = list.String()
				indexes[component+"/Contents-"+arch] = contents.String()
			}
		}
		release := fmt.Sprintf("Origin: Test\nLabel: Test\nSuite: %[1]s\nCodename: %[1]s\nDate: %s\nArchitectures: %s i386\nComponents: main non-free\nSHA256:\n",
			suite, r.stamp.UTC().Format(time.RFC1123), runtime.GOARCH)
		for _, name := range slices.Sorted(maps.Keys(indexes)) {
			release += fmt.Sprintf(" %x %d %s\n", sha256.Sum256([]byte(indexes[name])), len(indexes[name]), name)
			r.write("dists/"+suite+"/"+name, []byte(indexes[name]))
		}
		r.write("dists/"+suite+"/Release", []byte(release))
	}
}

func (r *Repo) add(p Package, list, contents *strings.Builder) {
	deb := p.Deb()
	name := fmt.Sprintf("pool/%s/%s_%s_%s.deb", p.Component, p.Name, strings.ReplaceAll(p.Version, ":", "."), p.Arch)
	r.write(name, deb)
	fmt.Fprintf(list, "%sFilename: %s\nSize: %d\nSHA256: %x\n\n", p.control(), name, len(deb), sha256.Sum256(deb))
	for _, path := range slices.Sorted(maps.Keys(p.Files)) {
		fmt.Fprintf(contents, "%s   %s/%s\n", path[1:], p.section(), p.Name)
	}
}

func (r *Repo) write(name string, data []byte) {
	path := filepath.Join(r.Dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644), os.Chtimes(path, r.stamp, r.stamp)); err != nil {
		r.t.Fatal(err)
	}
}
