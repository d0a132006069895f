package catalogue

import (
	"context"
	"io"
	"slices"
	"strings"

	"reeve/internal/catalogue/files"
	"reeve/internal/core/host/apt/lists"
)

// Shipped returns the files that a package would install, in order. It reads every Contents, which takes a second or two.
func (c *Catalogue) Shipped(ctx context.Context, name string) (paths []string, err error) {
	var later []string // of a suite that apt takes from only when it is told to
	for _, f := range ask(c, func(x index) []lists.File { return contentsIn(x.files, keyContents) }) {
		into := &paths
		if strings.Contains(f.Path, "-backports") || strings.Contains(f.Path, "_experimental_") {
			into = &later
		}
		err := f.Read(func(r io.Reader) error {
			more, err := files.Of(ctx, r, name)
			*into = append(*into, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 {
		paths = later
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}
