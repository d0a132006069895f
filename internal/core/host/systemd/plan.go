package systemd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

func (s *services) Plan(ctx context.Context, request host.Request, _ host.Report) (*host.Plan, error) {
	var d draft
	var err error
	part := &host.Plan{Genome: request.After}
	switch {
	case request.Action == nil:
		if len(request.Before.Units)+len(request.After.Units) == 0 {
			return nil, nil
		}
		err = s.converge(ctx, &d, part, len(request.Planned.Add) > 0)
	case request.Undoing != nil:
		var undone draft
		if undone, err = draftOf(request.Undoing.Plan); err == nil {
			err = takeBack(ctx, &d, &part.Facts, undone.Back)
		}
	default:
		err = d.ask(ctx, part, request)
	}
	if err == nil {
		part.Detail, err = json.Marshal(d)
	}
	return part, err
}

// ask plans the verbs of a request in their order, each from the state in which the one before leaves its unit.
func (d *draft) ask(ctx context.Context, part *host.Plan, request host.Request) error {
	var final []string // why a step has no way back
	for _, a := range action.Each(request.Action) {
		service, ok := a.(action.Service)
		if !ok {
			continue
		} else if !Running() {
			return fault.Failed("cannot %s %s: systemd does not manage this machine", service.Verb, service.Unit)
		}
		steps, back := len(d.Steps), len(d.Back)
		name, err := d.askOne(ctx, part, service, slices.ContainsFunc(request.Planned.Add, func(p host.Package) bool { return p.Service }))
		switch {
		case err != nil:
			return err
		case len(d.Steps) == steps || len(d.Back) > back:
		case stem.Renews(service.Verb):
			final = append(final, fmt.Sprintf("a %s leaves nothing to take back", service.Verb))
		default:
			final = append(final, "reeve never does the opposite to "+name)
		}
	}
	if len(final) > 0 && len(d.Back) == 0 && request.Planned.Empty() {
		part.Facts.Irreversible = final[0]
	} else if part.Facts.Lasting = len(final) > 0; part.Facts.Lasting {
		part.Facts.Warnings = append(part.Facts.Warnings, "An undo takes back only a part: "+final[0]+".")
	}
	return nil
}

// askOne returns the unit's real name. arriving says that packages come first, and may bring it.
func (d *draft) askOne(ctx context.Context, part *host.Plan, service action.Service, arriving bool) (string, error) {
	verb := service.Verb
	unit, err := choose(ctx, service.Unit.String())
	if fault.Has(err, noSuchUnit) && arriving {
		name := service.Unit
		if !stem.Controllable(name.String()) {
			if name, err = action.ParseUnit(name.String() + ".service"); err != nil {
				return "", err
			}
		}
		if d.await(&part.Facts, name, verb); concernsBoot(verb) {
			part.Genome.Units[name] = genome.Boot{Enabled: verb == action.Enable}
		}
		return "", nil
	} else if err != nil {
		return "", err
	}
	if verb == action.Start && !arriving {
		if behind := Behind(unit, Instances(ctx, unit)); behind.Active == "failed" {
			unit = behind
		}
	}
	d.foresee(&unit)
	// A refusal comes first, so that it does not depend on the unit's state.
	if _, err := stem.Weigh(ctx, unit, verb); err != nil {
		return "", err
	}
	if err := possible(unit, verb); err != nil {
		return "", err
	}
	if done(unit, verb) {
		state := map[action.Verb]string{action.Start: "running", action.Stop: "stopped", action.Enable: "enabled", action.Disable: "disabled"}
		part.Facts.Warnings = append(part.Facts.Warnings, fmt.Sprintf("%s is already %s.", unit.Name, state[verb]))
	} else if err := d.add(ctx, &part.Facts, unit, verb); err != nil {
		return "", err
	}
	name, err := action.ParseUnit(unit.Name)
	if _, recorded := part.Genome.Units[name]; err == nil && concernsBoot(verb) && (recorded || !done(unit, verb)) {
		part.Genome.Units[name] = genome.Boot{Enabled: verb == action.Enable}
	}
	return unit.Name, nil
}

