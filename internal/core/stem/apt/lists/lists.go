// Package lists finds and fetches apt's index files, and unpacks none. Its stanzas are also those of dpkg's database.
package lists

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// System is the folder of apt's own lists.
const System = "/var/lib/apt/lists"

// Dir is the folder of reeve's own lists, given a cache folder.
func Dir(cache string) string { return filepath.Join(cache, "apt", "lists") }

// A Kind says what an index file holds.
type Kind int

// The kinds.
const (
	Packages    Kind = iota + 1 // a stanza for each package
	Translation                 // long descriptions in English, where Packages has none
	Contents                    // which package ships which path
	Components                  // AppStream's applications (DEP-11)
)

// A File is one index file.
type File struct {
	Path     string
	Kind     Kind
	Size     int64
	Modified time.Time
	Older    bool // another file is a later copy of the same list
}

// Find returns the index files in dir, ordered by name. A missing folder has none.
func Find(dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the package lists: %w", err)
	}
	var files []File
	for _, entry := range entries {
		kind, path := KindOf(entry.Name()), filepath.Join(dir, entry.Name())
		if kind == 0 {
			continue
		}
		// The list of a file: source is a link, which dangles once its medium is gone.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, File{Path: path, Kind: kind, Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return files, nil
}

// Name is apt's name for the list, which is the same in every folder and
// compression: its address, with underscores for slashes.
func (f File) Name() string { return Uncompressed(filepath.Base(f.Path)) }

func Uncompressed(name string) string {
	switch ext := filepath.Ext(name); ext {
	case ".lz4", ".gz", ".xz", ".zst":
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// SuiteOf returns the start of a list's name that the other lists of its suite share.
func SuiteOf(name string) string {
	if repository, rest, ok := strings.Cut(name, "_dists_"); ok {
		return name[:len(repository)+len("_dists_")+strings.IndexByte(rest, '_')+1]
	}
	return name[:strings.LastIndexByte(name, '_')+1]
}

func KindOf(name string) Kind {
	name = Uncompressed(name[strings.LastIndexByte(name, '_')+1:])
	switch {
	case name == "Packages":
		return Packages
	case name == "Translation-en":
		return Translation
	case strings.HasPrefix(name, "Components-") && strings.HasSuffix(name, ".yml"):
		return Components
	case strings.HasPrefix(name, "Contents-") && !strings.Contains(name, ".") &&
		name != "Contents-source" && !strings.HasPrefix(name, "Contents-udeb-"):
		return Contents
	}
	return 0
}
