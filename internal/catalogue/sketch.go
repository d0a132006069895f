package catalogue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/catalogue/store"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/apt/lists"
)

// sketchIndex serves until there is a hostIndex.
const sketchIndex = "first.index"

// atHand is the origin of a sketch: apt's Packages or, where it has none, reeve's. The other lists take longer to read,
// and reeve's own change while the builder fetches them.
type atHand struct{ aptLists }

func (atHand) file() string { return sketchIndex }

func (a atHand) choose(cache string) (c lists.Choice) {
	for _, dir := range []string{a.system, lists.Dir(cache)} {
		files, _ := lists.Find(dir)
		if c.Files = slices.DeleteFunc(files, func(f lists.File) bool { return f.Kind != lists.Packages }); len(c.Files) > 0 {
			break
		}
	}
	return c
}

func (a atHand) identity(_ context.Context, cache string) (string, error) {
	return identify(a.choose(cache)), nil
}

func (atHand) fetch(context.Context, *opener) error { return nil }

func (a atHand) read(ctx context.Context, o *opener, rows *store.Rows, x *index) (string, error) {
	return a.index(ctx, o, a.choose(o.cache), rows, x)
}

// sketch returns an index of the lists at hand, once another process is making the first whole one. It returns nil where
// that would be no quicker, or has no answer for the words of o.seeking.
func (o *opener) sketch(ctx context.Context) *Catalogue {
	apt, isApt := o.origin.(aptLists)
	tail, _ := asPath(o.seeking)
	if !isApt || apt.refresh == nil || o.seeking == "" || o.cache == "" || strings.ContainsAny(tail, "./") {
		return nil
	}
	own := lists.Dir(o.cache)
	if c, err := Existing(); err == nil {
		c.Close()
		return nil
	} else if o.shared != "" && apt.serves(lists.Dir(o.shared)) {
		return nil
	}
	first := *o
	first.origin, first.shared, first.seeking = atHand{apt}, "", ""
	if len(atHand{apt}.choose(o.cache).Files) == 0 {
		stem.FetchPackages(ctx, own, o.report) // the whole fetch says what fails
	}
	size := stem.ContentsSize(apt.system, own)
	if size < stem.LargeContents {
		return nil
	}
	c, err := first.open(ctx)
	if err != nil {
		return nil
	} else if len(c.Search(o.seeking, 1)) == 0 || !o.startBuilder() {
		c.Close()
		return nil
	}
	note := "This answer is from the lists of packages alone. Their long descriptions are being fetched in the background"
	if !stem.Declined() {
		note += fmt.Sprintf(", and the lists of their files (Contents, %s). %s", humanize.Bytes(uint64(size)), stem.WithoutContents)
	}
	c.Warnings = append(c.Warnings, strings.TrimSuffix(note, ".")+".")
	return c
}

// dropSketch follows the build of a whole index.
func (o *opener) dropSketch() {
	if o.file() == hostIndex {
		os.Remove(filepath.Join(o.cache, sketchIndex))
		os.Remove(filepath.Join(o.cache, sketchIndex+".lock"))
	}
}
