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
}

func (*Write) Name() string { return "setting.write" }

func (w *Write) Validate() error {
	for _, key := range []string{w.Keep, w.Back} {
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
	writes := w.Value != "" && (row.Read() != w.Value || w.Back == "" && !row.Has(w.Value))
	if writes && row.Check != nil {
		if err := row.Check(w.Value); err != nil {
			return nil, fault.From(err).WithCode(operation.Untouched)
		}
	}
	back, err := load(w.Setting, w.Back)
	if err == nil {
		err = begin(w.Setting, w.Keep, row)
	}
	if err != nil {
		return nil, fault.Failed("cannot save how the %s stands: %w", w.Setting.Noun(), err).WithCode(operation.Untouched)
	}
	var effects operation.Effects
	if back == nil && w.Value == "" && row.Read() != "" {
		effects.Outside = []string{fmt.Sprintf("The earlier %s had no name, and is not brought back.", w.Setting.Noun())}
	}
	untouched := back.untouched(row)
	if writes {
		err = row.write(ctx, w.Value)
	}
	if back != nil {
		err = errors.Join(err, back.putBack(ctx, row, untouched))
	}
	if now := row.Read(); err == nil && w.Value != "" && now != w.Value {
		err = errors.New("it reads as " + cmp.Or(now, "nothing") + " afterwards")
	} else if err == nil && w.Back == "" && !row.Has(w.Value) {
		err = errors.New(row.Lacks())
	}
	if err == nil {
		err = finish(w.Setting, w.Keep, row)
	}
	if err != nil {
		return nil, fault.From(fmt.Errorf("cannot set the %s to %s: %w", w.Setting.Noun(), cmp.Or(w.Value, "what it was"), err)).WithCode("")
	}
	return effects, nil
}
