package keeper

import (
	"context"

	"reeve/internal/core/durable"
	"reeve/internal/core/host"
	"reeve/internal/core/ipc"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
)

const notSealed = "not sealed"

// Trust is a keeper's way to what lies beyond its own files. A nil field is not used.
type Trust struct {
	// Restore puts back the configuration files that a plan's packages had before it.
	Restore func(context.Context, *host.Plan) (paths []string, err error)
}

// record is the keeper's one way into the journal.
func (k *Keeper) record(r journal.Record) (journal.Head, error) {
	if err := durable.Mkdir(k.State, 0o755); err != nil {
		return journal.Head{}, err
	}
	r.Request, r.Detail = k.scrub(r.Request), k.scrub(r.Detail)
	if k.scrub(string(r.Action)) != string(r.Action) {
		r.Action = nil
	}
	return k.journal.Append(r)
}

// glance is the check that comes with the history. It does not slow down as the journal grows.
func (k *Keeper) glance(context.Context) (protocol.Verified, error) {
	report, err := k.journal.Glance()
	return protocol.Verified{Report: report, Seal: notSealed}, err
}

func (k *Keeper) verify(context.Context, *ipc.Call) (any, error) {
	report, err := k.journal.Verify(nil)
	return protocol.Verified{Report: report, Seal: notSealed}, err
}

func (k *Keeper) witness(_ context.Context, call *ipc.Call) (any, error) {
	var w protocol.Witness
	err := call.Decode(&w)
	switch {
	case err != nil:
	case w.Line == "":
		w.Line, err = k.journal.Witness()
	default:
		_, err = k.journal.Holds(w.Line)
	}
	return w, err
}
