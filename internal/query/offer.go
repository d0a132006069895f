package query

import (
	"fmt"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/check"
	"reeve/internal/core/action"
)

// An Offer is a way on from an answer, which only the person can take: the review of a fix, or a query that needs their consent.
type Offer struct {
	Label    string // for a button
	Question string // that the button answers, if any
	Fix      action.Action
	Query    Query
}

// join makes the sections from that one on into one whole, which ends in the offers.
func (v *View) join(from int, offers ...Offer) {
	for i := from + 1; i < len(v.Sections); i++ {
		v.Sections[i].Joined = true
	}
	v.Sections[len(v.Sections)-1].Offers = offers
}

func offersOf(f check.Finding) []Offer {
	alone := View{Value: Diagnosis{Report: check.Report{Findings: []check.Finding{f}}}}
	return each(alone.Fixes(), func(fix action.Action) Offer {
		return Offer{Label: plain.Capital(Deeds(fix)) + "…", Fix: fix}
	})
}

// Deeds names in a few words what an action would do: "install gimp and start cups".
func Deeds(a action.Action) string {
	steps := action.Each(a)
	for len(steps) > 1 && steps[0].Kind() == (action.Source{}).Kind() { // they are only the way to the rest
		steps = steps[1:]
	}
	return plain.Clip(plain.List(each(steps, deedOf)), 80)
}

// deedOf names an action that has not been planned yet.
func deedOf(a action.Action) string {
	switch a := a.(type) {
	case action.Service:
		return fmt.Sprint(a.Verb, " ", strings.TrimSuffix(a.Unit.String(), ".service"))
	case action.Source:
		return fmt.Sprint(plain.Either(a.Off, "turn off ", "turn on "), a.Source)
	case action.Undo:
		return plain.Either(a.Change > 0, fmt.Sprint("undo change ", a.Change), "undo that change")
	}
	return strings.TrimSpace(string(a.Kind()) + " " + plain.Some(action.Names(action.PackagesOf(a)), 2))
}
