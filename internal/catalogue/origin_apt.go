package catalogue

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/apt/lists"
)

const indexing = "Indexing packages"

// maxListAge is how old reeve's own lists may be when an index is built from them.
const maxListAge = 14 * 24 * time.Hour

// aptLists is the origin on Debian and Ubuntu.
type aptLists struct {
	system  string
	refresh func(context.Context, string, host.Report) ([]string, error) // nil to fetch nothing
}

func systemApt() aptLists { return aptLists{lists.System, lists.Refresh} }

func (aptLists) file() string { return hostIndex }

// declined reports whether a choice has no Contents because they are not wanted.
func declined(c lists.Choice) bool { return !lists.Has(c.Files, lists.Contents) && stem.Declined() }

func identify(c lists.Choice) string {
	sum, line := sha256.New(), fmt.Appendln(nil, c.Lacking.UnixNano(), declined(c))
	for _, f := range c.Files {
		sum.Write(line)
		line = fmt.Appendln(line[:0], f.Path, f.Size, f.Modified.UnixNano())
	}
	sum.Write(line)
	return string(sum.Sum(nil))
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
	own := ownLists(cache)
	choice, err := lists.Choose(a.system, own)
	if a.due(own, choice) {
		return "", err // that of no index
	}
	return identify(choice), err
}

// due reports whether a fetch might now bring what a folder of reeve's lacks.
// Each reason holds only until the next try, whatever comes of that.
func (a aptLists) due(own string, c lists.Choice) bool {
	tried, now := lists.Tried(own), time.Now()
	since := func(t time.Time) bool { return t.After(tried) && !t.After(now) }
	switch {
	case a.refresh == nil:
		return false
	case tried.IsZero(), tried.After(now.Add(time.Hour)), since(lists.SourcesChanged()):
		return true
	case !lists.Has(c.Files, lists.Contents) && now.Sub(tried) > 24*time.Hour && !stem.Declined():
		return true
	}
	// An update that brings nothing new still passes through "partial".
	return (c.Behind || !c.Lacking.IsZero()) && (since(durable.Modified(a.system)) || since(durable.Modified(a.system+"/partial")))
}

// serves reports whether a folder of reeve's has lists that need no fetching.
func (a aptLists) serves(own string) bool {
	c, err := lists.Choose(a.system, own)
	return err == nil && lists.Has(c.Files, lists.Packages) && !a.due(own, c) && time.Since(lists.Tried(own)) < maxListAge
}

func (a aptLists) fetch(ctx context.Context, o *opener) error {
	own := lists.Dir(o.cache)
	os.Remove(borrowed(o.cache))
	switch {
	case a.refresh == nil, !o.update && a.serves(own):
		return nil
	case !o.update && o.shared != "" && a.serves(lists.Dir(o.shared)):
		os.Mkdir(filepath.Dir(borrowed(o.cache)), 0o755)
		return os.Symlink(lists.Dir(o.shared), borrowed(o.cache))
	}
	complaints, err := a.refresh(ctx, own, o.report)
	for _, complaint := range complaints {
		o.warn("%s", strings.TrimSuffix(complaint, "."))
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if c, _ := lists.Choose(a.system, own); o.update || !lists.Has(c.Files, lists.Packages) {
		return err
	}
	o.warn("Using the lists that apt already has, which may not say who ships a command (%v)", err)
	return nil
}

func (a aptLists) read(ctx context.Context, o *opener, rows *store.Rows, x *index) (string, error) {
	choice, err := lists.Choose(a.system, ownLists(o.cache))
	if err != nil {
		return "", err
	}
	return a.index(ctx, o, choice, rows, x)
}

// index is read, for those lists.
func (a aptLists) index(ctx context.Context, o *opener, choice lists.Choice, rows *store.Rows, x *index) (string, error) {
	progress := func(percent int) { o.report(host.Progress{Step: indexing, Percent: percent * 6 / 10}) }
	progress(0)
	var aside errgroup.Group
	aside.Go(func() (err error) {
		x.files, err = o.indexFiles(ctx, choice.Files)
		return err
	})
	set, err := source.Apt(ctx, choice.Files, progress)
	if err != nil {
		aside.Wait()
		return "", fault.From(err).Then("Delete that file, then run `reeve catalogue update`.")
	}
	unreadable := set.Unreadable
	buildInto(rows, Apt, set)
	if err := aside.Wait(); err != nil {
		return "", err
	} else if x.files != nil {
		rows.Add(keyFiles, x.files.Stamp[:])
		damaged(func() { unreadable = append(unreadable, contentsIn(x.files, keyUnreadable)...) })
	}
	gaps := describeGaps(choice.Gaps(), unreadable)
	if declined(choice) {
		gaps = append(gaps, Gap{DeclinedFiles, "Contents are turned off, so the catalogue may not know which package has a command or a file."})
	}
	rows.Add(keyGaps, encodeGaps(gaps))
	if theirs, _ := lists.Find(a.system); !lists.Has(theirs, lists.Packages) {
		rows.Add(keyUnseen, []byte("1"))
	}
	return identify(choice), nil
}
