package stem

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/process"
)

// A Runner is the keeper's side of the stem: a host.Stem.
type Runner struct {
	// Dir is the stem's working folder. It is made when first needed.
	Dir string
	// Launch runs the stem once, and stops it when ctx ends: Child or Unit.
	Launch func(ctx context.Context, dir string) error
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

// Unit has systemd run the stem, outside the keeper's sandbox.
func Unit(ctx context.Context, _ string) error {
	systemctl := func(ctx context.Context, verb string) error {
		return process.Command{Program: "systemctl", Args: []string{"--no-ask-password", verb, "reeve-stem.service"}, Timeout: process.Forever}.Run(ctx)
	}
	err := systemctl(ctx, "start")
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), systemctl(context.WithoutCancel(ctx), "stop"))
	}
	return err
}

// Do implements host.Stem.
func (r Runner) Do(ctx context.Context, operation host.Operation, result any, report host.Report) error {
	if err := errors.Join(durable.Mkdir(filepath.Dir(r.Dir), 0o755), durable.Mkdir(r.Dir, 0o700)); err != nil {
		return err
	}
	unlock, err := durable.Lock(filepath.Join(r.Dir, turnLock))
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(r.Idle(), ctx.Err()); err != nil {
		return err
	}
	replies, err := r.post(operation)
	defer os.Remove(filepath.Join(r.Dir, requestFile))
	if err != nil {
		return err
	}
	defer replies.Close()

	var last reply
	lines := process.Lines(func(line []byte) {
		var next reply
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
	case last.Fault != nil || !last.Done:
		return cmp.Or(ctx.Err(), error(fault.Failed("the stem ended before it had finished %s: %w",
			operation.Name(), cmp.Or(err, errors.New("it gave no answer")))))
	case result == nil:
		return nil
	}
	return json.Unmarshal(last.Result, result)
}

// Idle takes back any request that a dead keeper left, and waits until no stem is at work.
func (r Runner) Idle() error {
	os.Remove(filepath.Join(r.Dir, requestFile))
	unlock, err := durable.Lock(filepath.Join(r.Dir, runningLock))
	if err == nil {
		unlock()
	} else if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// post writes the request, and returns the empty reply file.
func (r Runner) post(operation host.Operation) (*os.File, error) {
	parameters, err := json.Marshal(operation)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(request{operation.Name(), parameters})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(r.Dir, requestFile), data, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.Dir, replyFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}

// follow launches the stem, and calls read now and then until it has ended.
func (r Runner) follow(ctx context.Context, read func()) error {
	ended := make(chan error, 1)
	go func() {
		err := r.Launch(ctx, r.Dir)
		// systemd joins a start to that of a stem which is just ending, and which leaves our request unread.
		if _, statErr := os.Stat(filepath.Join(r.Dir, requestFile)); statErr == nil && ctx.Err() == nil {
			err = r.Launch(ctx, r.Dir)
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
