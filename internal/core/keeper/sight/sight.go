// Package sight serves the keeper's methods that read for an administrator what is closed to their account.
// They ask for no password, so all text is scrubbed before it leaves.
package sight

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
	"reeve/internal/core/stem/observe"
)

// A Desk has the stem do what takes more than the keeper's own rights. Who may ask is for the keeper's table to say.
type Desk struct{ Stem host.Stem }

// Limits on a log that is sent, in bytes.
const (
	maxField = 8 << 10
	maxLog   = 4 << 20
)

// ReadLog needs no stem, so it answers while a change is being made.
func (Desk) ReadLog(ctx context.Context, call *ipc.Call) (any, error) {
	var in observe.Log
	if err := decode(call, &in); err != nil {
		return nil, err
	}
	out, err := in.Command().Output(ctx)
	if _, exited := errors.AsType[*process.ExitError](err); exited && in.Boot != nil && *in.Boot < 0 {
		return protocol.Log{}, nil // there was no such boot
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	records := observe.ParseRecords(out)
	for _, name := range observe.Fields() {
		var column []*string
		for _, r := range records {
			column = append(column, new(r[name]))
		}
		if err := scrub(column...); err != nil {
			return nil, err
		}
		for i, text := range column {
			if _, has := records[i][name]; has {
				records[i][name] = strings.ToValidUTF8((*text)[:min(len(*text), maxField)], "")
			}
		}
	}
	first := len(records)
	for size := 0; first > 0 && size < maxLog; first-- {
		for _, text := range records[first-1] {
			size += len(text)
		}
	}
	return protocol.Log{Records: records[first:]}, nil
}

func (d Desk) SocketHolders(ctx context.Context, call *ipc.Call) (any, error) {
	return ask(ctx, d, call, &observe.Sockets{}, func(*observe.Holders) []*string { return nil })
}

func (d Desk) DeletedFiles(ctx context.Context, call *ipc.Call) (any, error) {
	return ask(ctx, d, call, &observe.Deleted{}, func(out *observe.HeldFiles) (texts []*string) {
		for i := range out.Files {
			texts = append(texts, &out.Files[i].Path)
		}
		return texts
	})
}

func (d Desk) CheckDaemon(ctx context.Context, call *ipc.Call) (any, error) {
	return ask(ctx, d, call, &observe.Check{}, func(out *observe.Checked) []*string { return []*string{&out.Command, &out.Output} })
}

func (d Desk) DaemonLogs(ctx context.Context, call *ipc.Call) (any, error) {
	return ask(ctx, d, call, &observe.OwnLogs{}, func(out *observe.LogFiles) (texts []*string) {
		for i := range out.Files {
			texts = append(texts, &out.Files[i].Path, &out.Files[i].End)
		}
		return texts
	})
}

// ask has the stem perform the operation that a call fills in, and scrubs the texts of its result.
func ask[Out any](ctx context.Context, d Desk, call *ipc.Call, op host.Operation, texts func(*Out) []*string) (any, error) {
	if err := decode(call, op); err != nil {
		return nil, err
	}
	var out Out
	if err := d.Stem.Do(ctx, op, &out, nil); err != nil {
		return nil, err
	}
	if err := scrub(texts(&out)...); err != nil {
		return nil, err
	}
	return out, nil
}

func decode(call *ipc.Call, in interface{ Validate() error }) error {
	if err := call.Decode(in); err != nil {
		return err
	} else if err := in.Validate(); err != nil {
		return fault.Usage("%w", err)
	}
	return nil
}

// scrub fails unless it knows every registered secret.
func scrub(texts ...*string) error {
	set, err := secret.Machine().Load()
	if err != nil {
		return err
	}
	pieces := make([]string, len(texts))
	for i, text := range texts {
		pieces[i] = *text
	}
	for i, piece := range set.ScrubPieces(pieces) {
		*texts[i] = strings.ToValidUTF8(piece, "\uFFFD")
	}
	return nil
}
