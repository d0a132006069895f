// Package archive gives a Debian 13 bed real packages from Debian's archive, without a network:
//
//	b := bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}})
//	archive.Use(b)
//
// Each line of lists/*.txt is what one `apt-get install` is given. `make beds` fetches all that apt would add
// to a fresh bed for that line, with recommendations, and all that it would take away.
package archive

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/test/bed"
	"reeve/test/product"
)

// Mount is where Flag puts the repository in a bed.
const Mount = "/srv/archive"

//go:embed lists/*.txt
var lists embed.FS

// Flag is the bed flag that shows, at Mount, a repository of the lists' packages and those of any more lines.
func Flag(t testing.TB, more ...string) string {
	t.Helper()
	product.NeedRoot(t)
	var dir string
	err := withStore(func(s store) (err error) {
		dir, err = s.repository(append(listed(), more...))
		return err
	})
	if err != nil {
		product.Skip(t, "this test needs `make beds`: %v", err)
	}
	return "--bind-ro=" + dir + ":" + Mount
}

// Use adds the repository to the bed's sources, and fetches the lists. An aptrepo may be used before or after.
func Use(b *bed.Bed) {
	b.Write("/etc/apt/sources.list.d/archive.list", "deb [trusted=yes] copy:"+Mount+" trixie main\n")
	b.Must("apt-get", "-qq", "update")
}

func listed() (lines []string) {
	names, _ := fs.Glob(lists, "lists/*.txt")
	for _, name := range names {
		text, _ := lists.ReadFile(name)
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "#")
			if words := strings.Fields(line); len(words) > 0 {
				lines = append(lines, strings.Join(words, " "))
			}
		}
	}
	return lines
}

// A store holds what has been fetched for one root. Nothing in it changes once it is there:
//
//	needs/LINE          the packages for a line, each as NAME=VERSION
//	pool/NAME=VERSION/  a package's archive, its stanza, and its lines of Contents
//	repositories/HASH/  a repository of some of the pool
type store struct{ dir, root string }

func withStore(do func(store) error) error {
	root, err := bed.Debian13.Root()
	if err != nil {
		return err
	}
	_, err = product.Shared("archive-"+filepath.Base(filepath.Dir(root)), func(dir string) error { return do(store{dir, root}) })
	return err
}

// publish makes a folder of the store appear whole, unless it is there.
func (s store) publish(name string, fill func(dir string) error) error {
	final := filepath.Join(s.dir, name)
	if exists(final) {
		return nil
	}
	work, err := os.MkdirTemp(s.dir, "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := errors.Join(fill(work), os.Chmod(work, 0o755), os.MkdirAll(filepath.Dir(final), 0o755)); err != nil {
		return err
	}
	if err := os.Rename(work, final); !errors.Is(err, fs.ErrExist) { // another line may need the same package
		return err
	}
	return nil
}

// repository offers the packages of these lines and no others, so a test sees the same whatever else was fetched.
func (s store) repository(lines []string) (string, error) {
	var packages []string
	for _, line := range lines {
		needs, err := os.ReadFile(filepath.Join(s.dir, "needs", line))
		if err != nil {
			return "", fmt.Errorf("%s has not been fetched", line)
		}
		packages = append(packages, strings.Fields(string(needs))...)
	}
	slices.Sort(packages)
	packages = slices.Compact(packages)
	name := fmt.Sprintf("repositories/%.6x", sha256.Sum256(fmt.Append(nil, packages)))
	return filepath.Join(s.dir, name), s.publish(name, func(dir string) error {
		var stanzas, contents []byte
		for _, p := range packages {
			from := filepath.Join(s.dir, "pool", p)
			stanza, err := os.ReadFile(from + "/stanza")
			files, filesErr := os.ReadFile(from + "/contents")
			deb := filepath.Join(dir, field(string(stanza), "Filename"))
			if err := cmp.Or(err, filesErr, os.MkdirAll(filepath.Dir(deb), 0o755), os.Link(from+"/deb", deb)); err != nil {
				return err
			}
			stanzas, contents = append(stanzas, stanza...), append(contents, files...)
		}
		release := fmt.Appendf(nil, "Origin: Debian\nLabel: Debian\nSuite: stable\nCodename: trixie\nDate: %s\n"+
			"Architectures: %s\nComponents: main\nSHA256:\n", time.Now().UTC().Format(time.RFC1123), runtime.GOARCH)
		index := func(name string, data []byte) error {
			release = fmt.Appendf(release, " %x %d %s\n", sha256.Sum256(data), len(data), name)
			return write(dir+"/dists/trixie/"+name, data)
		}
		if err := errors.Join(index("main/binary-"+runtime.GOARCH+"/Packages", stanzas),
			index("main/Contents-"+runtime.GOARCH, merge(contents))); err != nil {
			return err
		}
		return write(dir+"/dists/trixie/Release", release)
	})
}

// merge sorts lines of "PATH\tOWNER" into a Contents file, which has one line for a path.
func merge(lines []byte) (contents []byte) {
	last := ""
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(lines)))) {
		path, owner, _ := strings.Cut(line, "\t")
		if path == last {
			contents = fmt.Appendf(contents[:len(contents)-1], ",%s", owner)
		} else {
			contents = fmt.Appendf(contents, "%-55s %s", path, owner)
		}
		last = path
	}
	return contents
}

func field(stanza, name string) string {
	_, rest, _ := strings.Cut("\n"+stanza, "\n"+name+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func write(path string, data []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", data, 0o644), os.Rename(path+".new", path))
}
