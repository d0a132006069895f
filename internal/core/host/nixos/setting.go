package nixos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/setting"
	stem "reeve/internal/core/stem/nixos"
	table "reeve/internal/core/stem/setting"
)

func (b *backend) settings(request host.Request, report host.Report) setting.Planner {
	return setting.Planner{Request: request, Stem: b.stem, Report: report, NixOS: true}
}

// describeSettings checks the values that the module comes to set, and adds them to facts.
func describeSettings(ctx context.Context, planner setting.Planner, facts *host.Facts, before, after stem.State) error {
	for _, name := range sets.Keys(after.Settings) {
		if value := after.Settings[name]; value != before.Settings[name] {
			if err := planner.Describe(ctx, facts, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveSettings returns each setting whose line in the module changes, and refuses a value that the configuration
// overrides. It adds to facts what becomes of one that leaves the module: it gets the configuration's own value or,
// in an undo, the one that had been set by hand.
func moveSettings(
	ctx context.Context, planner setting.Planner, facts *host.Facts, before, after stem.State, next stem.Evaluation, undone detail,
) (moves []host.SettingChange, err error) {
	for _, name := range sets.Keys(after.Settings) {
		row, value := table.Of(name), after.Settings[name]
		if value == before.Settings[name] {
			continue
		} else if err := overridden(name, row.Options(value), next); err != nil {
			return nil, err
		}
		moves = append(moves, host.SettingChange{Name: name, From: row.Read(), To: value})
	}
	for _, name := range sets.Without(sets.Keys(before.Settings), sets.Keys(after.Settings)) {
		row, declared, earlier := table.Of(name), "", ""
		if options := row.Options(before.Settings[name]); len(options) > 0 {
			if declared = next.Options[options[0].Name]; row.NixOS.Value != nil {
				declared = row.NixOS.Value(declared)
			}
		}
		for _, was := range undone.Settings {
			if was.Name == name {
				earlier = was.From
			}
		}
		value := cmp.Or(declared, earlier, row.NixOS.Unset)
		if err := planner.Describe(ctx, facts, name, value); err != nil {
			return nil, err
		}
		moves = append(moves, host.SettingChange{Name: name, From: row.Read(), To: value})
	}
	return moves, nil
}

// overridden refuses options that do not come out as the module sets them, and names the files that win.
func overridden(name action.SystemSetting, options []table.Option, next stem.Evaluation) error {
	for _, option := range options {
		switch option.Value.(type) {
		case bool, int, string, table.Package: // lists are merged
			// A shell is told by its command, with which its attribute begins: bash is bashInteractive.
			got, want := next.Options[option.Name], fmt.Sprint(option.Value)
			if _, shell := option.Value.(table.Package); got == want || shell && got != "" && strings.HasPrefix(want, got) {
				continue
			}
			files := slices.DeleteFunc(slices.Clone(next.Definers[option.Name]), stem.IsModule)
			return fault.Failed("cannot set the %s: %s forces %s to another value",
				name.Noun(), cmp.Or(plain.Line(plain.Some(files, 3)), "the configuration"), option.Name).
				WithCode("nix-conflict").Then("Change it there, or take it out. reeve never overrides a setting of yours.")
		}
	}
	return nil
}

// setByHand follows a switch, and gives a setting a value that the system does not declare.
func (b *backend) setByHand(ctx context.Context, name action.SystemSetting, value string, report host.Report) error {
	if row := table.Of(name); !row.NixOS.ByHand || value == "" || row.Read() == value {
		return nil
	}
	if err := b.stem.Do(ctx, &table.Write{Setting: name, Value: value}, nil, report); err != nil {
		return fault.From(err).WithCode("") // the switch has touched the machine
	}
	return nil
}
