package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/proposed"
)

// Status says what reeve manages and what is due or, given names, how those packages stand.
type Status struct {
	Packages []action.Package `json:"packages,omitzero"`
}

func (q Status) Deed() string {
	return strings.TrimSpace("look at the status " + strings.Join(action.Names(q.Packages), " "))
}
func (Status) Label() provenance.Label { return fact(policy.Request) }
func (q Status) Check() error          { return usage(action.Validate(action.Status(q))) }

func (q Status) answer(ctx context.Context, a Asker) (View, error) {
	status, err := a.Keeper.Status(ctx, q.Packages...)
	if err != nil {
		return View{}, err
	}
	if status.Unfinished != nil {
		*status.Unfinished = a.told(*status.Unfinished)
	}
	if len(q.Packages) > 0 {
		a.withOwn(status.Packages)
		a.withPersonal(ctx, status.Packages)
	}
	v := View{Title: "On this machine", Value: status}
	switch {
	case a.Audience == Agent: // no more than its class of data allows
		v.Value = map[string]any{
			"host": status.Host, "packages": status.Packages, "holds": status.Holds, "updates": len(status.Updates),
			"capabilities": slices.Sorted(maps.Keys(status.Genome.Capabilities)), "drift": status.Drift, "reboot_due": status.Reboot != "",
		}
	case len(q.Packages) > 0:
		v.add("", each(status.Packages, presence)...)
	default:
		if waiting, _ := a.Proposed.Waiting(); len(waiting) > 0 { // `reeve review` says what is wrong with a file
			clients := sets.Sorted(each(waiting, func(p proposed.Proposal) string { return plain.Clip(p.Client, 32) }))
			v.add("Proposed", say("%s from %s, for you to review. Run `reeve review`.", english.Plural(len(waiting), "waiting proposal", ""), plain.List(clients)).in(Caution))
		}
		v.managed(status, !slices.Contains(a.Host.Lacks, action.Adopt{}.Kind()))
		v.due(status, a.Host.KnowsUpdates)
		v.automatic(status.Automatic)
	}
	return v, nil
}

func presence(p host.Installed) Row {
	switch {
	case p.Installed && p.Managed:
		return say("%s is installed%s, and managed by reeve.", versioned(p), as(p.Format))
	case len(p.For) > 0:
		return say("%s is installed for %s.", versioned(p), plain.List(p.For))
	case p.Installed:
		return say("%s is installed%s.", versioned(p), as(p.Format))
	}
	return say("%s is not installed.", p.Name)
}

func (v *View) managed(status protocol.Status, adopts bool) {
	v.add("Still wrong", each(status.Wrong, func(t protocol.Trouble) Row {
		return say("Since change %d, %s.", t.Change, t.Text).in(Bad)
	})...)
	g := status.Genome
	v.add("Packages", each(status.Packages, func(p host.Installed) Row {
		name, _ := action.ParsePackage(p.Name)
		switch want := g.Packages[name]; {
		case want.Absent:
			return say("%s (removed)", p.Name)
		case !p.Installed:
			return say("%s (missing)", p.Name)
		case !want.Until.IsZero():
			return say("%s (tried until %s; `reeve keep` keeps it)", versioned(p), plain.Minute(want.Until))
		}
		return row(versioned(p) + plain.Either(p.Format == "", "", " (Flatpak)"))
	})...)
	v.add("Capabilities", entries(g.Capabilities, func(c action.Capability) string { return plain.List(g.Capabilities[c].Accounts) })...)
	v.add("AppImages", entries(g.AppImages, func(r action.Repository) string { return g.AppImages[r].Version })...)
	v.add("Services", entries(g.Units, func(u action.Unit) string {
		return plain.Either(g.Units[u].Enabled, "starts at boot", "does not start at boot")
	})...)
	v.add("Themes", entries(g.Themes, func(name string) string {
		return strings.TrimSpace(string(g.Themes[name].Scheme) + " " + string(g.Themes[name].Accent))
	})...)
	v.add("Settings", entries(g.Settings, func(name action.SystemSetting) string { return g.Settings[name].Value })...)
	if len(v.Sections) == 0 {
		v.add("", say("reeve manages nothing on this machine yet. Try `reeve install htop`, or %s.",
			plain.Either(adopts, "`reeve adopt what I have installed`", "`reeve rebuild` after an edit of your own")))
	}
}

func (v *View) due(status protocol.Status, knowsUpdates bool) {
	v.add("Held", sentences(0, each(status.Holds, versioned)...)...)
	if len(status.Updates) == 0 && knowsUpdates {
		v.add("Updates", row("None in the package lists as they stand. `reeve upgrade` fetches new ones."))
	}
	v.add("Updates", updatesInBrief(status.Updates)...)
	v.add("Changed without reeve", sentences(Caution, status.Drift...)...)
	if status.Reboot != "" {
		v.add("A reboot is due", row(plain.Sentence(status.Reboot)).in(Caution))
	}
	if c := status.Unfinished; c != nil {
		v.add("Unfinished", say("Change %d (%s) is %s.", c.ID, c.Title, Standing(*c)).in(Caution))
	}
}

func versioned(p host.Installed) string {
	return strings.TrimSpace(cmp.Or(p.ID, p.Name) + " " + p.Version)
}

// entries lists a section of the genome by name, with each entry's detail if it has one.
func entries[K comparable, V any](section map[K]V, detail func(K) string) []Row {
	lines := each(slices.Collect(maps.Keys(section)), func(key K) string {
		if d := detail(key); d != "" {
			return fmt.Sprintf("%v (%s)", key, d)
		}
		return fmt.Sprint(key)
	})
	slices.Sort(lines)
	return sentences(0, lines...)
}

func updatesInBrief(packages []host.Package) (rows []Row) {
	for _, security := range []bool{true, false} {
		var names []string
		for _, p := range packages {
			if p.Security == security && p.Why == "" {
				names = append(names, p.Name)
			}
		}
		if n := len(names); n > 0 {
			rows = append(rows, say("%d %s: %s", n, plain.Either(security, "security", "other"), plain.Clip(strings.Join(names, ", "), 200)))
		}
	}
	return append(rows, keptBack(packages)...)
}

func keptBack(packages []host.Package) (rows []Row) {
	for _, p := range packages {
		if p.Why != "" {
			rows = append(rows, say("%s %s%s is kept back by %s", p.Name, p.Version, plain.Either(p.Security, ", a security fix,", ""), p.Why))
		}
	}
	return rows
}
