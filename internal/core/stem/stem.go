// Package stem is the only code that acts with root's full rights. It is a
// one-shot program with no socket and no arguments: it reads one request from
// its working folder, deletes it, validates it again, and does only that.
package stem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/stem/operation"
)

// The files of the stem's folder.
const (
	RequestFile = "request.json"
	ReplyFile   = "reply.jsonl" // progress, and then the result
	RunningLock = "running.lock"
)

// MaxRequest is the limit on a request, in bytes.
const MaxRequest = 8 << 20

// Format is the version of a request. While reeve upgrades itself, one release's keeper asks another's stem.
const Format = 1

// A Request is the content of the request file.
type Request struct {
	Format     int            `json:"format"`
	Operation  string         `json:"operation"`
	Parameters jsontext.Value `json:"parameters"`
}

// A Reply is one line of the reply file.
type Reply struct {
	Progress *operation.Progress `json:"progress,omitzero"`
	Done     bool                `json:"done,omitzero"`
	Result   jsontext.Value      `json:"result,omitzero"`
	Fault    *fault.Error        `json:"fault,omitzero"`
}

// Serve performs the request that waits in dir, if it names one of the
// operations. It fails only where it cannot answer: an operation's own failure
// goes back in the reply.
func Serve(ctx context.Context, dir string, operations []operation.Operation) error {
	if err := private(os.Stat(dir)); err != nil {
		return fmt.Errorf("cannot use the stem's folder: %w", err)
	}
	unlock, err := durable.Lock(filepath.Join(dir, RunningLock))
	if err != nil {
		return err
	}
	defer unlock()
	data, err := take(filepath.Join(dir, RequestFile))
	if err != nil {
		return fmt.Errorf("cannot take the request: %w", err)
	}
	out, err := os.OpenFile(filepath.Join(dir, ReplyFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	var mu sync.Mutex
	send := func(r Reply) error {
		mu.Lock()
		defer mu.Unlock()
		line, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		return err
	}

	last := Reply{Done: true}
	op, err := decode(data, operations)
	if err == nil {
		var result any
		if result, err = op.Perform(ctx, func(p operation.Progress) { send(Reply{Progress: &p}) }); err == nil {
			last.Result, err = json.Marshal(result, jsontext.AllowInvalidUTF8(true))
		}
	}
	if err != nil {
		last.Fault = fault.From(err)
	}
	return send(last)
}

// take reads the request and deletes it, so that it is used once at most.
func take(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := os.Remove(path); err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err := private(info, err); err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink != 0 {
		return nil, errors.New("it is not a plain file with one name")
	}
	return durable.ReadAll(f, MaxRequest)
}

func private(info os.FileInfo, err error) error {
	if err == nil && (int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0) {
		return errors.New("it is open to another account")
	}
	return err
}

func decode(data []byte, operations []operation.Operation) (operation.Operation, error) {
	r := Request{Format: Format}
	err := json.Unmarshal(data, &r, json.RejectUnknownMembers(true))
	if err = cmp.Or(durable.Readable(r.Format, Format), err); err != nil {
		return nil, fault.Refused("the stem cannot read its request: %w", err)
	}
	for _, op := range operations {
		if op.Name() != r.Operation {
			continue
		}
		err := json.Unmarshal(r.Parameters, op, json.RejectUnknownMembers(true))
		if err == nil {
			err = op.Validate()
		}
		if err != nil {
			return nil, fault.Refused("the stem refuses %s: %w", r.Operation, err)
		}
		return op, nil
	}
	return nil, fault.Refused("the stem has no operation %.40q", r.Operation)
}

// Codes of the faults for an operation that has no result of its own.
const (
	NotStarted  = "stem-not-started" // the stem never took the request
	Interrupted = "stem-interrupted" // it died at work
)
