package files

import (
	"bytes"
	"context"
	"io"
	"slices"
)

// Of returns the absolute path of each file that a Contents file lists for a package.
func Of(ctx context.Context, r io.Reader, pkg string) (paths []string, err error) {
	name := []byte(pkg)
	err = lines(ctx, r, func(line []byte) bool { return bytes.Contains(line, name) }, func(file, owners []byte) {
		if slices.Contains(withoutSections(string(owners)), pkg) {
			paths = append(paths, "/"+string(file))
		}
	})
	return paths, err
}
