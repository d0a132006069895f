package kind

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// packages are what the package manager installs, holds and cleans up after.
type packages struct{}

func (packages) Actions() []action.Kind {
	return []action.Kind{"install", "remove", "reinstall", "downgrade", "try", "hold", "release", "adopt", "upgrade", "clean", "repair"}
}
func (packages) Sections() []string             { return []string{"packages", "holds"} }
func (packages) Root(action.Action) policy.Root { return "packages" }

// shortestTry is how long a try lasts at least, however near midnight it begins.
const shortestTry = time.Hour

func (packages) Edit(a action.Action, g *genome.Genome, by Caller) error {
	for _, p := range action.PackagesOf(a) {
		switch a := a.(type) {
		case action.Install:
			g.Packages[p] = genome.Want{Unfree: g.Packages[p].Unfree, Form: g.Packages[p].With(a, p)}
		case action.Downgrade:
			// It leaves the suite or the file that it came from. A vendor's older version is still the vendor's.
			if want := g.Packages[p]; g.Wants(p) && (want.From == "" || want.From == action.Backports) {
				want.From, want.Suite, want.File = "", "", ""
				g.Packages[p] = want
			}
		case action.Try:
			if year, month, day := by.Now.Add(shortestTry).Date(); !g.Wants(p) {
				g.Packages[p] = genome.Want{Until: time.Date(year, month, day+1, 0, 0, 0, 0, by.Now.Location()).UTC()}
			}
		case action.Remove:
			if g.Wants(p) {
				delete(g.Packages, p)
			} else {
				g.Packages[p] = genome.Want{Absent: true}
			}
		case action.Hold:
			g.Holds[p] = genome.Hold{Version: g.Holds[p].Version} // the host fills in the version of a new hold
		case action.Release:
			delete(g.Holds, p)
		}
	}
	return nil
}

func (packages) Word(a action.Action, in Plan) Wording {
	names := action.Names(action.PackagesOf(a))
	said := func(verb, state string) Wording {
		be := " is "
		if len(names) > 1 {
			be = " are "
		}
		return Wording{Name: verb + " " + plain.Some(names, 6), Nothing: plain.List(names) + be + state + "."}
	}
	switch a := a.(type) {
	case action.Install:
		w := said("Install", "already installed")
		w.Name = "Install " + spelt(a.Packages, a.Versions) + manner(a)
		for _, p := range in.Facts.Add {
			if len(names) == 1 && p.Name == names[0] && p.Summary != "" {
				w.About = ": " + plain.Clip(p.Summary, 100)
			}
		}
		return w
	case action.Try:
		w := said("Try", "already installed")
		if w.About = " until the end of the day"; time.Until(in.Genome.Packages[a.Packages[0]].Until) > 24*time.Hour {
			w.About = " until the end of tomorrow"
		}
		return w
	case action.Remove:
		if a.Purge {
			return said("Purge", "not installed")
		}
		return said("Remove", "not installed")
	case action.Reinstall:
		return said("Reinstall", "not installed")
	case action.Downgrade:
		w := said("Downgrade", "at that version already")
		w.Name = "Downgrade " + spelt(a.Packages, a.Versions)
		return w
	case action.Hold:
		return said("Hold", "already held")
	case action.Release:
		return said("Release the hold on", "not held")
	case action.Repair:
		return Wording{Name: "Repair the packages", Nothing: "There is nothing to repair: dpkg has finished its work, and every dependency is met."}
	case action.Adopt:
		return Wording{Name: "Adopt " + cmp.Or(plain.Some(names, 6), "the packages that were chosen by hand")}
	case action.Upgrade:
		w := Wording{Name: "Upgrade " + cmp.Or(plain.Some(names, 6), "the system"), Nothing: noUpgrade(in.Facts.KeptBack)}
		if a.Security && len(names) == 0 {
			w.Name = "Install security updates"
		} else if a.Full {
			w.Name += " in full"
		}
		return w
	}
	return Wording{Name: "Free disk space", Nothing: "There is nothing to free."}
}

// spelt lists packages, each with the version that was asked for.
func spelt(packages []action.Package, versions map[action.Package]action.Version) string {
	names := action.Names(packages)
	for i, p := range packages {
		if versions[p] != "" {
			names[i] += "=" + string(versions[p])
		}
	}
	return plain.Some(names, 6)
}

// manner follows the names in an install's title.
func manner(a action.Install) (text string) {
	switch {
	case len(a.Files) == 1 && len(a.Packages) == 1:
		text = " from a file"
	case len(a.Files) == len(a.Packages):
		text = " from files"
	case len(a.Files) > 0:
		text = ", in part from a file"
	case a.From != "" || a.Suite != "":
		text = " from " + string(a.From) + string(a.Suite)
	}
	if a.Recommends != nil && *a.Recommends {
		return text + " with recommended packages"
	} else if a.Recommends != nil {
		return text + " without recommended packages"
	}
	return text
}

func noUpgrade(kept []host.Package) string {
	if len(kept) == 0 {
		return "There is nothing to upgrade."
	}
	var items []string
	for _, p := range kept {
		if items = append(items, p.Name); p.Why != "" {
			items[len(items)-1] += fmt.Sprintf(" (%s%s, by %s)", p.Version, map[bool]string{true: ", a security fix"}[p.Security], p.Why)
		}
	}
	return "There is nothing to upgrade, apart from what is kept back: " + plain.Some(items, 8) + "."
}

func (packages) Describe(d genome.Difference, in Plan) Description {
	line := func(mark, detail string) Description { return Description{Mark: mark, Name: d.Name, Detail: detail} }
	switch want := entry[genome.Want](d.After); {
	case d.Section == "holds" && slices.Contains(in.Facts.Marks, host.HoldMark(d.Name, !d.Goes())):
		return Description{}
	case d.Section == "holds" && d.Goes():
		return line("~", "may be upgraded again")
	case d.Section == "holds":
		return line("=", "held at its version")
	case d.Goes():
		return line("=", "no longer managed by reeve")
	case want.Absent:
		return line("=", "recorded as not wanted")
	case len(d.Before) > 0 && !entry[genome.Want](d.Before).Form.Equal(want.Form):
		return line("=", "already installed; the way that it was asked for is recorded")
	case !want.Until.IsZero():
		return line("=", "tried until "+want.Until.Local().Format(time.DateTime))
	}
	return line("=", "already installed; managed by reeve from now on")
}

func (packages) Judge(d genome.Difference, _ Caller) (policy.Effect, error) {
	before, after := entry[genome.Want](d.Before), entry[genome.Want](d.After)
	if d.Section == "packages" && after.Place() != "" && after.Place() != before.Place() {
		return policy.Effect{Reach: policy.System, OwnerOnly: "it chooses where " + d.Name + " comes from"}, nil
	}
	return granted(d, map[string]bool{"it releases a hold": d.Section == "holds" && d.Goes()})
}
