package lists

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	stem "reeve/internal/core/stem/apt/lists"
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

// Choose picks among the lists in apt's folder and in one of reeve's. It reads none of them.
func Choose(system, own string) (Choice, error) {
	c := Choice{system: system, own: own, Lacking: durable.Modified(stem.LackingFile(own))}
	theirs, err := Find(system)
	ours, ourErr := Find(own)
	older, _ := Find(stem.Kept(own))
	chosen, contents := map[string]File{}, map[string]int64{}
	for _, f := range slices.Concat(older, ours) {
		if chosen[f.Name()] = f; f.Kind == Contents {
			contents[stem.SuiteOf(f.Name())] += f.Size
		}
	}
	for _, f := range theirs {
		if f.Kind == Contents { // apt keeps them fresh
			delete(contents, stem.SuiteOf(f.Name()))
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
		if size := contents[stem.SuiteOf(f.Name())]; f.Kind == Packages && f.Size > 0 {
			c.Behind = c.Behind || !have || f.Modified.After(mine.Modified) && size > 0 && size < stem.LargeContents
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		c.Files = append(c.Files, chosen[name])
	}
	c.Files = append(c.Files, outdated...)
	return c, cmp.Or(err, ourErr)
}

// A Gap is a kind of list that a source has, and that could not be fetched.
type Gap struct {
	Source string
	Kind   Kind
	Kept   bool // an earlier copy stands in for it
}

// Gaps returns what the choice lacks. A list that its source does not publish is no gap.
func (c Choice) Gaps() (gaps []Gap) {
	var sources []stem.Source
	if c.Lacking.IsZero() || durable.Load(stem.LackingFile(c.own), stem.LackingFormat, &sources) != nil {
		return nil
	}
	have := map[string]File{}
	for _, f := range slices.Backward(c.Files) {
		have[f.Name()] = f
	}
	releases := stem.ReadReleases(c.system)
	maps.Copy(releases, stem.ReadReleases(c.own))
	for _, s := range slices.Backward(sources) {
		release, reached := releases[stem.SuiteOf(s.Prefix)]
		if !reached && !slices.ContainsFunc(c.Files, func(f File) bool { return strings.HasPrefix(f.Name(), s.Prefix) }) && len(s.Lists) > 0 {
			gaps = append(gaps, Gap{Source: s.Title, Kind: Packages})
		}
		offered := published(release)
		for _, list := range s.Lists {
			if !offered[list] {
				list = stem.SuiteWide(list)
			}
			f, found := have[s.Prefix+list]
			gap := Gap{s.Title, stem.KindOf(list), found}
			if offered[list] && (!found || filepath.Dir(f.Path) == stem.Kept(c.own)) && !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}
