package lists

import (
	"cmp"
	"context"

	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt/lists"
)

// Refresh fetches the lists of the system's sources into dir, a folder of reeve's own, and summarizes them. It needs
// no root. It returns a complaint about each thing that it had to do without, and fails only if dir has no Packages.
func Refresh(ctx context.Context, dir string, report host.Report) (complaints []string, err error) {
	if complaints, err = stem.Fetch(ctx, dir, report); err != nil {
		return nil, err
	}
	return append(complaints, Summarize(dir)...), nil
}

// Summarize follows a fetch into dir. It writes down what Services and Traits return, or complains.
func Summarize(dir string) (complaints []string) {
	files, err := Find(dir)
	older, _ := Find(stem.Kept(dir))
	if err = cmp.Or(err, saveServices(dir, append(files, older...))); err != nil {
		return []string{err.Error()}
	}
	return nil
}
