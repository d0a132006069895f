package change

import (
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// withNeeds adds to a request the packages that it needs first, as though it had asked for them too.
func (m Machine) withNeeds(r Request) Request {
	if m.Needs == nil || r.Undoing != nil {
		return r
	}
	needed := m.Needs(host.Request{Action: r.Action, Before: r.Before, After: r.After, Account: r.Account})
	if len(needed) == 0 {
		return r
	}
	r.After = r.After.Clone()
	for _, p := range needed {
		r.After.Packages[p] = genome.Want{Unfree: r.After.Packages[p].Unfree}
	}
	if r.Action != nil {
		r.Action = action.Join(append(action.Each(r.Action), action.Install{Packages: needed})...)
	}
	return r
}
