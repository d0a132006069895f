package nixos

import (
	"cmp"
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/setting"
	stem "reeve/internal/core/stem/nixos"
	table "reeve/internal/core/stem/setting"
)

// describeSettings checks the values that the module comes to set, and adds them to facts.
func describeSettings(facts *host.Facts, before, after stem.State) error {
	for _, name := range sets.Keys(after.Settings) {
		if value := after.Settings[name]; value != before.Settings[name] {
			if err := setting.Describe(facts, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveSettings returns each setting whose line in the module changes, and refuses a value that the configuration
// overrides. It adds to facts what becomes of one that leaves the module: it gets the configuration's own value or,
// in an undo, the one that had been set by hand.
func moveSettings(facts *host.Facts, before, after stem.State, next stem.Evaluation, undone detail) (moves []host.SettingChange, err error) {
	for _, name := range sets.Keys(after.Settings) {
		row, value := table.Of(name), after.Settings[name]
		if value == before.Settings[name] {
			continue
		} else if next.Options[row.Option] != value {
			return nil, fault.Failed("cannot set the %s: the configuration forces %s to another value", name.Noun(), row.Option).
				WithCode("nix-conflict").Then("Change it there, or take it out. reeve never overrides a setting of yours.")
		}
		moves = append(moves, host.SettingChange{Name: name, From: row.Read(), To: value})
	}
	for _, name := range sets.Without(sets.Keys(before.Settings), sets.Keys(after.Settings)) {
		row, earlier := table.Of(name), ""
		for _, was := range undone.Settings {
			if was.Name == name {
				earlier = was.From
			}
		}
		value := cmp.Or(next.Options[row.Option], earlier, row.Unset)
		if err := setting.Describe(facts, name, value); err != nil {
			return nil, err
		}
		moves = append(moves, host.SettingChange{Name: name, From: row.Read(), To: value})
	}
	return moves, nil
}

// setByHand follows a switch, and gives a setting a value that the system does not declare.
func (b *backend) setByHand(ctx context.Context, name action.SystemSetting, value string, report host.Report) error {
	if value == "" || table.Of(name).Read() == value {
		return nil
	}
	if err := b.stem.Do(ctx, &table.Write{Setting: name, Value: value}, nil, report); err != nil {
		return fault.From(err).WithCode("") // the switch has touched the machine
	}
	return nil
}
