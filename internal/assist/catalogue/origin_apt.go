package catalogue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/assist/catalogue/source"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
)

const indexing = "Indexing packages"

// maxListAge is how old reeve's own lists may be when an index is built from them.
const maxListAge = 14 * 24 * time.Hour

// aptLists is the origin on Debian and Ubuntu.
type aptLists struct {
	system  string
	refresh func(context.Context, string, host.Report) ([]string, error)
}

func systemApt() aptLists { return aptLists{lists.System, lists.Refresh} }

func (aptLists) file() string { return hostIndex }

// choose returns the lists to index: Packages from whichever folder has the
// later ones, and every other kind from reeve's own where that has it.
func (a aptLists) choose(own string) ([]lists.File, error) {
	system, err := lists.Find(a.system)
	if err != nil {
		return nil, err
	}
	files, err := lists.Find(own)
	if has(system, lists.Packages) && !durable.Modified(own).After(durable.Modified(a.system)) {
		files = slices.DeleteFunc(files, func(f lists.File) bool { return f.Kind == lists.Packages })
	}
	system = slices.DeleteFunc(system, func(f lists.File) bool { return has(files, f.Kind) })
	return append(files, system...), err
}

func has(files []lists.File, kind lists.Kind) bool {
	return slices.ContainsFunc(files, func(f lists.File) bool { return f.Kind == kind })
}

func identify(files []lists.File) string {
	var identity []byte
	for _, f := range files {
		identity = fmt.Appendln(identity, f.Path, f.Size, f.Modified.UnixNano())
	}
	// Without Contents most commands are unknown, so try for them again each day.
	if !has(files, lists.Contents) {
		identity = fmt.Append(identity, time.Now().Unix()/(24*60*60))
	}
	return string(identity)
}

// borrowed is a link in a person's cache folder to root's lists, while those serve.
func borrowed(cache string) string { return filepath.Join(cache, "apt", "borrowed") }

// ownLists is the folder of reeve's lists that a cache folder uses.
func ownLists(cache string) string {
	if dir, err := os.Readlink(borrowed(cache)); err == nil {
		return dir
	}
	return lists.Dir(cache)
}

func (a aptLists) identity(_ context.Context, cache string) (string, error) {
	files, err := a.choose(ownLists(cache))
	return identify(files), err
}

// recent reports whether a folder of reeve's has lists that need no fetching.
func recent(dir string) bool {
	files, _ := lists.Find(dir)
	age := time.Since(durable.Modified(dir))
	return has(files, lists.Packages) && (age < time.Hour || age < maxListAge && has(files, lists.Contents))
}

func (a aptLists) read(ctx context.Context, o *opener) (map[string][]byte, string, error) {
	own := lists.Dir(o.cache)
	os.Remove(borrowed(o.cache))
	var fetchErr error
	switch {
	case !o.update && recent(own):
	case !o.update && o.shared != "" && recent(lists.Dir(o.shared)):
		own = lists.Dir(o.shared)
		os.Mkdir(filepath.Dir(borrowed(o.cache)), 0o755)
		os.Symlink(own, borrowed(o.cache))
	default:
		var complaints []string
		complaints, fetchErr = a.refresh(ctx, own, o.report)
		for _, complaint := range complaints {
			o.warn("%s", strings.TrimSuffix(complaint, "."))
		}
	}
	files, err := a.choose(own)
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case fetchErr != nil && (o.update || !has(files, lists.Packages)):
		return nil, "", fetchErr
	case err != nil:
		return nil, "", err
	case fetchErr != nil:
		o.warn("Using the lists that apt already has, which may not say who ships a command (%v)", fetchErr)
	}
	progress := func(percent int) { o.report(host.Progress{Step: indexing, Percent: percent * 6 / 10}) }
	progress(0)
	set, err := source.Apt(ctx, files, progress)
	if err != nil {
		return nil, "", fault.From(err).Then("Delete that file, then run `reeve catalogue update`.")
	}
	return build(Apt, set), identify(files), nil
}
