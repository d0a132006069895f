// Package grant has the drivers of a capability's groups and units on Debian. One turns
// them off before the packages move, and the other turns them on afterwards.
package grant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/grant"
)

// On returns the driver that turns on what a capability needs, and keeps the record.
func On(s host.Stem) host.Driver { return driver{stem: s, on: true} }

// Off returns the driver that turns off what reeve turned on, once no capability needs it. It reads On's record.
func Off(s host.Stem) host.Driver { return driver{stem: s} }

type driver struct {
	host.Passive
	stem host.Stem
	on   bool
}

const format = 1

// stored is a part's detail, with Toggles, or the record, with Made.
type stored struct {
	Format  int           `json:"format"`
	Toggles []stem.Toggle `json:"toggles,omitempty"`
	Made    []stem.Item   `json:"made,omitempty"` // each was off until reeve turned it on
}

// decode also reads the first release's record of apt, which has the same list with holds among it.
func decode(data jsontext.Value) (s stored, err error) {
	if len(data) == 0 {
		return s, nil
	}
	err = json.Unmarshal(data, &s)
	if err = cmp.Or(durable.Readable(s.Format, format), err); err != nil {
		return stored{}, fmt.Errorf("cannot read the record of groups and units: %w", err)
	}
	kinds := []stem.Kind{stem.Opened, stem.Member, stem.Enabled, stem.Running}
	s.Made = slices.DeleteFunc(s.Made, func(item stem.Item) bool { return !slices.Contains(kinds, item.Kind) })
	return s, nil
}

func (s stored) encode() (jsontext.Value, error) {
	s.Format = format
	return json.Marshal(s)
}

// Fingerprint leaves units out: they come and go too often.
func (driver) Fingerprint(context.Context) (string, error) {
	groups, err := os.ReadFile("/etc/group")
	if err != nil && !os.IsNotExist(err) {
		return "", fmt.Errorf("cannot read the machine's state: %w", err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(groups)), nil
}

func (d driver) Activate(ctx context.Context, part *host.Plan, report host.Report) (host.Effects, error) {
	s, err := decode(part.Detail)
	if err != nil {
		return host.Effects{}, fault.From(err).WithCode(host.Untouched)
	} else if len(s.Toggles) == 0 {
		return host.Effects{}, nil
	}
	if err := d.stem.Do(ctx, &stem.Set{Toggles: s.Toggles}, nil, report); fault.Has(err, host.Untouched) {
		return host.Effects{}, fault.From(err).WithCode("") // that is said of one unit, and not of the toggles before it
	} else if err != nil {
		return host.Effects{}, err
	}
	return host.Effects{}, nil
}

// Rollback asks for each toggle by itself, so that one which fails does not keep the others from going back.
func (d driver) Rollback(ctx context.Context, part *host.Plan, report host.Report) (host.Effects, error) {
	s, err := decode(part.Detail)
	for _, t := range slices.Backward(s.Toggles) {
		if on, unknown := t.Read(ctx); unknown != nil || on == t.On {
			t.On = !t.On
			err = errors.Join(err, d.stem.Do(ctx, &stem.Set{Toggles: []stem.Toggle{t}}, nil, report))
		}
	}
	return host.Effects{}, err
}

func (d driver) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	if !d.on {
		return status, nil
	}
	say := func(format string, args ...any) { status.Drift = append(status.Drift, fmt.Sprintf(format, args...)) }
	for _, item := range wanted(inquiry.Genome) {
		switch on, err := item.Read(ctx); {
		case err != nil:
			return nil, err
		case on:
		case item.Kind == stem.Member && stem.Normal(item.Account):
			say("%s is not in the group %s, where reeve put them. `reeve sync` puts them back.", item.Account, item.Name)
		case item.Kind == stem.Enabled:
			name, _ := action.ParseUnit(item.Name)
			_, ownChoice := inquiry.Genome.Units[name]
			if unit, _ := item.Unit(ctx); !ownChoice && unit.File == "disabled" {
				say("%s does not start with the machine, though a capability needs it. `reeve enable %[1]s` mends that.", item.Name)
			}
		}
	}
	return status, nil
}
