// Package setting plans the machine's settings, and is their driver on a host where each is written by itself.
package setting

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	table "reeve/internal/core/stem/setting"
)

// New returns the driver.
func New(stem host.Stem) host.Driver { return driver{stem: stem} }

type driver struct {
	host.Passive
	stem host.Stem
}

// detail has the keys of what the stem saves for this part, and saved for the one that it undoes.
type detail struct {
	Keep   string  `json:"keep"`
	Writes []write `json:"writes,omitempty"`
	Undoes []write `json:"undoes,omitempty"`
}

func detailOf(part *host.Plan) (d detail) {
	json.Unmarshal(part.Detail, &d) // without keys, the values alone are written
	return d
}

func (d driver) Plan(ctx context.Context, r host.Request, report host.Report) (_ *host.Plan, err error) {
	wanted, keys := wantedBy(r), detail{Keep: rand.Text()}
	if r.Undoing != nil {
		keys.Undoes = detailOf(r.Undoing.Plan).Writes
		for _, was := range r.Undoing.Plan.Facts.Settings {
			wanted[was.Name] = was.From
		}
	}
	maps.DeleteFunc(wanted, func(name action.SystemSetting, _ string) bool { return table.Of(name).Apart })
	if len(wanted)+len(r.Before.Settings) == 0 {
		return nil, nil
	}
	part, planner := &host.Plan{Genome: r.After}, Planner{Request: r, Stem: d.stem, Report: report}
	for _, name := range sets.Keys(wanted) {
		if err := planner.Describe(ctx, &part.Facts, name, wanted[name]); err != nil {
			return nil, err
		}
	}
	for _, s := range part.Facts.Settings {
		keys.Writes = append(keys.Writes, write{s.Name, s.From, keys.Keep})
	}
	part.Detail, err = json.Marshal(keys)
	return part, err
}

func (driver) Fingerprint(context.Context) (values string, err error) {
	for _, name := range action.SystemSetting("").Values() {
		values += table.Of(action.SystemSetting(name)).Read() + "\n"
	}
	return values, nil
}

func (d driver) Activate(ctx context.Context, part *host.Plan, report host.Report) (all host.Effects, err error) {
	keys := detailOf(part)
	for i, s := range part.Facts.Settings {
		var effects host.Effects
		back, later := keys.back(s)
		err := d.stem.Do(ctx, &table.Write{Setting: s.Name, Value: writable(s.Name, s.To), Keep: keys.Keep, Back: back, Later: later}, &effects, report)
		if all = all.And(effects); err != nil && i > 0 {
			return all, fault.From(err).WithCode("") // the one before has touched the machine
		} else if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (d driver) Rollback(ctx context.Context, part *host.Plan, report host.Report) (all host.Effects, err error) {
	for _, s := range slices.Backward(part.Facts.Settings) {
		var effects host.Effects
		err = errors.Join(err, d.stem.Do(ctx, &table.Write{Setting: s.Name, Value: writable(s.Name, s.From), Back: detailOf(part).Keep}, &effects, report))
		all = all.And(effects)
	}
	return all, err
}

// writable is "" for an old value of a form that the stem does not take. What the stem saved brings that back.
func writable(name action.SystemSetting, value string) string {
	if name.CheckEntry(value) != nil && !slices.Contains(table.Of(name).Former, value) {
		return ""
	}
	return value
}

func (driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	for _, name := range sets.Keys(inquiry.Genome.Settings) {
		row, set := table.Of(name), inquiry.Genome.Settings[name].Value
		switch now := row.Read(); {
		case row.Apart || stranger(name):
		case now != row.Spelt(set):
			status.Drift = append(status.Drift, fmt.Sprintf("The %s is no longer %s, as reeve set it. `reeve sync` sets it again.", name.Noun(), set))
		case !row.Has(now):
			status.Drift = append(status.Drift, fmt.Sprintf("The %s is %s, but %s. `reeve sync` mends that.", name.Noun(), set, row.Lacks()))
		}
	}
	return status, nil
}
