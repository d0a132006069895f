package systemd

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

// Units returns the driver of action.Service, its undo, and the units of a genome that is synced.
func Units(stem host.Stem) host.Driver { return &services{stem: stem} }

// DeclaredUnits is Units for a host whose configuration, not systemctl, says what starts at boot.
func DeclaredUnits(stem host.Stem) host.Driver { return &services{stem: stem, declared: true} }

type services struct {
	host.Passive
	stem     host.Stem
	declared bool
}

func draftOf(part *host.Plan) (d draft, err error) {
	if len(part.Detail) > 0 {
		err = json.Unmarshal(part.Detail, &d)
	}
	if err != nil {
		return d, fmt.Errorf("cannot read the record of a change to units: %w", err)
	}
	return d, nil
}

func (s *services) Activate(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := draftOf(part)
	if err == nil {
		err = asReviewed(ctx, part.Facts.Units)
	}
	if err != nil {
		return effects, fault.From(err).WithCode(host.Untouched)
	}
	effects.Notes, err = s.control(ctx, d.Steps, report)
	return effects, err
}

// asReviewed checks that no verb would now take along a unit that the review
// did not name. Units come and go too often to be part of the fingerprint.
func asReviewed(ctx context.Context, changes []host.UnitChange) error {
	for _, change := range changes {
		unit, found, err := first(ctx, []string{change.Unit})
		if err != nil {
			return err
		} else if !found || concernsBoot(change.Verb) {
			continue
		}
		s, err := stem.Weigh(ctx, unit, change.Verb)
		if err != nil {
			return err
		}
		for _, other := range s.Stopped {
			if other.Name != unit.Name && !slices.Contains(change.Dependents, other.Name) {
				return fault.Refused("cannot %s %s: it would now take %s along, which the review did not show", change.Verb, unit.Name, other.Name).
					Then("Ask again for a new review.")
			}
		}
	}
	return nil
}

// control takes the steps whose units exist, and has a note for each of the others.
func (s *services) control(ctx context.Context, steps []stem.Step, report host.Report) (notes []string, err error) {
	var op stem.Control
	for _, step := range steps {
		if _, found, err := first(ctx, []string{step.Unit.String()}); err != nil {
			return nil, err
		} else if found {
			op.Steps = append(op.Steps, step)
		} else if step.Verb != action.Stop && step.Verb != action.Disable {
			notes = append(notes, fmt.Sprintf("There is no %s to %s.", step.Unit, step.Verb))
		}
	}
	if len(op.Steps) > 0 {
		err = s.stem.Do(ctx, &op, nil, report)
	}
	return notes, err
}

func (s *services) Rollback(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := draftOf(part)
	if err != nil {
		return effects, err
	}
	effects.Notes, err = s.control(ctx, d.Back, report)
	for _, step := range d.Steps {
		if step.Verb == action.Restart && !d.runsOn(ctx, step.Unit.String()) {
			// The restart may have ended in a stop. Starting once more is all that can be tried.
			_, again := s.control(ctx, []stem.Step{{Unit: step.Unit, Verb: action.Start}}, report)
			if effects.Outside = append(effects.Outside, fmt.Sprintf("%s was restarted.", step.Unit)); again != nil {
				effects.Outside = append(effects.Outside, fmt.Sprintf("%s does not start any more: see `journalctl -u %[1]s`.", step.Unit))
			}
		}
	}
	return effects, err
}

// runsOn reports whether a unit that was to restart is still in the run of the review, as when its own check refused.
func (d draft) runsOn(ctx context.Context, name string) bool {
	unit, found, _ := first(ctx, []string{name})
	return found && unit.Up() && unit.Invocation != "" && unit.Invocation == d.Invocations[name]
}

// Inspect names the units that no longer start at boot as the genome says.
func (s *services) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	if !Running() {
		return status, nil
	}
	for _, name := range unitsOf(inquiry.Genome) {
		verb := bootVerb(inquiry.Genome.Units[name].Enabled)
		if unit, found, err := first(ctx, []string{name.String()}); err != nil {
			return nil, err
		} else if found && !done(unit, verb) {
			status.Drift = append(status.Drift, fmt.Sprintf("%s is %s, though reeve %sd it. `reeve sync` does that again.", name, unit.File, verb))
		}
	}
	return status, nil
}
