// Package setting is the driver of the machine's settings, on a host where each is written by itself.
package setting

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	table "reeve/internal/core/stem/setting"
)

// New returns the driver. A part's facts are all its detail.
func New(stem host.Stem) host.Driver { return driver{stem: stem} }

type driver struct {
	host.Passive
	stem host.Stem
}

func (driver) Plan(_ context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	wanted := map[action.SystemSetting]string{}
	for name, entry := range r.After.Settings {
		if r.Action == nil {
			wanted[name] = entry.Value
		}
	}
	for _, a := range action.Each(r.Action) {
		if set, ok := a.(action.Set); ok {
			wanted[set.Setting] = set.Value
		}
	}
	if r.Undoing != nil {
		for _, was := range r.Undoing.Plan.Facts.Settings {
			wanted[was.Name] = was.From
		}
	}
	if len(wanted)+len(r.Before.Settings) == 0 {
		return nil, nil
	}
	part := &host.Plan{Genome: r.After}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if err := Describe(&part.Facts, name, wanted[name]); err != nil {
			return nil, err
		}
	}
	return part, nil
}

// Describe checks a value, and adds to facts what it takes for a setting to have it.
func Describe(facts *host.Facts, name action.SystemSetting, value string) error {
	row := table.Of(name)
	if row.Read() == value {
		return nil
	} else if err := row.Check(value); err != nil {
		return err
	}
	facts.Settings = append(facts.Settings, host.SettingChange{Name: name, From: row.Read(), To: value})
	if facts.Warnings = append(facts.Warnings, row.When); row.Read() == "" {
		facts.Irreversible = "the present " + name.Noun() + " has no name"
	}
	return nil
}

func (driver) Fingerprint(context.Context) (values string, err error) {
	for _, name := range action.SystemSetting("").Values() {
		values += table.Of(action.SystemSetting(name)).Read() + "\n"
	}
	return values, nil
}

func (d driver) Activate(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	for _, s := range part.Facts.Settings {
		if err := d.stem.Do(ctx, &table.Write{Setting: s.Name, Value: s.To}, nil, report); err != nil {
			return effects, err
		}
	}
	return effects, nil
}

func (d driver) Rollback(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	for _, s := range slices.Backward(part.Facts.Settings) {
		if s.From == "" {
			effects.Outside = append(effects.Outside, fmt.Sprintf("The earlier %s had no name, and is not brought back.", s.Name.Noun()))
		} else {
			err = errors.Join(err, d.stem.Do(ctx, &table.Write{Setting: s.Name, Value: s.From}, nil, report))
		}
	}
	return effects, err
}

func (driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	for _, name := range slices.Sorted(maps.Keys(inquiry.Genome.Settings)) {
		if row, set := table.Of(name), inquiry.Genome.Settings[name].Value; row.Read() != set {
			status.Drift = append(status.Drift, fmt.Sprintf("The %s is no longer %s, as reeve set it.", name.Noun(), set))
		}
	}
	return status, nil
}
