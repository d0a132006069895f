package query

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/catalogue"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/check"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
)

// Diagnose runs the checks of an area, or all of them. The value of its view is a Diagnosis.
type Diagnose struct {
	Area    action.Area `json:"area,omitzero"`
	Subject string      `json:"subject,omitzero"`
	Printed string      `json:"-"`
}

// A Diagnosis is a report as an audience gets it.
type Diagnosis struct {
	check.Report
	Untrusted bool `json:"untrusted,omitzero"` // it quotes logs, which anyone may write to
}

func (q Diagnose) Deed() string {
	return plain.Line("look for what is wrong " + plain.Either(q.Area == "", "", "with ") + string(q.Area) + " " + q.Subject)
}

func (Diagnose) Label() provenance.Label {
	return provenance.Label{Kind: provenance.Log, Source: "in a diagnosis", Class: policy.Machine}
}

func (q Diagnose) Check() error { return usage(action.Validate(action.Diagnose(q))) }

func (q Diagnose) answer(ctx context.Context, a Asker) (View, error) {
	if a.Audience != Person && strings.Contains(q.Subject, "/") {
		return View{}, fault.Refused("a path is examined only for the person: name a service or a command")
	}
	var unscrubbed error
	m := a.machine(ctx)
	m.Probing = a.probing
	m.Scrub = func(text string) string {
		if unscrubbed != nil || text == "" {
			return text
		}
		clean, err := a.Keeper.ScrubValues(ctx, text)
		unscrubbed = err
		return plain.Either(err == nil, clean, text)
	}
	m.Printed = q.Printed
	r := m.Diagnose(ctx, q.Area, strings.TrimSpace(q.Subject))
	if ctx.Err() != nil {
		return View{}, ctx.Err()
	} else if unscrubbed != nil && a.Audience != Person {
		return View{}, fmt.Errorf("cannot check the diagnosis for registered secrets: %w", unscrubbed)
	}
	v := View{Title: "Diagnosis", Value: Diagnosis{r, a.Audience == Client}}
	for _, f := range r.Findings {
		start := len(v.Sections)
		v.add("", row(f.Cause).in(plain.Either(f.Level == host.Problem, Bad, Caution)))
		v.add("", each(f.Evidence, func(e check.Evidence) Row { return row("  "+e.Origin+" ", e.Text) })...)
		v.add("", append(recent(r, f.Recent), row("  "+f.Remedy))...)
		v.join(start, offersOf(f)...)
	}
	if len(r.Findings) == 0 {
		v.add("", row(plain.Either(len(r.RuledOut) > 0, "Found nothing wrong in what reeve could check.", "reeve could not check this.")))
		v.add("", recent(r, r.Recent)...)
	}
	if !slices.ContainsFunc(r.Findings, func(f check.Finding) bool { return f.Level == host.Problem }) {
		v.add("Ruled out", each(r.RuledOut, func(ruled check.Ruled) Row { return row(plain.Sentence(ruled.Text)).in(Aside) })...)
	}
	v.add("Not seen", sentences(Aside, r.Unseen...)...)
	if question := v.ProbeQuestion(); question != "" && a.Audience == Person {
		v.Sections[len(v.Sections)-1].Offers = []Offer{{Label: "Send the test packets", Question: question, Query: Probe{}}}
	}
	if unscrubbed != nil && len(r.Findings) > 0 {
		v.Notes = append(v.Notes, "Only known shapes of secret were removed, as this account cannot read the registered ones.")
	}
	return v, nil
}

func recent(r check.Report, changes []check.Change) []Row {
	if len(changes) == 0 && r.Traced {
		return []Row{say("  No change by reeve or the package manager touched this in the last %d days.", check.RecentDays).in(Aside)}
	}
	return each(changes, func(c check.Change) Row {
		what := c.Title
		if len(c.Moves) > 0 {
			what += " (" + strings.Join(each(c.Moves, func(m machine.Move) string { return moveRow(m).Text(" ") }), ", ") + ")"
		}
		switch {
		case c.Brought:
			return say("  Recently, at %s, %s installed it.", plain.Minute(c.Time), plain.Either(c.ID != 0, fmt.Sprint("change ", c.ID), plain.Line(c.By)))
		case c.Undoable && c.Run != "":
			return say("  Recently, at %s, %s touched this: %s. `reeve undo %s` takes it back.", plain.Minute(c.Time), plain.Line(c.By), plain.Line(what), c.Run)
		case c.Undoable:
			return say("  Recently, at %s, change %d touched this: %s. `reeve undo %[2]d` takes it back.", plain.Minute(c.Time), c.ID, plain.Line(what))
		case c.By != "":
			return say("  Recently, at %s, %s touched this: %s.", plain.Minute(c.Time), plain.Line(c.By), plain.Line(what))
		}
		return say("  Recently, at %s, %s.", plain.Minute(c.Time), what)
	})
}

// Fixes returns what a diagnosis would have the person review: each finding's own fix, and then the undo of the
// last change that touched it. For any other view it is empty.
func (v View) Fixes() (fixes []action.Action) {
	d, _ := v.Value.(Diagnosis)
	offer := func(a action.Action) {
		if !slices.ContainsFunc(fixes, func(other action.Action) bool { return reflect.DeepEqual(a, other) }) {
			fixes = append(fixes, a)
		}
	}
	for _, f := range d.Findings {
		if f.Fix != nil {
			offer(f.Fix.Action)
		}
		// Where something else came later, the undo is only named.
		if len(f.Recent) > 0 && f.Recent[0].Undoable && !f.Recent[0].Brought {
			offer(action.Undo{Change: f.Recent[0].ID, Run: f.Recent[0].Run})
		}
	}
	return fixes
}

// machine is this one, as the checks see it.
func (a Asker) machine(ctx context.Context) check.Machine {
	return check.Machine{
		Root: "/", Packages: a.Host.Packages, Now: a.Now, Progress: a.Report, Discreet: a.Audience != Person, Keeper: a.Keeper,
		Output:  func(ctx context.Context, c process.Command) ([]byte, error) { return c.Output(ctx) },
		Changes: func() ([]check.Change, error) { return a.recentChanges(ctx) },
		Updates: func() ([]host.Package, error) {
			status, err := a.Keeper.Status(ctx)
			return status.Updates, err
		},
		Cleanable: func() ([]host.Deletion, error) {
			p, err := a.Keeper.Plan(ctx, protocol.Request{Action: &action.Box{Action: action.Clean{}}, Principal: policy.Owner})
			return p.Review.Delete, err
		},
		Supply: func(thing wanted.Thing) (string, error) {
			// The usual way to the catalogue may fetch lists, or evaluate nixpkgs.
			c, err := catalogue.Existing()
			if err != nil && a.Host.KnowsUpdates {
				c, err = catalogue.Open(ctx, catalogue.Options{Offline: true, Report: a.Report})
			}
			if err != nil {
				return "", err
			}
			defer c.Close()
			if match := c.Supply(thing); match.Found {
				return match.Name, nil
			} else if entry, found := c.Lookup(thing.Name); found && thing.Kind == wanted.Command {
				return entry.Name, nil
			}
			return "", c.Err()
		},
	}
}
