package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

// Wrap adds services to a host. The result plans action.Service, its undo, and
// the units of a genome that is synced. The inner host gets all the rest, and
// never sees a plan that is not its own.
func Wrap(inner host.Host, stem host.Stem) host.Host { return &services{inner, stem} }

type services struct {
	host.Host
	stem host.Stem
}

const envelopeFormat = 1

// An envelope is the Detail of a plan with a part for units. Other plans are not wrapped.
type envelope struct {
	Format int            `json:"systemd"`
	Units  draft          `json:"units"`
	Alone  bool           `json:"alone,omitzero"` // the inner host has no part
	Inner  jsontext.Value `json:"inner,omitzero"`
}

// seal wraps the inner host's plan, in place.
func (e envelope) seal(plan *host.Plan) (_ *host.Plan, err error) {
	if e.Alone || len(e.Units.Steps) > 0 {
		e.Format, e.Inner = envelopeFormat, plan.Detail
		plan.Detail, err = json.Marshal(e)
	}
	return plan, err
}

// open returns a plan's envelope, and a copy of the plan as the inner host
// made it, which is nil if that has no part.
func open(plan *host.Plan) (e envelope, inner *host.Plan, err error) {
	var head struct {
		Format int `json:"systemd"`
	}
	if plan == nil || json.Unmarshal(plan.Detail, &head) != nil || head.Format == 0 {
		return e, plan, nil
	}
	if err := cmp.Or(durable.Readable(head.Format, envelopeFormat), json.Unmarshal(plan.Detail, &e)); err != nil {
		return envelope{}, nil, fmt.Errorf("cannot read the record of a change to units: %w", err)
	}
	if e.Alone {
		return e, nil, nil
	}
	unwrapped := *plan
	unwrapped.Detail = e.Inner
	return e, &unwrapped, nil
}

// Inner returns a plan as the wrapped host made it, or nil where that had no part in it that can be read.
func Inner(plan *host.Plan) *host.Plan {
	_, inner, _ := open(plan)
	return inner
}

func (s *services) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	e, inner, err := open(plan)
	if inner == nil {
		return err
	}
	err = s.Host.Stage(ctx, inner, report)
	*plan = *inner
	_, sealing := e.seal(plan)
	return errors.Join(err, sealing)
}

func (s *services) Unstage(ctx context.Context, plan *host.Plan) error {
	_, inner, err := open(plan)
	if inner == nil {
		return err
	}
	return s.Host.Unstage(ctx, inner)
}

func (s *services) Settle(ctx context.Context, plan *host.Plan) (host.Effects, error) {
	_, inner, err := open(plan)
	if inner == nil {
		return host.Effects{}, err
	}
	return s.Host.Settle(ctx, inner)
}

// Activate does the units last: a package may have to bring them first.
func (s *services) Activate(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	e, inner, err := open(plan)
	if err != nil {
		return effects, err
	} else if inner != nil {
		if effects, err = s.Host.Activate(ctx, inner, report); err == nil {
			if unseen := s.afterMoves(ctx, plan.Facts, &effects, report); unseen != nil {
				effects.Notes = append(effects.Notes, fmt.Sprintf("reeve could not see to the services of these packages: %v.", unseen))
			}
		}
	} else if err = asReviewed(ctx, plan.Facts.Units); err != nil {
		err = fault.From(err).WithCode(host.Untouched)
	}
	if err != nil {
		return effects, err
	}
	notes, err := s.control(ctx, e.Units.Steps, report)
	if inner != nil && fault.Has(err, host.Untouched) {
		err = fault.From(err).WithCode("")
	}
	effects.Notes = append(effects.Notes, notes...)
	return effects, err
}

// asReviewed checks that no verb would now take along a unit that the review
// did not name. Units come and go too often to be part of the fingerprint.
func asReviewed(ctx context.Context, changes []host.UnitChange) error {
	for _, change := range changes {
		unit, found, err := first(ctx, []string{change.Unit})
		if err != nil || !found {
			return errors.Join(err, fault.Failed("cannot %s %s: systemd no longer shows it", change.Verb, change.Unit))
		}
		s, err := weigh(ctx, unit, change.Verb)
		if err != nil {
			return err
		}
		for _, other := range s.stopped {
			if !concernsBoot(change.Verb) && other.Name != unit.Name && !slices.Contains(change.Dependents, other.Name) {
				return fault.Refused("cannot %s %s: it would now take %s along, which the review did not show", change.Verb, unit.Name, other.Name).
					Then("Ask again for a new review.")
			}
		}
	}
	return nil
}

// control takes the steps whose units exist, and has a note for each of the others.
func (s *services) control(ctx context.Context, steps []Step, report host.Report) (notes []string, err error) {
	var op Control
	for _, step := range steps {
		if _, found, err := first(ctx, []string{step.Unit.String()}); err != nil {
			return nil, err
		} else if found {
			op.Steps = append(op.Steps, step)
		} else {
			notes = append(notes, fmt.Sprintf("There is no %s to %s.", step.Unit, step.Verb))
		}
	}
	if len(op.Steps) > 0 {
		err = s.stem.Do(ctx, &op, nil, report)
	}
	return notes, err
}

func (s *services) Rollback(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	e, inner, err := open(plan)
	if err != nil {
		return effects, err
	}
	notes, err := s.control(ctx, e.Units.Back, report)
	if inner != nil {
		var innerErr error
		effects, innerErr = s.takeBackMoves(ctx, inner, report)
		err = errors.Join(err, innerErr)
	}
	effects.Notes = append(effects.Notes, notes...)
	for _, step := range e.Units.Steps {
		if step.Verb == action.Restart {
			// The restart may have ended in a stop. Starting once more is all that can be tried.
			_, again := s.control(ctx, []Step{{step.Unit, action.Start}}, report)
			if effects.Outside = append(effects.Outside, fmt.Sprintf("%s was restarted.", step.Unit)); again != nil {
				effects.Outside = append(effects.Outside, fmt.Sprintf("%s does not start any more: see `journalctl -u %[1]s`.", step.Unit))
			}
		}
	}
	return effects, err
}

// Inspect adds the units that no longer start at boot as the genome says.
func (s *services) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status, err := s.Host.Inspect(ctx, inquiry)
	if err != nil || !Running() {
		return status, err
	}
	for _, name := range unitsOf(inquiry.Genome) {
		verb := bootVerb(inquiry.Genome.Units[name].Enabled)
		if unit, found, err := first(ctx, []string{name.String()}); err != nil {
			return nil, err
		} else if found && !done(unit, verb) {
			status.Drift = append(status.Drift, fmt.Sprintf("%s is %s, though reeve %sd it.", name, unit.File, verb))
		}
	}
	return status, nil
}
