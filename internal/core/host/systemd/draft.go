package systemd

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

// A draft is the part of a plan that concerns units.
type draft struct {
	Steps []stem.Step `json:"steps"`
	Back  []stem.Step `json:"back"` // they restore the earlier state, in this order
	// Invocations has, for each unit that is to restart, the run that was under way.
	Invocations map[string]string `json:"invocations,omitempty"`
}

// done reports whether the verb would leave the unit as it is.
func done(unit Unit, verb action.Verb) bool {
	switch verb {
	case action.Start, action.Stop:
		return unit.Up() == (verb == action.Start)
	case action.Enable, action.Disable:
		return unit.Enabled() == (verb == action.Enable)
	}
	return false
}

func concernsBoot(verb action.Verb) bool { return verb == action.Enable || verb == action.Disable }

func bootVerb(enabled bool) action.Verb {
	if enabled {
		return action.Enable
	}
	return action.Disable
}

// possible says why systemd would not carry out the verb.
func possible(unit Unit, verb action.Verb) error {
	cannot := func(cause string) *fault.Error { return fault.Failed("cannot %s %s: %s", verb, unit.Name, cause) }
	switch {
	case unit.Load == "masked" && verb != action.Stop && verb != action.Disable:
		return cannot("it is masked").Then("If that is no longer wanted, run `sudo systemctl unmask %s`.", unit.Name)
	case unit.Load == "masked":
	case unit.Load != "loaded" && verb != action.Stop:
		return cannot("its unit file is faulty").Then("`systemctl status %s` says how.", unit.Name)
	case concernsBoot(verb) && !slices.Contains([]string{"enabled", "disabled", "enabled-runtime"}, unit.File):
		if len(unit.TriggeredBy) > 0 {
			return cannot("it is started by "+plain.List(unit.TriggeredBy)).Then("Ask to %s that.", verb)
		}
		return cannot(fmt.Sprintf("it has no setting for boot (systemd calls it %s)", unit.File))
	case verb == action.Reload && !unit.Up():
		return cannot("it is not running").Then("It reads its configuration when it starts: run `reeve start %s`.", unit.Name)
	case verb == action.Reload && !unit.Reloads:
		return cannot("it has no way to reload").Then("`reeve restart %s` has it read its configuration, and stops it for a moment.", unit.Name)
	case verb == action.Reload:
	case !concernsBoot(verb) && !unit.Manual:
		return cannot("it is started and stopped only by other units")
	}
	return nil
}

// add puts one step in the draft, its way back in front of the others, and
// all that it reaches in the facts.
func (d *draft) add(ctx context.Context, facts *host.Facts, unit Unit, verb action.Verb) error {
	if verb == action.Restart && !unit.Up() {
		verb = action.Start
	}
	s, err := stem.Weigh(ctx, unit, verb)
	if err != nil {
		return err
	}
	name, err := action.ParseUnit(unit.Name)
	if err != nil {
		return err
	}
	if verb == action.Enable {
		s.Stopped = nil // its rivals stop at the next boot, which is no part of this change
	}
	change := host.UnitChange{Unit: unit.Name, Verb: verb, Sensitive: sensitive(s, verb)}
	if check := stem.CheckOf(unit); check != nil && stem.Renews(verb) {
		change.Check = stem.Spell(check)
	}
	// What a firewall or SSH loads anew may open the machine, or close it.
	change.Sensitive = change.Sensitive || verb == action.Reload && (unit.Protects() || stem.RoleOf(unit, connective()) != "")
	for _, other := range s.Stopped {
		if other.Name != unit.Name && !slices.Contains(change.Dependents, other.Name) {
			change.Dependents = append(change.Dependents, other.Name)
		}
	}
	if verb == action.Restart {
		if d.Invocations == nil {
			d.Invocations = map[string]string{}
		}
		d.Invocations[unit.Name] = unit.Invocation
	}
	d.Steps, d.Back = append(d.Steps, stem.Step{Unit: name, Verb: verb}), append(back(s, unit, verb), d.Back...)
	facts.Units, facts.Warnings = append(facts.Units, change), append(facts.Warnings, warnings(s, unit, verb)...)
	return nil
}

// sensitive reports whether the verb may start a listener, or stops something
// that protects the machine. Nothing says beforehand whether a service will
// listen, so each one that can reach the network counts as a listener.
func sensitive(s stem.Sweep, verb action.Verb) bool {
	mayListen := func(u Unit) bool { return len(u.Listen) > 0 || u.Type != "" && !u.Offline }
	connects := func(u Unit) bool { return stem.RoleOf(u, connective()) != "" }
	return slices.ContainsFunc(s.Stopped, Unit.Protects) ||
		!stem.Renews(verb) && (slices.ContainsFunc(s.Started, mayListen) || slices.ContainsFunc(s.Stopped, connects))
}

// back returns the steps that take the verb back, without any that would be refused.
func back(s stem.Sweep, unit Unit, verb action.Verb) (steps []stem.Step) {
	add := func(verb action.Verb, barred []stem.Role, units ...Unit) {
		for _, u := range units {
			if name, err := action.ParseUnit(u.Name); err == nil && stem.Controllable(u.Name) && stem.RoleOf(u, barred) == "" && (u.Manual || concernsBoot(verb)) {
				steps = append(steps, stem.Step{Unit: name, Verb: verb})
			}
		}
	}
	switch verb {
	case action.Enable:
		add(action.Disable, stem.Vital(), unit)
	case action.Disable:
		add(action.Enable, stem.Forbidden(), unit)
	case action.Start, action.Stop:
		add(action.Stop, stem.Vital(), s.Started...)
		add(action.Start, stem.Forbidden(), s.Stopped...)
	}
	return steps
}

func warnings(s stem.Sweep, unit Unit, verb action.Verb) (warnings []string) {
	when := map[action.Verb]string{action.Disable: " from the next boot on", action.Restart: " for a moment, or for good if it does not come back"}[verb]
	for _, u := range s.Stopped {
		if gives := stem.RoleOf(u, connective()); gives != "" {
			warnings = append(warnings, fmt.Sprintf("Without %s, %s is down%s. If you are connected from elsewhere, this can lock you out.", u.Name, gives, when))
		} else if gives := stem.RoleOf(u, stem.Protective()); gives != "" {
			warnings = append(warnings, fmt.Sprintf("Without %s, the machine lacks %s%s.", u.Name, gives, when))
		}
	}
	switch {
	case verb == action.Stop && len(unit.TriggeredBy) > 0:
		warnings = append(warnings, fmt.Sprintf("%s can start it again.", plain.List(unit.TriggeredBy)))
	case verb == action.Disable && unit.Up():
		warnings = append(warnings, fmt.Sprintf("%s keeps running until it is stopped.", unit.Name))
	case verb == action.Enable && !unit.Up():
		warnings = append(warnings, fmt.Sprintf("%s does not run until the next boot, or until it is started.", unit.Name))
	}
	return warnings
}
