package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// A Step is one verb for one unit. Enable and Disable concern the next boot only.
type Step struct {
	Unit ident.Unit `json:"unit"` // with its suffix
	Verb ident.Verb `json:"verb"`
}

// Control is the operation that starts, stops, restarts, reloads, enables and disables
// units. It takes its steps in order, waits for each, and ends at the first
// that fails. Stopping or disabling a unit that does not exist is no error. A
// step that would take away login, the bus, polkit or reeve is refused.
type Control struct {
	Steps []Step `json:"steps"`
}

const maxSteps = 256

func (*Control) Name() string { return "systemd.control" }

func (c *Control) Validate() error {
	if len(c.Steps) == 0 || len(c.Steps) > maxSteps {
		return fmt.Errorf("it takes from 1 to %d steps", maxSteps)
	}
	for _, step := range c.Steps {
		if err := ident.CheckEnum("verb", step.Verb); err != nil {
			return err
		}
		if !Controllable(step.Unit.String()) {
			return fmt.Errorf("%s is not a service, socket, timer or path", step.Unit)
		}
	}
	return nil
}

func (c *Control) Perform(ctx context.Context, report operation.Report) (any, error) {
	for i, step := range c.Steps {
		report(operation.Progress{Step: "Asking systemd", Detail: string(step.Verb) + " " + step.Unit.String(), Percent: -1})
		unit, err := step.prepare(ctx)
		if err != nil && i == 0 {
			return nil, fault.From(err).WithCode(operation.Untouched)
		} else if err == nil && unit != nil {
			err = step.take(ctx, *unit)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// prepare returns the unit once the step is known to be safe, or nil where there is nothing to do.
func (s Step) prepare(ctx context.Context) (*Unit, error) {
	units, err := Show(ctx, s.Unit.String())
	if err != nil || len(units) != 1 {
		return nil, cmp.Or(err, error(fault.Failed("cannot %s %s: systemd does not show it", s.Verb, s.Unit)))
	}
	unit := &units[0]
	switch {
	case unit.Exists(), s.Verb == ident.Stop && unit.Active != "inactive":
	case s.Verb == ident.Stop, s.Verb == ident.Disable:
		return nil, nil
	default:
		return nil, fault.Failed("cannot %s %s: there is no such unit", s.Verb, s.Unit)
	}
	if _, err := Weigh(ctx, *unit, s.Verb); err != nil {
		return nil, err
	}
	if Renews(s.Verb) && unit.Up() {
		err = testConfiguration(ctx, *unit, s.Verb)
	}
	return unit, err
}

func (s Step) take(ctx context.Context, unit Unit) error {
	began := time.Now()
	command := Systemctl(string(s.Verb), "--", unit.Name)
	command.Timeout = 10 * time.Minute
	err := command.Run(ctx)
	if s.Verb == ident.Stop && (unit.Load != "loaded" || !durable.Exists(cmp.Or(unit.Source, unit.Fragment))) {
		// Its own way of stopping went with its package, and systemd would remember that as a failure.
		Systemctl("reset-failed", "--", unit.Name).Run(ctx)
		if !unit.Up() {
			return nil
		}
	}
	if err == nil {
		return nil
	}
	// systemctl's last line only says where to look.
	if units, _ := Show(ctx, unit.Name); len(units) == 1 && units[0].Result != "success" && units[0].Result != "" {
		err = fmt.Errorf("it failed (%s)", units[0].Result)
	} else if s.Verb == ident.Reload {
		err = errors.New("its command for that failed")
	}
	return fault.Failed("cannot %s %s: %w", s.Verb, s.Unit, err).Showing(Log(ctx, unit.Name, began)).
		Then("Its whole log is in `journalctl -u %s`.", s.Unit)
}

// Renews reports whether the verb has a running unit read its configuration again.
func Renews(verb ident.Verb) bool { return verb == ident.Restart || verb == ident.Reload }
