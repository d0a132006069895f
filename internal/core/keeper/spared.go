package keeper

import (
	"maps"
	"slices"

	"reeve/internal/base/ipc"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// These fill the table's column of calls that no limit refuses: those that stop
// something or keep it from running out, and those that a command makes on its way there.

func always(*Keeper, *ipc.Call) bool { return true }

// whileKeepable holds while a change is on trial or a package is being tried.
func whileKeepable(k *Keeper, _ *ipc.Call) bool {
	if last, _ := k.course.Store.Last(); last != nil && last.Outcome == protocol.OnTrial {
		return true
	}
	return len(k.tried()) > 0
}

// keepsTried holds for the person's request to install only what is being tried.
func keepsTried(k *Keeper, call *ipc.Call) bool {
	var r protocol.Request
	if call.Decode(&r) != nil || r.Action == nil || r.Principal != "" && r.Principal != policy.Owner {
		return false
	}
	install, ok := r.Action.Action.(action.Install)
	if !ok {
		return false
	}
	tried := k.tried()
	return !slices.ContainsFunc(install.Packages, func(p action.Package) bool { return !slices.Contains(tried, p) })
}

func (k *Keeper) tried() []action.Package {
	now, _ := k.course.Store.Applied()
	wants := now.Genome.Packages
	return slices.DeleteFunc(slices.Collect(maps.Keys(wants)), func(p action.Package) bool { return wants[p].Until.IsZero() })
}

// withToken holds for a proposal of the caller's own, which was admitted when it was made.
func withToken(k *Keeper, call *ipc.Call) bool {
	var in protocol.Apply
	call.Peek(&in)
	k.proposals.mu.Lock()
	defer k.proposals.mu.Unlock()
	p, err := k.proposals.find(in.Token, call.Peer.UID)
	return err == nil && p.state == waiting
}
