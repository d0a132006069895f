package keeper

import (
	"context"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
)

// remoteTrial is the trial of a change to SSH or the firewall from a remote login, unless the caller names another.
const remoteTrial = 5 * time.Minute

// trialOf returns how long a proposal is on trial, in seconds. A remote caller can choose the length, but not to have none.
func trialOf(p *proposal) int {
	if p.plan.Facts.Remote != "" && p.terms.TrialSeconds == 0 {
		return int(remoteTrial / time.Second)
	}
	return p.terms.TrialSeconds
}

func (k *Keeper) keep(ctx context.Context, call *ipc.Call) (any, error) {
	return k.endTrial(func(ctx context.Context, report host.Report) (*history.Entry, error) {
		return k.course.Keep(ctx, report, func(c *history.Entry) error { return k.provesWayIn(ctx, call.Peer.PID, c) })
	})(ctx, call)
}

// provesWayIn refuses to keep a remote login's change unless the caller has got in since it was made.
// A connection that was open before shows nothing: neither sshd nor the firewall ends one.
func (k *Keeper) provesWayIn(ctx context.Context, caller int, c *history.Entry) error {
	if c.Remote == "" {
		return nil
	}
	route, since, err := k.Machine.Login(ctx, caller)
	if err != nil {
		return err
	}
	var why, how string
	switch made := c.Until.Add(-time.Duration(c.TrialSeconds) * time.Second); {
	case route == "":
		why = "this is not a remote login"
	case !since.After(made):
		why, how = "this connection is older than the change", " Use `ssh -S none` if ssh shares connections, and stay outside tmux or screen."
	case route == host.Loopback && c.Remote != host.Loopback:
		why = "this connection comes from the machine itself"
	default:
		return nil
	}
	return fault.Refused("cannot keep change %d: %s, so it does not show that you can still get in", c.ID, why).WithCode("old-connection").
		Then("Log in again from your own machine, and run `reeve keep` there.%s Otherwise it is reverted at %s.", how, c.Until.Local().Format(time.TimeOnly))
}
