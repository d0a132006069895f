package systemd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

func (s *services) Plan(ctx context.Context, request host.Request, report host.Report) (*host.Plan, error) {
	var undone envelope
	var err error
	if request.Undoing != nil {
		past := *request.Undoing
		if undone, past.Plan, err = open(past.Plan); err != nil {
			return nil, err
		}
		request.Undoing = &past
	}
	request.Standing = slices.Clone(request.Standing)
	for i := range request.Standing {
		if _, request.Standing[i].Plan, err = open(request.Standing[i].Plan); err != nil {
			return nil, err
		}
	}
	request.Standing = slices.DeleteFunc(request.Standing, func(past host.Past) bool { return past.Plan == nil })

	if service, ok := request.Action.(action.Service); ok {
		return s.planService(ctx, request, service, report)
	}
	e, plan := envelope{Alone: undone.Alone}, &host.Plan{Genome: request.After.Clone(), Record: request.Record}
	if !e.Alone {
		if plan, err = s.Host.Plan(ctx, request, report); err != nil {
			return nil, err
		}
	}
	if request.Action == nil {
		err = s.converge(ctx, &e.Units, plan)
	} else if len(undone.Units.Back) > 0 {
		err = takeBack(ctx, &e.Units, &plan.Facts, undone.Units.Back)
	}
	if err != nil {
		return nil, err
	}
	return e.seal(plan)
}

// declarative reports whether the host's configuration, not systemctl, says what starts at boot.
func (s *services) declarative() bool { return s.Name() == "nixos" }

func (s *services) planService(ctx context.Context, request host.Request, service action.Service, report host.Report) (*host.Plan, error) {
	if !Running() {
		return nil, fault.Failed("cannot %s %s: systemd does not manage this machine", service.Verb, service.Unit)
	}
	verb := service.Verb
	if s.declarative() && concernsBoot(verb) {
		return s.planCapability(ctx, request, service, report)
	}
	unit, err := choose(ctx, service.Unit.String())
	if err != nil {
		return nil, err
	}
	e, plan := envelope{Alone: true}, &host.Plan{Genome: request.After.Clone(), Record: request.Record}
	// A refusal comes first, so that it does not depend on the unit's state.
	if _, err := weigh(ctx, unit, verb); err != nil {
		return nil, err
	}
	if err := possible(unit, verb); err != nil {
		return nil, err
	}
	if done(unit, verb) {
		state := map[action.Verb]string{action.Start: "running", action.Stop: "stopped", action.Enable: "enabled", action.Disable: "disabled"}
		plan.Facts.Warnings = []string{fmt.Sprintf("%s is already %s.", unit.Name, state[verb])}
	} else if err := e.Units.add(ctx, &plan.Facts, unit, verb); err != nil {
		return nil, err
	} else if len(e.Units.Back) == 0 && renews(verb) {
		plan.Facts.Irreversible = fmt.Sprintf("a %s leaves nothing to take back", verb)
	} else if len(e.Units.Back) == 0 {
		plan.Facts.Irreversible = "reeve never does the opposite to " + unit.Name
	}
	name, err := action.ParseUnit(unit.Name)
	if _, recorded := plan.Genome.Units[name]; err == nil && concernsBoot(verb) && (recorded || !done(unit, verb)) {
		plan.Genome.Units[name] = genome.Boot{Enabled: verb == action.Enable}
	}
	return e.seal(plan)
}

// planCapability enables or disables a unit of NixOS by the one means that
// reeve has there: it turns the capability that defines the unit on or off.
func (s *services) planCapability(ctx context.Context, request host.Request, service action.Service, report host.Report) (*host.Plan, error) {
	name := strings.ToLower(service.Unit.String())
	if controllable(name) {
		name = stemOf(name)
	}
	rows := capability.All()
	i := slices.IndexFunc(rows, func(row capability.Row) bool {
		defines := func(unit string) bool { return stemOf(unit) == name }
		return len(row.NixOS.Options) > 0 && (row.Name == name || slices.ContainsFunc(slices.Concat(row.NixOS.Units, row.Debian.Units), defines))
	})
	declared := fault.Failed("cannot %s %s: on NixOS your configuration says what starts at boot, and reeve changes that only for its own capabilities", service.Verb, service.Unit).
		Then("Edit the configuration, or ask to start or stop the unit for now.")
	if i < 0 {
		return nil, declared
	}
	setup := action.Setup{Capability: action.Capability(rows[i].Name), Off: service.Verb == action.Disable}
	if _, on := request.Before.Capabilities[setup.Capability]; !on && setup.Off {
		return nil, declared
	}
	request.Action, request.After = setup, request.After.Edit(setup, genome.Caller{})
	plan, err := s.Host.Plan(ctx, request, report)
	if err == nil && !plan.Facts.Empty() {
		plan.Facts.Warnings = append(plan.Facts.Warnings, fmt.Sprintf("On NixOS, to %s %s is to turn the whole capability %s %s.",
			service.Verb, service.Unit, setup.Capability, map[bool]string{false: "on", true: "off"}[setup.Off]))
	}
	return plan, err
}

// takeBack plans the way back afresh, as what depends on a unit may have
// changed. A step with nothing left to do becomes a mark, so that the change
// can still be undone.
func takeBack(ctx context.Context, d *draft, facts *host.Facts, back []Step) error {
	for _, step := range back {
		unit, found, err := first(ctx, []string{step.Unit.String()})
		switch {
		case err != nil:
			return err
		case !found:
			facts.Marks = append(facts.Marks, fmt.Sprintf("leave out %s, which no longer exists", step.Unit))
		case !done(unit, step.Verb):
			err = d.add(ctx, facts, unit, step.Verb)
		case len(facts.Units)+len(facts.Marks) == 0:
			facts.Marks = append(facts.Marks, fmt.Sprintf("leave %s, which is already as it was", step.Unit))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// converge plans what makes the units start at boot as the genome says.
func (s *services) converge(ctx context.Context, d *draft, plan *host.Plan) error {
	warn := func(format string, args ...any) {
		plan.Facts.Warnings = append(plan.Facts.Warnings, fmt.Sprintf(format, args...))
	}
	if len(plan.Genome.Units) > 0 && (s.declarative() || !Running()) {
		plan.Genome.Units = nil
		warn("On this machine reeve does not say which units start at boot, so the genome's are left out.")
	}
	for _, name := range unitsOf(plan.Genome) {
		verb := bootVerb(plan.Genome.Units[name].Enabled)
		if !controllable(name.String()) {
			return fault.Refused("cannot %s %s: the genome must name a service, socket, timer or path, with its suffix", verb, name)
		}
		unit, found, err := first(ctx, []string{name.String()})
		switch {
		case err != nil:
		case !found && len(plan.Facts.Add) > 0: // one of the packages may bring it
			d.Steps = append(d.Steps, Step{name, verb})
			plan.Facts.Units = append(plan.Facts.Units, host.UnitChange{Unit: name.String(), Verb: verb, Sensitive: true})
		case !found:
			warn("The genome names %s, which this machine does not have.", name)
		case !done(unit, verb):
			if err = possible(unit, verb); err == nil {
				err = d.add(ctx, &plan.Facts, unit, verb)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unitsOf(g genome.Genome) []action.Unit {
	return slices.SortedFunc(maps.Keys(g.Units), func(a, b action.Unit) int { return strings.Compare(a.String(), b.String()) })
}
