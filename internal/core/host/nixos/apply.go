package nixos

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
	"reeve/internal/core/stem/systemd"
)

const detailFormat = 1

// A detail is a plan's own account of itself. Each part may be absent: a
// follow only writes, a clean only collects, and an empty plan does neither.
type detail struct {
	Format int `json:"format"`

	Write *stem.Write `json:"write,omitempty"`
	Build *stem.Build `json:"build,omitempty"`
	// Default is the system that booted by default when the plan was made, and Generation its number.
	Default    stem.StorePath `json:"default,omitempty"`
	Generation int            `json:"generation,omitzero"`
	// Whole says that an undo returns to Build's previous system as it was built. Target is the generation to go to, if any.
	Whole  bool `json:"whole,omitzero"`
	Target int  `json:"target,omitzero"`
	// Settings are those whose line in the module changes.
	Settings []host.SettingChange `json:"settings,omitempty"`

	Collect *stem.Collect `json:"collect,omitempty"`
}

func (d detail) into(plan *host.Plan) (_ *host.Plan, err error) {
	d.Format = detailFormat
	plan.Detail, err = json.Marshal(d, json.Deterministic(true))
	return plan, err
}

func detailOf(plan *host.Plan) (d detail, err error) {
	if plan == nil || len(plan.Detail) == 0 {
		return d, nil
	}
	if err := json.Unmarshal(plan.Detail, &d); err != nil {
		return d, fmt.Errorf("cannot read the plan: %w", err)
	}
	if d.Format > detailFormat {
		return d, fmt.Errorf("cannot read the plan: a newer reeve made it (format %d)", d.Format)
	}
	return d, nil
}

func (b *backend) Fingerprint(ctx context.Context) (string, error) {
	var files string
	err := b.stem.Do(ctx, &stem.Digest{}, &files, host.Quiet)
	generation, _ := os.Readlink(stem.SystemProfile)
	running, byDefault := stem.Behind(stem.RunningLink), stem.Behind(stem.SystemProfile)
	return stem.Hash(fmt.Sprintln(files, running, generation, byDefault, stem.Behind(stem.RootChannels))), err
}

// Stage writes the module only once the system is built, so a build that
// fails or is cancelled leaves the configuration as it was.
func (b *backend) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	d, err := detailOf(plan)
	if err != nil || d.Write == nil {
		return err
	}
	if d.Build != nil {
		if err := b.stem.Do(ctx, d.Build, nil, report); err != nil {
			return err
		}
		built, err := stem.StateIn(d.Build.System)
		if err != nil {
			return err
		}
		if !built.Equal(d.Write.To) {
			return fault.Failed("cannot use the system that was built: it does not hold the state that was reviewed").
				Then("Something in the configuration overrides /etc/%s. Take that out.", stem.StateName)
		}
	}
	d.Write.Unseen = d.Build == nil || d.Build.Derivation == ""
	return b.stem.Do(ctx, d.Write, nil, report)
}

func (b *backend) Unstage(ctx context.Context, plan *host.Plan) error {
	d, err := detailOf(plan)
	if err != nil || d.Write == nil {
		return err
	}
	d.Write.Back = true
	return errors.Join(b.stem.Do(ctx, d.Write, nil, host.Quiet), b.stem.Do(ctx, &stem.Release{}, nil, host.Quiet))
}

func (b *backend) Activate(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := detailOf(plan)
	switch {
	case err != nil:
		err = fault.From(err).WithCode(host.Untouched)
	case d.Build != nil && !d.Build.Spans(stem.Behind(stem.RunningLink)):
		err = fault.Failed("cannot switch to the new system: someone switched to another while it was being built").
			WithCode(host.Untouched).Then("Ask for the change again.")
	case d.Build != nil:
		err = b.stem.Do(ctx, &stem.Activate{System: d.Build.System}, &effects.Notes, report)
	case d.Collect != nil:
		err = b.stem.Do(ctx, d.Collect, nil, report)
	}
	for _, s := range d.Settings {
		if err == nil {
			err = b.setByHand(ctx, s.Name, s.To, report)
		}
	}
	if vacuum := systemd.VacuumOf(plan.Facts.Delete); err == nil && vacuum != nil {
		err = b.stem.Do(ctx, vacuum, nil, report)
	}
	return effects, err
}

// Settle leaves the boot default alone if someone has moved it since the plan
// was made: a system that they built meanwhile has the change in it.
func (b *backend) Settle(ctx context.Context, plan *host.Plan) (effects host.Effects, err error) {
	d, err := detailOf(plan)
	if err != nil || d.Build == nil {
		return effects, err
	}
	if now := stem.Behind(stem.SystemProfile); now == d.Default || now == d.Build.System {
		if err := b.stem.Do(ctx, &stem.Activate{System: d.Build.System, Boot: true, Generation: d.Target}, nil, host.Quiet); err != nil {
			return effects, err
		}
	}
	return effects, b.stem.Do(ctx, &stem.Release{}, nil, host.Quiet)
}

func (b *backend) Rollback(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := detailOf(plan)
	if err != nil {
		return effects, err
	}
	if len(plan.Facts.Delete) > 0 {
		effects.Outside = []string{"What the clean deleted stays deleted."}
	}
	if d.Build == nil {
		return effects, b.Unstage(ctx, plan)
	}
	if d.Build.Spans(stem.Behind(stem.RunningLink)) {
		// A switch that failed half way has stopped units, with the old system still linked.
		err = b.stem.Do(ctx, &stem.Activate{System: d.Build.Previous}, &effects.Notes, report)
		if fault.Has(err, stem.ScriptFailed) && stem.Behind(stem.RunningLink) == d.Build.Previous { // it is back, as well as it ever was
			effects.Notes, err = append(effects.Notes, "An activation script fails in the system that ran before too, so this change is not the cause."), nil
		}
		for _, s := range d.Settings {
			if err == nil {
				err = b.setByHand(ctx, s.Name, s.From, report)
			}
		}
		effects.Outside = append(effects.Outside, "What the new system's services and activation scripts wrote, as under /var, stays.")
	} else if _, now, unknown := stem.Running(); unknown == nil && d.Write != nil && now.Equal(d.Write.To) && !now.Equal(d.Write.From) {
		return effects, errors.Join(fault.Failed("someone has switched to another system that has the change in it").
			Then("The configuration is as it was: run `reeve rebuild`."), b.Unstage(ctx, plan))
	} else {
		effects.Outside = append(effects.Outside, "Someone has switched to another system since, and that one still runs.")
	}
	if d.Default != "" && d.Default != d.Build.System && stem.Behind(stem.SystemProfile) == d.Build.System {
		err = errors.Join(err, b.stem.Do(ctx, &stem.Activate{System: d.Default, Boot: true, Generation: d.Generation}, nil, report))
	}
	if err != nil { // both systems stay in the store, for another try, but nothing may build the rejected one again
		d.Write.Back = true
		return effects, errors.Join(err, b.stem.Do(ctx, d.Write, nil, host.Quiet))
	}
	return effects, b.Unstage(ctx, plan)
}
