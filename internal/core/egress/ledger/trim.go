package ledger

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
)

// MaxSize is the size at which the ledger drops its older half. The lines of the last day stay whatever
// their size, since the budget is counted from them.
const MaxSize = 32 << 20

var (
	errGone     = errors.New("it was removed or cut while in use")
	errReplaced = errors.New("it was replaced")
)

// trim puts the newer lines in the ledger's place, if it has outgrown its cap. The caller holds the exclusive
// lock, and writes nothing more under it. A failure leaves the ledger whole.
func (l *Ledger) trim() {
	if l.size <= l.limit {
		return
	}
	// Dropping less than a quarter is not worth a rewrite.
	var cut int64
	for _, offset := range []int64{l.size - l.limit/2, l.size / 4} {
		last, err := lastBefore(l.file, offset)
		if err == nil && last.Format != 0 && last.Tick < l.last.Tick-day {
			cut = offset
			break
		}
	}
	if cut == 0 {
		return
	}
	// Back to the start of the line.
	before := make([]byte, min(cut, maxDamage))
	info, err := l.file.Stat()
	if _, readErr := l.file.ReadAt(before, cut-int64(len(before))); err != nil || readErr != nil {
		return
	}
	cut -= int64(len(before) - bytes.LastIndexByte(before, '\n') - 1)
	durable.Stream(l.path, 0o600, func(w io.Writer) error {
		owner := info.Sys().(*syscall.Stat_t) // root may be keeping the service's ledger
		if file, ok := w.(*os.File); ok && int(owner.Uid) != os.Geteuid() {
			if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return err
			}
		}
		_, err := io.Copy(w, io.NewSectionReader(l.file, cut, l.size-cut))
		return err
	})
}

// follow moves on from a file that has lost its name to the one that a trim has put in its place. It refuses one
// that does not carry on the count, or deleting the ledger would free the budget.
func (l *Ledger) follow() error {
	next, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return errGone
	}
	var last line
	info, err := next.Stat()
	if err == nil {
		last, err = lastBefore(next, info.Size())
	}
	if err != nil || last.Format == 0 || last.Total < l.last.Total || last.Tick < l.last.Tick {
		next.Close()
		return errGone
	}
	l.file.Close()
	l.file, l.size = next, 0
	return nil
}
