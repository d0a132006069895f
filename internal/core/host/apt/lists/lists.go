// Package lists finds, fetches and reads apt's index files.
package lists

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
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
		kind, path := kindOf(entry.Name()), filepath.Join(dir, entry.Name())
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
func (f File) Name() string { return uncompressed(filepath.Base(f.Path)) }

func uncompressed(name string) string {
	switch ext := filepath.Ext(name); ext {
	case ".lz4", ".gz", ".xz", ".zst":
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// suiteOf returns the start of a list's name that the other lists of its suite share.
func suiteOf(name string) string {
	if repository, rest, ok := strings.Cut(name, "_dists_"); ok {
		return name[:len(repository)+len("_dists_")+strings.IndexByte(rest, '_')+1]
	}
	return name[:strings.LastIndexByte(name, '_')+1]
}

func kindOf(name string) Kind {
	name = uncompressed(name[strings.LastIndexByte(name, '_')+1:])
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

// Read calls read with the file's text, decompressed. Its errors name the file.
func (f File) Read(read func(io.Reader) error) error {
	if err := f.read(read); err != nil {
		return fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	return nil
}

func (f File) read(read func(io.Reader) error) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	var text io.Reader = file
	switch filepath.Ext(f.Path) {
	case ".lz4":
		text = lz4.NewReader(file)
	case ".gz":
		text, err = gzip.NewReader(file)
	case ".xz":
		text, err = xz.NewReader(file)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(file); err == nil {
			defer decoder.Close()
			text = decoder
		}
	}
	if err != nil {
		return err
	}
	return read(text)
}
