package apt

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/plain"
)

// Covering returns a test of whether a file in an archive would, or might,
// overwrite one that is not from the installed version. /etc does not count,
// since it is measured whole.
func Covering(installed *Package) func(name string, mode os.FileMode) bool {
	own := set{}
	if installed != nil {
		for _, name := range installed.Files() {
			own[name] = true
		}
	}
	return func(name string, mode os.FileMode) bool {
		if mode.IsDir() || own[name] || strings.HasPrefix(name, "/etc/") {
			return false
		}
		info, err := os.Lstat(name)
		return err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission)
	}
}

// Configuration returns the package's configuration files, dpkg's and ucf's,
// each with the MD5 of the content that it shipped.
func (p *Package) Configuration() map[string]string {
	files := map[string]string{}
	for line := range strings.Lines(p.Conffiles) { // PATH HASH [obsolete] [remove-on-upgrade]
		line = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(line), " remove-on-upgrade"), " obsolete")
		if space := strings.LastIndex(line, " "); space > 0 {
			files[line[:space]] = line[space+1:]
		}
	}
	registry, _ := os.ReadFile("/var/lib/ucf/registry")
	for line := range strings.Lines(string(registry)) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == p.Name {
			hashes, _ := os.ReadFile("/var/lib/ucf/hashfile")
			before, _, found := strings.Cut(string(hashes), "  "+words[1]+"\n")
			files[words[1]] = plain.Either(found, before[strings.LastIndex(before, "\n")+1:], "")
		}
	}
	return files
}

// ObsoleteConffiles returns the configuration files that another version of the package has left behind.
func (p *Package) ObsoleteConffiles() (paths []string) {
	for line := range strings.Lines(p.Conffiles) {
		if words := strings.Fields(line); len(words) > 2 && words[2] == "obsolete" {
			paths = append(paths, words[0])
		}
	}
	return paths
}

// MissingConffiles returns the configuration files of dpkg's that the package ships, and that are gone.
func (p *Package) MissingConffiles() (paths []string) {
	for line := range strings.Lines(p.Conffiles) {
		if words := strings.Fields(line); len(words) == 2 {
			if _, err := os.Lstat(words[0]); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, words[0])
			}
		}
	}
	return paths
}

// edited returns the package's other files that are no longer as it shipped them.
func (p *Package) edited() (paths []string) {
	sums, _ := os.ReadFile(p.Info("md5sums"))
	unpacked := LookAt(p.Info("md5sums"))
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		path := filepath.Join("/", name)
		if it := LookAt(path); it != nil && unpacked != nil && !it.folder() && it.changed.After(unpacked.changed) && md5Of(path) != sum {
			paths = append(paths, path)
		}
	}
	return paths
}

// md5Of is empty for what is not a plain file that can be read.
func md5Of(path string) string {
	f, _, err := openPlain(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := md5.New()
	io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// realPaths returns a function that resolves the links among the folders of a path, such as /lib.
func realPaths() func(path string) string {
	folders := map[string]string{}
	return func(path string) string {
		dir, name := filepath.Split(path)
		if _, known := folders[dir]; !known {
			resolved, err := filepath.EvalSymlinks(dir)
			folders[dir] = plain.Either(err == nil, resolved, dir)
		}
		return filepath.Join(folders[dir], name)
	}
}

// SomePaths lists files for the history, which every account can read, so it names none inside a closed folder.
func SomePaths(paths []string) string {
	var names []string
	for _, name := range paths {
		for dir := filepath.Dir(name); len(dir) > 1; dir = filepath.Dir(dir) {
			if it := LookAt(dir); it != nil && it.Mode&0o004 == 0 {
				name = "something in " + dir
			}
		}
		names = append(names, name)
	}
	return plain.Line(some(slices.Compact(names)))
}
