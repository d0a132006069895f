// Package review words a plan for the person who must approve it. All of a
// review comes from the plan: none of it from a request or a model.
package review

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	"reeve/internal/core/kind"
)

// A Review is a plan's facts, and the same in words.
type Review struct {
	Action  action.Kind `json:"action"`
	Title   string      `json:"title"`
	Lines   []Line      `json:"lines"`
	Summary string      `json:"summary"`
	// Nothing says that the machine and the genome are already as asked.
	Nothing bool `json:"nothing_to_do"`
	host.Facts
}

// A Line is one thing that changes.
type Line struct {
	Mark   string `json:"mark"` // + comes, - goes, ~ changes, = stays
	Name   string `json:"name"`
	Detail string `json:"detail"`
	// Dependency marks a package that comes, goes or is upgraded only because of what was asked for.
	Dependency bool `json:"dependency,omitzero"`
}

// Split sets the dependencies apart from the other lines, where they are so many that they would bury those.
func (r Review) Split() (main, dependencies []Line) {
	const few = 6
	for _, line := range r.Lines {
		if line.Dependency {
			dependencies = append(dependencies, line)
		} else {
			main = append(main, line)
		}
	}
	if len(dependencies) <= few || len(main) == 0 {
		return append(main, dependencies...), nil
	}
	return main, dependencies
}

// The kinds of a review that is of no action.
const (
	Sync   = change.Sync
	Update = change.Update
)

// A Subject is what a review is of.
type Subject struct {
	Action action.Action // nil for a sync and an update
	Update bool
	kind.Plan
	Diff     []genome.Difference
	Personal bool   // it is all in the person's own space, where their session shows it
	Undoes   int    // the change that an undo takes back,
	Undoing  string // and its name
}

// Make reviews a subject.
func Make(s Subject) Review {
	r := Review{Action: Sync, Title: s.Name(), Facts: s.Facts, Nothing: s.nothing()}
	if s.Action != nil {
		r.Action = s.Action.Kind()
	} else if s.Update {
		r.Action = Update
	}
	if r.Nothing {
		r.Summary = s.whyNothing()
	} else {
		r.Title += s.about()
		r.Lines, r.Summary = s.lines(), s.summary()
		r.Warnings = append(s.warnings(), s.Facts.Warnings...)
	}
	if _, removal := s.Action.(action.Remove); !removal || !r.Nothing { // or the summary has said it
		for _, name := range s.Facts.Absent {
			r.Warnings = append(slices.Clone(r.Warnings), name+" is not installed.")
		}
	}
	for _, w := range s.wordings() {
		if w.Warning != "" {
			r.Warnings = append(slices.Clone(r.Warnings), w.Warning)
		}
	}
	return r
}

func (s Subject) nothing() bool { return s.Undoes == 0 && s.Facts.Empty() && len(s.Diff) == 0 }

// SummaryWith is the summary with the disk's free space beside what the change takes of it.
func (r Review) SummaryWith(free int64) string {
	cost := costsOf(r.Facts)
	if rest, ok := strings.CutPrefix(r.Summary, cost); ok && r.DiskBytes > 0 {
		return cost + " (" + size(free) + " free)" + rest
	}
	return r.Summary
}

// costsOf begins a summary.
func costsOf(f host.Facts) string {
	var costs []string
	if f.DownloadBytes > 0 {
		costs = append(costs, "download "+size(f.DownloadBytes))
	}
	if f.DiskBytes > 0 {
		costs = append(costs, "disk +"+size(f.DiskBytes))
	} else if f.DiskBytes < 0 {
		costs = append(costs, "disk -"+size(-f.DiskBytes))
	}
	return plain.Capital(strings.Join(costs, ", "))
}

