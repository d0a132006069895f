package scribe

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/tool/fence"
)

// partial is the code of a failed write that could not be wholly taken back.
const partial = "partly-written"

type reason string

func (r reason) Error() string { return string(r) }

const errEdited reason = "it has been changed in the meantime"

func (w *Write) apply() error {
	for _, c := range w.changes {
		now, err := Inspect(c.Path)
		if err == nil && !now.Same(c.Before) {
			err = errEdited
		}
		if err != nil {
			return w.failure(c.Path, err).Then("Nothing was written.")
		}
	}
	// Make from the top down, and then remove from the bottom up.
	var steps []change
	for _, c := range w.changes {
		if c.After.Kind != Absent {
			steps = append(steps, c)
		}
	}
	for _, c := range slices.Backward(w.changes) {
		if c.After.Kind == Absent {
			steps = append(steps, c)
		}
	}
	for i, c := range steps {
		err := put(c.Path, c.After)
		if err == nil {
			continue
		}
		for _, done := range slices.Backward(steps[:i]) {
			if done.Before.Kind == File && done.Before.Data == nil || put(done.Path, done.Before) != nil {
				return w.failure(c.Path, err).WithCode(partial).Then("%s was written and could not be put back.", w.short(done.Path))
			}
		}
		return w.failure(c.Path, err).Then("Nothing was written.")
	}
	return nil
}

// put brings one real path to a state, through its open folder, so that no
// swap above it can lead elsewhere. A folder that still holds something stays.
func put(real string, to State) error {
	dir, err := fence.OpenReal(filepath.Dir(real))
	if err != nil {
		return err
	}
	defer dir.Close()
	path := filepath.Join(fence.Pinned(int(dir.Fd())), filepath.Base(real))
	switch to.Kind {
	case File:
		return durable.Write(path, to.Data, to.Mode.Perm())
	case Folder:
		return errors.Join(os.Mkdir(path, cmp.Or(to.Mode.Perm(), 0o755)), dir.Sync())
	}
	if err := durable.Remove(path); !errors.Is(err, unix.ENOTEMPTY) {
		return err
	}
	return nil
}

// failure names the path as the person knows it, and not by its descriptor.
func (w *Write) failure(path string, err error) *fault.Error {
	out := fault.From(err)
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		if out.Message = errno.Error(); errno == unix.ELOOP {
			out.Class, out.Message = fault.ClassRefused, "it is behind a link that cannot be followed"
		}
	} else if inner, ok := errors.AsType[*fs.PathError](err); ok {
		out.Message = inner.Err.Error()
	}
	out.Message = "cannot write " + w.short(path) + ": " + out.Message
	return out
}
