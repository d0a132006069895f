package systemd

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

// Operations returns the zero value of each of this package's operations.
func Operations() []host.Operation { return []host.Operation{&Control{}, &Vacuum{}} }

// A Step is one verb for one unit. Enable and Disable concern the next boot only.
type Step struct {
	Unit action.Unit `json:"unit"` // with its suffix
	Verb action.Verb `json:"verb"`
}

// Control is the operation that starts, stops, restarts, enables and disables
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
		if err := action.Validate(action.Service(step)); err != nil {
			return err
		}
		if !controllable(step.Unit.String()) {
			return fmt.Errorf("%s is not a service, socket, timer or path", step.Unit)
		}
	}
	return nil
}

func (c *Control) Perform(ctx context.Context, report host.Report) (any, error) {
	for _, step := range c.Steps {
		name := step.Unit.String()
		report(host.Progress{Step: "Asking systemd", Detail: string(step.Verb) + " " + name, Percent: -1})
		units, err := Show(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(units) != 1 || !units[0].Exists() {
			if slices.Contains([]action.Verb{action.Stop, action.Disable}, step.Verb) {
				continue
			}
			return nil, fault.Failed("cannot %s %s: there is no such unit", step.Verb, name)
		}
		if _, err := weigh(ctx, units[0], step.Verb); err != nil {
			return nil, err
		}
		command := systemctl(string(step.Verb), "--", units[0].Name)
		command.Timeout = 10 * time.Minute
		if err := command.Run(ctx); err != nil {
			return nil, failure(ctx, step, err)
		}
	}
	return nil, nil
}

// failure prefers the unit's result to systemctl's last line, which only says where to look.
func failure(ctx context.Context, step Step, err error) error {
	if units, _ := Show(ctx, step.Unit.String()); len(units) == 1 && units[0].Result != "success" && units[0].Result != "" {
		err = fmt.Errorf("it failed (%s)", units[0].Result)
	}
	return fault.Failed("cannot %s %s: %w", step.Verb, step.Unit, err).Then("Its log is in `journalctl -u %s`.", step.Unit)
}