func (s Subject) summary() string {
	f := s.Facts
	var sentences []string
	if costs := costsOf(f); costs != "" {
		sentences = append(sentences, costs+".")
	}
	if f.Empty() && !s.Personal {
		sentences = append(sentences, "Only reeve's own records change.")
	} else if len(f.Add)+len(f.Remove)+len(f.Upgrade)+len(f.Options) > 0 && f.Reboot == "" && f.NoReboot {
		sentences = append(sentences, "No reboot needed.")
	}
	if f.Irreversible == "" && s.Undoes == 0 {
		sentences = append(sentences, "Undo with `reeve undo`.")
	}
	return strings.Join(sentences, " ")
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func (s Subject) warnings() []string {
	f := s.Facts
	var out []string
	say := func(format string, subjects []string) {
		if len(subjects) > 0 {
			out = append(out, fmt.Sprintf(format, plain.Some(subjects, 8)))
		}
	}
	// What the lines do not show is never cut short.
	sayAll := func(format string, subjects []string) {
		if len(subjects) > 0 {
			out = append(out, fmt.Sprintf(format, plain.List(subjects)))
		}
	}
	for _, source := range f.Sources {
		if source.Voucher != "" && !slices.Contains(out, source.Voucher) {
			out = append(out, source.Voucher)
		}
	}
	say("A service of its own comes with %s, and may start at once.", names(slices.Concat(f.Add, f.Upgrade), func(p host.Package) bool { return p.Service }))
	say("A program that runs with extra rights (set-id) comes with %s.", names(slices.Concat(f.Add, f.Upgrade), func(p host.Package) bool { return p.SetID }))
	granted := map[host.Grant][]string{}
	for _, p := range slices.Concat(f.Add, f.Upgrade) {
		for _, grant := range p.Grants {
			granted[grant] = append(granted[grant], p.Name)
		}
	}
	for _, grant := range slices.Sorted(maps.Keys(granted)) {
		sayAll(plain.Capital(grant.Noun())+" comes with %s.", granted[grant])
	}
	sayAll("This removes %s, which you did not ask to remove.", f.Displaced)
	say("reeve did not install %s.", names(f.Remove, func(p host.Package) bool { return p.Foreign && !slices.Contains(f.Displaced, p.Name) }))
	sayAll("The licence of %s is not free, and needs your consent.", f.Unfree)
	var accounts []string
	for _, m := range f.Groups {
		if group, _ := capability.LookupGroup(m.Group); m.Join && group.Powerful {
			out = append(out, fmt.Sprintf("The %s group amounts to root: any program that %s runs can take over this machine.", m.Group, m.Account))
		}
		if !slices.Contains(accounts, m.Account) {
			accounts = append(accounts, m.Account)
		}
	}
	say("The change of groups takes effect when %s logs in again.", accounts)
	for _, d := range s.Diff {
		if w := kind.Owning(d.Section).Describe(d, s.Plan).Warning; w != "" && !slices.Contains(out, w) {
			out = append(out, w)
		}
	}
	sayAll("Your own edits to the configuration are activated too: %s.", f.Pending)
	if f.Reboot != "" {
		out = append(out, "A reboot will be needed: "+f.Reboot+".")
	}
	if f.Irreversible != "" && len(f.Delete) > 0 {
		out = append(out, "This cannot be undone.")
	} else if f.Irreversible != "" {
		out = append(out, "This cannot be undone: "+f.Irreversible+".")
	}
	return out
}

func names(packages []host.Package, match func(host.Package) bool) (out []string) {
	for _, p := range packages {
		if match(p) {
			out = append(out, p.Name)
		}
	}
	return out
}

func (s Subject) lines() []Line {
	f := s.Facts
	var lines []Line
	shown := map[string]bool{}
	add := func(mark, name, format string, args ...any) {
		shown[name] = true
		lines = append(lines, Line{Mark: mark, Name: plain.Line(name), Detail: plain.Line(fmt.Sprintf(format, args...))})
	}
	sign := map[bool]string{true: "+", false: "-"}
	for _, source := range f.Sources {
		add(sign[source.On], "source "+string(source.Name), "%s", source.Where)
	}
	for _, p := range f.Add {
		add("+", p.Name, "%s%s%s", p.Version, growth(p), map[bool]string{true: " (Flatpak, from " + p.Remote + ")"}[p.Remote != ""])
		lines[len(lines)-1].Dependency = s.comesAlong(p, false)
	}
	for _, p := range f.Upgrade {
		if p.From == p.Version && p.From != "" {
			add("~", p.Name, "%s again", p.Version)
			continue
		}
		add("~", p.Name, "%s → %s%s%s", cmp.Or(p.From, "?"), p.Version, growth(p), map[bool]string{true: " (security)"}[p.Security])
		lines[len(lines)-1].Dependency = s.comesAlong(p, true)
	}
	unasked := func(p host.Package) bool {
		return s.comesAlong(p, false) && !p.Foreign && !slices.Contains(f.Displaced, p.Name)
	}
	led := slices.ContainsFunc(f.Remove, func(p host.Package) bool { return !unasked(p) }) // or there is nothing that they go with
	rank := func(p host.Package) int { return plain.Either(s.names(p.Name), 0, 1) }
	for _, p := range slices.SortedStableFunc(slices.Values(f.Remove), func(a, b host.Package) int { return rank(a) - rank(b) }) {
		if !slices.ContainsFunc(f.Delete, func(d host.Deletion) bool { return d.Name == p.Name }) {
			add("-", p.Name, "%s%s", p.Version, growth(p))
			lines[len(lines)-1].Dependency = led && unasked(p)
		}
	}
	for _, p := range f.KeptBack {
		add("=", p.Name, "kept back from %s%s", p.Version, by(p))
	}
	for _, o := range f.Options {
		add(sign[o.On], o.Name, "option")
	}
	for _, m := range f.Groups {
		add(sign[m.Join], "group "+m.Group, "for %s", m.Account)
	}
	for _, u := range f.Units {
		detail := string(u.Verb)
		if u.Expected {
			detail += " expected"
		}
		if u.Check != "" {
			detail += " if `" + u.Check + "` passes"
		}
		if len(u.Dependents) > 0 {
			detail += ", which affects " + plain.List(u.Dependents)
		}
		add("~", u.Unit, "%s", detail)
	}
	for _, setting := range f.Settings {
		add("~", setting.Name.Noun(), "%s → %s", cmp.Or(setting.From, "none"), cmp.Or(setting.To, "none"))
	}
	for _, p := range f.Ports {
		add(sign[p.Open], "port "+p.Port.String(), "%s", strings.TrimSpace(host.OpenOrClosed(p.Open)+" "+p.Why))
	}
	for _, name := range f.Build {
		add("~", name, "built from source")
	}
	for _, d := range gather(f.Delete) {
		if add("-", d.Name, "%s, %s", d.Target, size(d.Bytes)); d.Target == ident.Data && d.Bytes == 0 {
			lines[len(lines)-1].Detail = "not known"
		}
	}
	for _, mark := range f.Marks {
		add("~", mark, "")
	}
	for _, d := range s.Diff {
		if line := kind.Owning(d.Section).Describe(d, s.Plan); line.Mark != "" && (line.Always || !shown[d.Name]) {
			add(line.Mark, line.Name, "%s", line.Detail)
		}
	}
	return lines
}

// comesAlong reports whether a package moves only for the sake of others. In an upgrade of
// everything, an undo or a sync, each change of version is what was asked for.
func (s Subject) comesAlong(p host.Package, upgraded bool) bool {
	actions := action.Each(s.Action)
	named := s.names(p.Name) || slices.ContainsFunc(s.Diff, func(d genome.Difference) bool { return d.Section == "packages" && d.Name == p.Name })
	wholesale := len(actions) == 0 || s.Undoes != 0
	for _, a := range actions {
		packages := action.PackagesOf(a)
		wholesale = wholesale || a.Kind() == action.Downgrade{}.Kind() || a.Kind() == action.Undo{}.Kind() || a.Kind() == action.Upgrade{}.Kind() && len(packages) == 0
	}
	return !named && !p.Chosen && p.Format == "" && !(upgraded && wholesale)
}

// names reports whether the request names a package.
func (s Subject) names(pkg string) bool {
	return slices.Contains(action.Names(action.AllPackagesOf(s.Action)), pkg)
}

// growth follows a package's version, where its change of size is known.
func growth(p host.Package) string {
	switch {
	case p.Bytes > 0:
		return " (+" + size(p.Bytes) + ")"
	case p.Bytes < 0:
		return " (-" + size(-p.Bytes) + ")"
	}
	return ""
}

// by says what keeps a package back, where that is known.
func by(p host.Package) string {
	if p.Why == "" {
		return ""
	}
	return " by " + p.Why
}

// gather makes one line of a folder's downloads where they are many. They can all be had again.
func gather(deletions []host.Deletion) (out []host.Deletion) {
	const many = 8
	files, bytes := map[string]int{}, map[string]int64{}
	for _, d := range deletions {
		if dir := path.Dir(d.Name); d.Target == action.Downloads {
			files[dir], bytes[dir] = files[dir]+1, bytes[dir]+d.Bytes
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(files)) {
		if files[dir] >= many {
			out = append(out, host.Deletion{Target: action.Downloads, Name: fmt.Sprintf("%d files in %s", files[dir], dir), Bytes: bytes[dir]})
		}
	}
	return append(out, slices.DeleteFunc(slices.Clone(deletions), func(d host.Deletion) bool {
		return d.Target == action.Downloads && files[path.Dir(d.Name)] >= many
	})...)
}
