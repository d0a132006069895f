package setting

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	table "reeve/internal/core/stem/setting"
)

// A Planner reviews the settings of one request.
type Planner struct {
	Request host.Request
	Stem    host.Stem
	Report  host.Report
	NixOS   bool
}

func rowOf(name action.SystemSetting, nixos bool) table.Row {
	if nixos {
		return table.Of(name).OnNixOS()
	}
	return table.Of(name)
}

// wantedBy returns the values that a request names or, for a sync, all that its genome has.
func wantedBy(r host.Request) map[action.SystemSetting]string {
	wanted := map[action.SystemSetting]string{}
	for name, entry := range r.After.Settings {
		if r.Action == nil {
			wanted[name] = entry.Value
		}
	}
	for _, a := range action.Each(r.Action) {
		if set, ok := a.(action.Set); ok {
			wanted[set.Setting.For(r.Account)] = set.Value
		}
	}
	return wanted
}

// Needs returns the function that names what a request's settings need installed first.
func Needs(nixos bool) func(host.Request) []action.Package {
	return func(r host.Request) (packages []action.Package) {
		wanted := wantedBy(r)
		for _, name := range sets.Keys(wanted) {
			if row := rowOf(name, nixos); row.Needs != nil && !stranger(name) {
				for _, needed := range row.Needs(row.Spelt(wanted[name])) {
					if p, err := action.ParsePackage(needed); err == nil {
						packages = append(packages, p)
					}
				}
			}
		}
		return sets.Distinct(packages)
	}
}

// stranger reports whether a setting is that of an account which this machine lacks.
func stranger(name action.SystemSetting) bool {
	if name.Account() == "" {
		return false
	}
	_, err := account.Named(name.Account())
	return err != nil
}

// Describe checks a value, and adds to facts what it takes for a setting to have it.
func (p Planner) Describe(ctx context.Context, facts *host.Facts, name action.SystemSetting, value string) error {
	row, undoing := rowOf(name, p.NixOS), p.Request.Undoing != nil
	value = row.Spelt(value)
	change := host.SettingChange{Name: name, From: row.Read(), To: value}
	// What comes with a package can be checked only once that is there.
	arriving := !undoing && row.Needs != nil && len(row.Needs(value)) > 0 ||
		slices.ContainsFunc(p.Request.Planned.Add, func(added host.Package) bool { return row.Spelt(added.Name) == value })
	switch {
	case p.NixOS && row.NixOS.Refusal != "":
		return fault.Failed("cannot set the %s on NixOS: %s", name.Noun(), row.NixOS.Refusal).Unchanged()
	case stranger(name):
		facts.Warnings = append(facts.Warnings, fmt.Sprintf("The %s is left out: this machine has no such account.", name.Noun()))
		return nil
	case row.Has(value) && (p.NixOS || !arriving && !undoing):
		return seeming(p.Request, change)
	case change.From == value && !undoing && !arriving:
		facts.Warnings = append(facts.Warnings, fmt.Sprintf("The %s is already %s, but %s. This mends that.", name.Noun(), value, row.Lacks()))
	}
	// An undo goes back to what was, even if nobody could ask for that.
	if row.Check != nil && !arriving && value != "" && (!undoing || change.From != value && !row.Restores() && !p.NixOS) {
		if err := row.Check(value); err != nil {
			return err
		}
	}
	if facts.Settings = append(facts.Settings, change); row.When != "" {
		facts.Warnings = sets.Distinct(facts.Warnings, []string{row.When})
	}
	if own := hooks()[name.Bare()]; own != nil {
		return own(ctx, Asked{change, p.Request, p.Stem, p.Report, p.NixOS}, facts)
	}
	return nil
}