// foresee puts a unit in the state in which the draft's steps so far leave it.
func (d *draft) foresee(unit *Unit) {
	for _, step := range d.Steps {
		if step.Unit.String() == unit.Name {
			unit.Active = cmp.Or(map[action.Verb]string{action.Start: "active", action.Stop: "inactive"}[step.Verb], unit.Active)
			unit.File = cmp.Or(map[action.Verb]string{action.Enable: "enabled", action.Disable: "disabled"}[step.Verb], unit.File)
		}
	}
}

// await adds a step for a unit that one of the change's packages may bring.
func (d *draft) await(facts *host.Facts, name action.Unit, verb action.Verb) {
	d.Steps = append(d.Steps, stem.Step{Unit: name, Verb: verb})
	d.Back = append([]stem.Step{{Unit: name, Verb: map[bool]action.Verb{true: action.Disable, false: action.Stop}[concernsBoot(verb)]}}, d.Back...)
	facts.Units = append(facts.Units, host.UnitChange{Unit: name.String(), Verb: verb, Sensitive: true})
}

// AsCapability enables or disables a unit of NixOS by the one means that reeve
// has there: it turns the capability that defines the unit on or off. Any other action stays as it is.
func AsCapability(a action.Action, before genome.Genome) (_ action.Action, note string, err error) {
	service, ok := a.(action.Service)
	if !ok || !concernsBoot(service.Verb) {
		return a, "", nil
	}
	name := strings.ToLower(service.Unit.String())
	if stem.Controllable(name) {
		name = stem.Bare(name)
	}
	rows := capability.All()
	i := slices.IndexFunc(rows, func(row capability.Row) bool {
		defines := func(unit string) bool { return stem.Bare(unit) == name }
		return len(row.NixOS.Options) > 0 && (row.Name == name || slices.ContainsFunc(slices.Concat(row.NixOS.Units, row.Debian.Units), defines))
	})
	declared := fault.Failed("cannot %s %s: on NixOS your configuration says what starts at boot, and reeve changes that only for its own capabilities", service.Verb, service.Unit).
		Then("Edit the configuration, or ask to start or stop the unit for now.")
	if i < 0 {
		return nil, "", declared
	}
	setup := action.Setup{Capability: action.Capability(rows[i].Name), Off: service.Verb == action.Disable}
	if _, on := before.Capabilities[setup.Capability]; !on && setup.Off {
		return nil, "", declared
	}
	return setup, fmt.Sprintf("On NixOS, to %s %s is to turn the whole capability %s %s.",
		service.Verb, service.Unit, setup.Capability, map[bool]string{false: "on", true: "off"}[setup.Off]), nil
}

// takeBack plans the way back afresh, as what depends on a unit may have
// changed. A step with nothing left to do becomes a mark, so that the change
// can still be undone.
func takeBack(ctx context.Context, d *draft, facts *host.Facts, back []stem.Step) error {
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
func (s *services) converge(ctx context.Context, d *draft, plan *host.Plan, arriving bool) error {
	warn := func(format string, args ...any) {
		plan.Facts.Warnings = append(plan.Facts.Warnings, fmt.Sprintf(format, args...))
	}
	if len(plan.Genome.Units) > 0 && (s.declared || !Running()) {
		plan.Genome.Units = nil
		warn("On this machine reeve does not say which units start at boot, so those that were asked for are left out.")
	}
	for _, name := range unitsOf(plan.Genome) {
		verb := bootVerb(plan.Genome.Units[name].Enabled)
		if !stem.Controllable(name.String()) {
			return fault.Refused("cannot %s %s: the genome must name a service, socket, timer or path, with its suffix", verb, name)
		}
		unit, found, err := first(ctx, []string{name.String()})
		switch {
		case err != nil:
		case !found && arriving:
			d.await(&plan.Facts, name, verb)
		case !found:
			warn("%s was asked for, and this machine does not have it.", name)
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
