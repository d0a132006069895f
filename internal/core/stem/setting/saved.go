package setting

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/core/ident"
)

const (
	savedFolder = layout.State + "/settings"
	savedFormat = 1
	maxSaved    = 200      // older writes are undone by their value alone
	maxFile     = 32 << 20 // a hosts file can be a long block list
)

// saved is how a setting stood before a write.
type saved struct {
	Files map[string]file `json:"files"`
	Kept  string          `json:"kept,omitempty"`
	// After has the sum of each file as the write left it. A write that did not end has none.
	After map[string]string `json:"after,omitempty"`
}

// A file is a link, a regular file, or the zero value for none.
type file struct {
	Link string      `json:"link,omitempty"`
	Data []byte      `json:"data,omitempty"`
	Mode fs.FileMode `json:"mode,omitzero"`
}

func savedPath(name ident.SystemSetting, key string) string {
	return filepath.Join(savedFolder, key+"-"+string(name)+".json")
}

// load returns nil where nothing is saved under that key.
func load(name ident.SystemSetting, key string) (*saved, error) {
	var s saved
	err := durable.Load(savedPath(name, key), savedFormat, &s)
	if key == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &s, err
}

// begin saves how a setting stands, unless this is a repeat.
func begin(name ident.SystemSetting, key string, row Row) (err error) {
	if key == "" || durable.Exists(savedPath(name, key)) {
		return nil
	}
	s := saved{Files: map[string]file{}}
	for _, path := range row.files {
		if s.Files[path], err = readFile(path); err != nil {
			return err
		}
	}
	if row.keep != nil {
		s.Kept = row.keep()
	}
	if err := durable.Mkdir(savedFolder, 0o700); err != nil {
		return err
	}
	all, _ := filepath.Glob(savedFolder + "/*.json")
	slices.SortFunc(all, func(a, b string) int { return durable.Modified(b).Compare(durable.Modified(a)) })
	for _, old := range all[min(len(all), maxSaved-1):] {
		os.Remove(old)
	}
	return durable.Save(savedPath(name, key), savedFormat, s, 0o600)
}

// finish notes how a write has left the files.
func finish(name ident.SystemSetting, key string, row Row) error {
	s, err := load(name, key)
	if s == nil || err != nil {
		return err
	}
	s.After = map[string]string{}
	for _, path := range row.files {
		s.After[path] = sumOf(path)
	}
	return durable.Save(savedPath(name, key), savedFormat, s, 0o600)
}

// follow moves After on through later writes, for each file that nobody else has changed between them.
func (s *saved) follow(name ident.SystemSetting, keys []string) error {
	for _, key := range keys {
		next, err := load(name, key)
		if next == nil || err != nil {
			return err
		}
		for path, sum := range s.After {
			if next.Files[path].sum() == sum {
				s.After[path] = next.After[path]
			}
		}
	}
	return nil
}

// untouched lists the saved files that nobody has changed since the write.
func (s *saved) untouched(row Row) (paths []string) {
	if s == nil {
		return nil
	}
	for _, path := range row.files {
		if _, had := s.Files[path]; had && (len(s.After) == 0 || s.After[path] == sumOf(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *saved) putBack(paths []string) (err error) {
	for _, path := range paths {
		if f := s.Files[path]; f.sum() != sumOf(path) {
			err = errors.Join(err, f.put(path))
		}
	}
	return err
}

func readFile(path string) (f file, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		f.Link, err = os.Readlink(path)
	default:
		f.Mode = info.Mode().Perm()
		f.Data, err = durable.Read(path, maxFile)
	}
	return f, err
}

func (f file) sum() string {
	return fmt.Sprintf("%q %o %x", f.Link, f.Mode, sha256.Sum256(f.Data))
}

func sumOf(path string) string {
	f, _ := readFile(path)
	return f.sum()
}

func (f file) put(path string) error {
	switch {
	case f.Link != "":
		return link(f.Link, path)
	case f.Mode == 0 && len(f.Data) == 0:
		return durable.Remove(path)
	}
	return replace(path, f.Data, f.Mode)
}
