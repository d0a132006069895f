// Package durable reads and writes files so that a crash leaves the old
// content or the new, and never a part.
package durable

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/misfit"
)

// Write replaces the file at path. The mode is exact, whatever the umask.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Stream(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is Write for content that fill produces. If fill fails, path is
// untouched, and no other account has been able to read what it wrote.
func Stream(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, ".reeve-*.tmp")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	if err = fill(f); err == nil {
		err = errors.Join(f.Chmod(mode), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return SyncDir(dir)
}

// cause drops the temporary file's name, which means nothing to a reader.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Remove deletes the file at path for good. A missing file is no error.
func Remove(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in dir survive a power cut.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Mkdir makes dir and its missing parents with exactly that mode, whatever
// the umask. Folders that exist are left as they are.
func Mkdir(dir string, mode fs.FileMode) error {
	err := os.Mkdir(dir, mode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = Mkdir(filepath.Dir(dir), mode); err == nil {
			err = os.Mkdir(dir, mode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

// ReadAll reads r to its end, and fails if it holds more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", limit)
	}
	return data, err
}

// Read reads the file at path, and fails if it holds more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f, limit)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, cause(err))
	}
	return data, nil
}

type document[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Save writes value as JSON, under a format version.
func Save(path string, format int, value any, mode fs.FileMode) error {
	data, err := json.Marshal(document[any]{format, value}, json.Deterministic(true), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'), mode)
}

// Readable fails, with a clause, unless a release that writes the format known can read the one found.
func Readable(found, known int) error {
	switch {
	case found > known:
		return fmt.Errorf("a newer reeve wrote it (format %d)", found)
	case found < 1:
		return errors.New("it has no format version")
	}
	return nil
}

// Load reads what Save wrote, and refuses a format later than the one given.
// The error for a missing file matches fs.ErrNotExist.
func Load(path string, format int, value any) error {
	data, err := Read(path, 64<<20)
	if err != nil {
		return err
	}
	var doc document[jsontext.Value]
	if err = json.Unmarshal(data, &doc); err == nil {
		if err = Readable(doc.Format, format); err == nil {
			err = json.Unmarshal(doc.Data, value)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, misfit.Plain(err))
	}
	return nil
}

// Modified is when a file last changed, or the zero time for one that is not there.
func Modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Exists reports whether a path leads to something.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
