package nixos

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"reeve/internal/base/fault"
	"reeve/internal/core/stem/operation"
)

// Write is the operation that brings the module, and in an upgrade the pin,
// from one state to another.
type Write struct {
	From State `json:"from"`
	To   State `json:"to"`
	Pin  *Move `json:"pin,omitempty"`
	// Back takes back whatever part of the same write was made, and touches nothing else.
	Back bool `json:"back,omitzero"`
	// Unseen says that no evaluation has looked at the module, which may then be replaced only if it is From's or To's.
	Unseen bool `json:"unseen,omitzero"`
}

func (*Write) Name() string { return "nixos.write" }

func (w *Write) Validate() error {
	if w.Pin != nil {
		if err := checkPaths(w.Pin.From, w.Pin.To); err != nil {
			return err
		}
	}
	if err := w.From.Validate(); err != nil {
		return err
	}
	return w.To.Validate()
}

func (w *Write) Perform(ctx context.Context, _ operation.Report) (any, error) {
	c, err := Configured()
	if err != nil {
		return nil, err
	}
	return nil, w.in(ctx, c)
}

func (w *Write) in(ctx context.Context, c Configuration) (err error) {
	if w.Pin != nil && !w.Back && !c.pinned(w.Pin.From) && !c.pinned(w.Pin.To) {
		return fault.Failed("cannot move nixpkgs: it has moved since the review").Then("Ask for the upgrade again.")
	}
	onDisk, unread := c.Read(c.module)
	want := w.To.Module()
	if w.Unseen && !w.Back && !errors.Is(unread, fs.ErrNotExist) && onDisk != want && onDisk != w.From.Module() {
		return cmp.Or[error](unread, fault.Failed("cannot replace %s: it is not what reeve wrote for this system", filepath.Join(c.Folder, c.module)).
			WithCode("nixos-edited").
			Then("If you edited it, move what you added into your own files and delete it. Then, or if it is another host's, run `sudo reeve setup`."))
	}
	if w.Back && onDisk == want {
		want = w.From.Module()
	} else if w.Back {
		want = onDisk
	}
	if onDisk != want {
		if err := c.replace(c.module, want); err != nil {
			return err
		}
	}
	switch {
	case w.Pin == nil:
	case w.Back && c.pinned(w.Pin.To):
		err = c.repin(ctx, Move{w.Pin.To, w.Pin.From})
	case !w.Back:
		err = c.repin(ctx, *w.Pin)
	}
	return err
}
