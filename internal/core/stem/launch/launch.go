// Package launch is the keeper's side of the stem: it starts one for each operation, and reads its replies.
package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem"
	"reeve/internal/core/stem/operation"
)

// turnLock is held by the keeper whose request is in the folder.
const turnLock = "turn.lock"

// A Runner is the keeper's side of the stem: a host.Stem.
type Runner struct {
	// Dir is the stem's working folder. It is made when first needed.
	Dir string
	// Launch runs the stem once, and stops it when ctx ends: Child or Unit.
	Launch func(ctx context.Context, dir string) error
	// Patience, if set, is how long an operation waits for another to end. Otherwise it waits for as long as that takes.
	Patience time.Duration
}

// Child runs the stem as a child that outlives its parent, so that killing the
// keeper does not cut an activation short.
func Child(ctx context.Context, dir string) error {
	program, err := process.Sibling("reeve-stem")
	if err != nil {
		return err
	}
	// The package manager needs the proxy that the caller's own would use.
	return process.Command{Program: program, Dir: dir, Env: process.ProxyEnv(), Timeout: process.Forever, Survives: true}.Run(ctx)
}

const unit = "reeve-stem.service"

// Unit has systemd run the stem, outside the keeper's sandbox.
func Unit(ctx context.Context, _ string) error {
	systemctl := func(ctx context.Context, verb string) error {
		return process.Command{Program: "systemctl", Args: []string{"--no-ask-password", verb, unit}, Timeout: process.Forever}.Run(ctx)
	}
	err := systemctl(ctx, "start")
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), systemctl(context.WithoutCancel(ctx), "stop"))
	}
	// systemctl's last line says only where to look.
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.Stderr != "" {
		first, _, _ := strings.Cut(exit.Stderr, "\n")
		return errors.New(strings.TrimSuffix(plain.Clip(first, 300), "."))
	}
	return err
}

// Do implements host.Stem.
func (r Runner) Do(ctx context.Context, op operation.Operation, result any, report operation.Report) error {
	if err := errors.Join(durable.Mkdir(filepath.Dir(r.Dir), 0o755), durable.Mkdir(r.Dir, 0o700)); err != nil {
		return err
	}
	unlock, err := r.turn()
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(r.Idle(), ctx.Err()); err != nil {
		return err
	}
	replies, err := r.post(op)
	defer os.Remove(filepath.Join(r.Dir, stem.RequestFile))
	if err != nil {
		return err
	}
	defer replies.Close()

	var last stem.Reply
	lines := process.Lines(func(line []byte) {
		var next stem.Reply
		if json.Unmarshal(bytes.Clone(line), &next) != nil {
			return
		} else if next.Progress != nil && report != nil {
			report(*next.Progress)
		} else if next.Done {
			last = next
		}
	})
	err = r.follow(ctx, func() { io.Copy(lines, replies) })
	switch {
	case last.Fault != nil && ctx.Err() == nil:
		return last.Fault
	case ctx.Err() != nil && (last.Fault != nil || !last.Done):
		return ctx.Err()
	case !last.Done && fault.Has(err, stem.NotStarted):
		return err
	case !last.Done:
		return fault.Failed("the stem ended before it had finished %s: %w", op.Name(), cmp.Or(err, errors.New("it gave no answer"))).
			WithCode(stem.Interrupted)
	case result == nil:
		return nil
	}
	return json.Unmarshal(last.Result, result)
}

func (r Runner) turn() (unlock func(), err error) {
	path := filepath.Join(r.Dir, turnLock)
	if r.Patience == 0 {
		return durable.Lock(path)
	}
	for start := time.Now(); time.Since(start) < r.Patience; time.Sleep(20 * time.Millisecond) {
		if unlock, err = durable.TryLock(path); !errors.Is(err, durable.ErrLocked) {
			return unlock, err
		}
	}
	return nil, fault.Failed("it is busy with another request")
}

// Idle takes back any request that a dead keeper left, and waits until no stem is at work.
func (r Runner) Idle() error {
	os.Remove(filepath.Join(r.Dir, stem.RequestFile))
	unlock, err := durable.Lock(filepath.Join(r.Dir, stem.RunningLock))
	if err == nil {
		unlock()
	} else if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// post writes the request, and returns the empty reply file.
func (r Runner) post(op operation.Operation) (*os.File, error) {
	parameters, err := json.Marshal(op)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(stem.Request{Format: stem.Format, Operation: op.Name(), Parameters: parameters})
	if err != nil {
		return nil, err
	} else if len(data) > stem.MaxRequest {
		return nil, fault.Failed("cannot ask the stem for %s: the request is larger than the limit of %d MiB", op.Name(), stem.MaxRequest>>20).
			WithCode(operation.Untouched).Then("Ask for it in smaller parts.")
	}
	if err := os.WriteFile(filepath.Join(r.Dir, stem.RequestFile), data, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.Dir, stem.ReplyFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}

func (r Runner) unread() bool {
	_, err := os.Stat(filepath.Join(r.Dir, stem.RequestFile))
	return err == nil
}

// follow launches the stem, and calls read now and then until it has ended.
func (r Runner) follow(ctx context.Context, read func()) error {
	ended := make(chan error, 1)
	go func() {
		err := r.Launch(ctx, r.Dir)
		// systemd joins a start to that of a stem which is just ending, and which leaves our request unread.
		if r.unread() && ctx.Err() == nil {
			err = r.Launch(ctx, r.Dir)
		}
		if r.unread() {
			err = fault.Failed("cannot start the stem: %w", cmp.Or(err, errors.New("it left its request unread"))).WithCode(stem.NotStarted).
				Then("See `reeve doctor`.")
		}
		// The launcher can end before the stem does, as when systemd re-executes itself.
		ended <- errors.Join(err, r.Idle())
	}()
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			read()
		case err := <-ended:
			read()
			return err
		}
	}
}
