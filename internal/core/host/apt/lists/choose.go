package lists

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/core/durable"
)

// A Choice is the latest copy of each list, among apt's and reeve's own.
type Choice struct {
	// Files has every Packages of apt's, even where reeve's is later, so that it
	// lacks no package that apt knows. Those that are Older come last.
	Files []File
	// Lacking is since when Refresh has had complaints, and zero while it has none.
	Lacking time.Time
	// Behind says that apt has a source that reeve has not fetched, or a later
	// Packages of one whose Contents is quick to fetch again.
	Behind bool

	system, own string
}

// smallContents is the size in bytes up to which a suite's Contents are fetched whenever its Packages change.
const smallContents = 8 << 20

// Choose picks among the lists in apt's folder and in one of reeve's. It reads none of them.
func Choose(system, own string) (Choice, error) {
	c := Choice{system: system, own: own, Lacking: durable.Modified(lackingFile(own))}
	theirs, err := Find(system)
	ours, ourErr := Find(own)
	older, _ := Find(kept(own))
	chosen, contents := map[string]File{}, map[string]int64{}
	for _, f := range slices.Concat(older, ours) {
		if chosen[f.Name()] = f; f.Kind == Contents {
			contents[suiteOf(f.Name())] += f.Size
		}
	}
	for _, f := range theirs {
		if f.Kind == Contents { // apt keeps them fresh
			delete(contents, suiteOf(f.Name()))
		}
	}
	var outdated []File
	for _, f := range theirs {
		mine, have := chosen[f.Name()]
		if !have || !mine.Modified.After(f.Modified) {
			chosen[f.Name()] = f
		} else if f.Older = true; f.Kind == Packages {
			outdated = append(outdated, f)
		}
		if size := contents[suiteOf(f.Name())]; f.Kind == Packages && f.Size > 0 {
			c.Behind = c.Behind || !have || f.Modified.After(mine.Modified) && size > 0 && size <= smallContents
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		c.Files = append(c.Files, chosen[name])
	}
	c.Files = append(c.Files, outdated...)
	return c, cmp.Or(err, ourErr)
}

// Has reports whether any of the files is of that kind.
func Has(files []File, kind Kind) bool {
	return slices.ContainsFunc(files, func(f File) bool { return f.Kind == kind })
}

// A Gap is a kind of list that a source has, and that could not be fetched.
type Gap struct {
	Source string
	Kind   Kind
	Kept   bool // an earlier copy stands in for it
}

// Gaps returns what the choice lacks. A list that its source does not publish is no gap.
func (c Choice) Gaps() (gaps []Gap) {
	var sources []source
	if c.Lacking.IsZero() || durable.Load(lackingFile(c.own), lackingFormat, &sources) != nil {
		return nil
	}
	have := map[string]File{}
	for _, f := range slices.Backward(c.Files) {
		have[f.Name()] = f
	}
	releases := readReleases(c.system)
	maps.Copy(releases, readReleases(c.own))
	for _, s := range slices.Backward(sources) {
		release, reached := releases[suiteOf(s.Prefix)]
		if !reached && !slices.ContainsFunc(c.Files, func(f File) bool { return strings.HasPrefix(f.Name(), s.Prefix) }) && len(s.Lists) > 0 {
			gaps = append(gaps, Gap{Source: s.Title, Kind: Packages})
		}
		offered := published(release)
		for _, list := range s.Lists {
			if !offered[list] {
				list = suiteWide(list)
			}
			f, found := have[s.Prefix+list]
			gap := Gap{s.Title, kindOf(list), found}
			if offered[list] && (!found || filepath.Dir(f.Path) == kept(c.own)) && !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}
