package setting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// Write is the operation that gives a setting a value.
type Write struct {
	Setting ident.SystemSetting `json:"setting"`
	// Value may be empty on the way back, where the old one had no name.
	Value string `json:"value"`
	// Keep is a key under which the stem saves how the setting stood.
	Keep string `json:"keep,omitempty"`
	// Back is the Keep of the write that this one takes back.
	Back string `json:"back,omitempty"`
	// Later has the Keep of each write since that one, oldest first, which this takes back too.
	Later []string `json:"later,omitempty"`
}

func (*Write) Name() string { return "setting.write" }

func (w *Write) Validate() error {
	for _, key := range append([]string{w.Keep, w.Back}, w.Later...) {
		if key != "" && (len(key) > 64 || !plain.MadeOf(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567")) {
			return fmt.Errorf("%.70q is not a key", key)
		}
	}
	if err := w.Setting.CheckName(); err != nil {
		return err
	}
	row := Of(w.Setting)
	if row.write == nil {
		return fmt.Errorf("another operation writes the %s", w.Setting.Noun())
	} else if w.Back != "" && (w.Value == "" || slices.Contains(row.Former, w.Value)) {
		return nil
	}
	return w.Setting.CheckEntry(w.Value)
}

// Perform returns operation.Effects.
func (w *Write) Perform(ctx context.Context, _ operation.Report) (any, error) {
	row := Of(w.Setting)
	back, err := load(w.Setting, w.Back)
	if err == nil && back != nil {
		err = back.follow(w.Setting, w.Later)
	}
	if err != nil {
		return nil, fault.Failed("cannot read how the %s stood: %w", w.Setting.Noun(), err).WithCode(operation.Untouched)
	}
	if back != nil && row.back != nil {
		row = row.back(back.Kept)
	}
	value := row.Spelt(w.Value)
	writes := value != "" && (w.Back == "" || row.Read() != value)
	if writes && row.Check != nil {
		if err := row.Check(value); err != nil && (back == nil || !row.Restores()) {
			return nil, fault.From(err).WithCode(operation.Untouched)
		} else if err != nil {
			writes = false // what was saved may bring it back all the same
		}
	}
	if err := begin(w.Setting, w.Keep, row); err != nil {
		return nil, fault.Failed("cannot save how the %s stands: %w", w.Setting.Noun(), err).WithCode(operation.Untouched)
	}
	var effects operation.Effects
	untouched := back.untouched(row)
	if writes {
		err = row.write(ctx, value)
	}
	if back != nil {
		err = errors.Join(err, back.putBack(untouched))
	}
	reached := value == "" || row.Read() == value
	if back != nil && err == nil && row.restore != nil {
		err = row.restore(ctx, back.Kept)
	}
	switch now := row.Read(); {
	case err != nil:
	case !reached && now != value:
		err = errors.New("it reads as " + cmp.Or(now, "nothing") + " afterwards")
	case w.Back == "" && !row.Has(value):
		err = errors.New(row.Lacks())
	case value == "" && back == nil && now != "":
		effects.Outside = []string{fmt.Sprintf("The earlier %s had no name, and is not brought back.", w.Setting.Noun())}
	case value != "" && now != value && w.Keep != "":
		effects.Notes = []string{fmt.Sprintf("The %s is left to the system again, which now prefers %s.", w.Setting.Noun(), now)}
	}
	if err == nil {
		err = finish(w.Setting, w.Keep, row)
	}
	if err != nil {
		return nil, fault.From(fmt.Errorf("cannot set the %s to %s: %w", w.Setting.Noun(), cmp.Or(value, "what it was"), err)).WithCode("")
	}
	return effects, nil
}
