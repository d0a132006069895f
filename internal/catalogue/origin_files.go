package catalogue

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/store"
	"reeve/internal/core/host/apt/lists"
)

// filesIndex has a file of its own, since Contents change far less often than Packages do.
const filesIndex = "files.index"

// openFiles returns the index of files that has that stamp, or nil.
func (o *opener) openFiles(want store.Stamp) *store.Table {
	for _, dir := range []string{o.cache, o.shared} {
		if dir == "" {
			continue
		}
		if table, err := store.Open(filepath.Join(dir, filesIndex)); err == nil && table.Stamp == want {
			return table
		} else if err == nil {
			table.Close()
		}
	}
	return nil
}

// indexFiles returns the index of the Contents among some lists, which it builds
// unless it is there. It is nil where there are none.
func (o *opener) indexFiles(ctx context.Context, all []lists.File) (*store.Table, error) {
	var contents []lists.File
	var identity []byte
	for _, f := range all {
		if f.Kind == lists.Contents {
			contents, identity = append(contents, f), fmt.Appendln(identity, f.Path, f.Size, f.Modified.UnixNano())
		}
	}
	if len(contents) == 0 {
		return nil, nil
	}
	want := stamp(string(identity))
	if !o.damaged {
		if table := o.openFiles(want); table != nil {
			return table, nil
		}
	}
	rows := store.NewRows(o.cache)
	defer rows.Close()
	builder := files.NewBuilder(rows)
	for _, f := range contents {
		if err := f.Read(func(r io.Reader) error { return builder.Read(ctx, r) }); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			rows.Add(keyUnreadable, []byte(f.Path+"\n"))
		} else {
			rows.Add(keyContents, []byte(f.Path+"\n"))
		}
	}
	return o.save(filesIndex, want, rows)
}

// contentsIn returns the lists that a row of the index of files names.
func contentsIn(table *store.Table, key string) (contents []lists.File) {
	if table != nil {
		for line := range strings.Lines(string(table.Get(key))) {
			contents = append(contents, lists.File{Path: strings.TrimSuffix(line, "\n"), Kind: lists.Contents})
		}
	}
	return contents
}
