// Package lists unpacks and reads apt's index files, which the stem never does. Package stem/apt/lists fetches them.
package lists

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pierrec/lz4/v4"

	"reeve/internal/base/process"
	stem "reeve/internal/core/stem/apt/lists"
)

// System is the folder of apt's own lists.
const System = stem.System

// Dir is the folder of reeve's own lists, given a cache folder.
func Dir(cache string) string { return stem.Dir(cache) }

// A Kind says what an index file holds.
type Kind = stem.Kind

// The kinds.
const (
	Packages    = stem.Packages
	Translation = stem.Translation
	Contents    = stem.Contents
	Components  = stem.Components
)

// A Stanza is one paragraph of a Packages or Translation file.
type Stanza = stem.Stanza

// Stanzas calls each with every stanza in r. A stanza is valid only during the call.
func Stanzas(r io.Reader, each func(Stanza)) error { return stem.Stanzas(r, each) }

// A File is an index file that can be read.
type File stem.File

// Find returns the index files in dir, ordered by name. A missing folder has none.
func Find(dir string) (files []File, err error) {
	found, err := stem.Find(dir)
	for _, f := range found {
		files = append(files, File(f))
	}
	return files, err
}

// Has reports whether any of the files is of that kind.
func Has(files []File, kind Kind) bool {
	return slices.ContainsFunc(files, func(f File) bool { return f.Kind == kind })
}

// Name is apt's name for the list, which is the same in every folder and compression.
func (f File) Name() string { return stem.File(f).Name() }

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
	case ".xz", ".zst": // apt keeps a list so only where it is told to
		return throughApt(f.Path, read)
	}
	if err != nil {
		return err
	}
	return read(text)
}

// throughApt has apt unpack a list.
func throughApt(path string, read func(io.Reader) error) error {
	text, w := io.Pipe()
	defer text.Close()
	go func() {
		w.CloseWithError(process.Command{
			Program: "/usr/lib/apt/apt-helper", Args: []string{"cat-file", path}, Stdout: w, Timeout: time.Hour, MaxOutput: math.MaxInt64,
		}.Run(context.Background()))
	}()
	return read(text)
}
