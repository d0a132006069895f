package ledger

import (
	"errors"

	"golang.org/x/sys/unix"
)

// A Flight is an exchange that has begun. It is safe for concurrent use.
type Flight struct {
	ledger *Ledger
	id     string
	entry  Entry
	budget int64

	// Under the ledger's lock:
	sent, received int64
	pending        int64 // cloud bytes that no line counts yet
	ended          bool
}

// ErrEnded is for bytes that come after an exchange's last line.
var ErrEnded = errors.New("the exchange has ended")

// Begin writes the opening line. For a cloud, that line is on the disk when it returns.
func (l *Ledger) Begin(e Entry, budget int64) (*Flight, error) {
	f := l.flight(e, budget)
	err := l.do(unix.LOCK_EX, func() error {
		err := l.append(line{Event: opened, ID: f.id, Entry: f.entry})
		if err == nil && e.Cloud {
			err = unix.Fdatasync(int(l.file.Fd()))
		}
		return err
	})
	return f, err
}

// Sending counts n bytes before they are sent. With an error they are not
// counted, and must not be sent.
func (f *Flight) Sending(n int) error {
	return f.update(func() error {
		if f.entry.Cloud {
			if err := f.ledger.room(f.budget, int64(n)); err != nil {
				return err
			}
		}
		return f.count(&f.sent, n)
	})
}

// Unsent takes back n bytes that Sending counted and the network did not take,
// unless a line has counted them since.
func (f *Flight) Unsent(n int) {
	f.update(func() error {
		if f.entry.Cloud && f.pending < int64(n) {
			return nil
		}
		return f.count(&f.sent, -n)
	})
}

// Received counts n bytes that have arrived. ErrBudget says that they passed the budget.
func (f *Flight) Received(n int) error {
	return f.update(func() error {
		if err := f.count(&f.received, n); err != nil || !f.entry.Cloud {
			return err
		}
		return f.ledger.room(f.budget, 0)
	})
}

// End writes the closing line.
func (f *Flight) End(outcome string) error {
	return f.update(func() error {
		f.entry.Outcome, f.ended = outcome, true
		return f.write(closed)
	})
}

func (f *Flight) update(work func() error) error {
	late := false
	err := f.ledger.do(unix.LOCK_EX, func() error {
		if late = f.ended; late {
			return nil
		}
		return work()
	})
	if late {
		return ErrEnded
	}
	return err
}

// count writes a line for each 64th of the budget. That is the most of one
// exchange that other processes cannot see, and that a kill leaves uncounted.
func (f *Flight) count(direction *int64, n int) error {
	*direction += int64(n)
	if !f.entry.Cloud {
		return nil
	}
	f.pending += int64(n)
	f.ledger.pending += int64(n)
	if f.pending < min(max(f.budget/64, 16<<10), 4<<20) {
		return nil
	}
	return f.write(counted)
}

func (f *Flight) write(event string) error {
	next := line{Event: event, ID: f.id, Entry: f.entry, Added: f.pending}
	next.Sent, next.Received = new(f.sent), new(f.received)
	f.ledger.pending -= f.pending
	f.pending = 0
	return f.ledger.append(next)
}
