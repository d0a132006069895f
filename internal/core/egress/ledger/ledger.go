// Package ledger records every exchange that goes through egress, never its
// content, and keeps the day's budget. Several processes may share one ledger.
package ledger

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
)

// An Entry is one exchange.
type Entry struct {
	Time      time.Time        `json:"time"` // when it began
	UID       uint32           `json:"uid"`
	Principal policy.Principal `json:"principal"`
	Host      string           `json:"host"`
	Class     policy.Class     `json:"class"`
	Cloud     bool             `json:"cloud"`
	// Sent and Received are bytes on the wire. For an Unfinished exchange they
	// are the last count that was written down, or nil without one.
	Sent     *int64 `json:"sent"`
	Received *int64 `json:"received"`
	Outcome  string `json:"outcome"` // Done, Unfinished, or why it was refused or cut
}

// The outcomes that are not faults.
const (
	Done       = "done"
	Unfinished = "unfinished" // it is in flight, or egress was killed
)

// Stopped is the code of the fault that every call returns once the ledger has failed.
const Stopped = "egress-ledger"

// ErrBudget is for bytes that the day's budget has no room for.
var ErrBudget = errors.New("the budget is spent")

// A Ledger is safe for concurrent use.
type Ledger struct {
	path  string
	clock func() reading
	limit int64 // on its size

	mu      sync.Mutex
	file    *os.File
	size    int64 // as far as last is known
	last    line
	torn    bool  // the file does not end in a line feed
	base    int64 // the Total a day ago, or earlier
	pending int64 // cloud bytes of this process that no line counts yet
	stopped error
}

// New returns the ledger in dir, which is made when first needed.
func New(dir string) *Ledger {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	id, _, _ := strings.Cut(string(boot), "-")
	return &Ledger{path: filepath.Join(dir, "ledger.jsonl"), limit: MaxSize, clock: func() reading {
		var uptime unix.Timespec
		unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
		return reading{Boot: id, Uptime: uptime.Nano() / 1e6, Wall: time.Now().UnixMilli()}
	}}
}

// do runs work with the last line known and, to write, under the lock between
// processes. Any failure stops the ledger for good.
func (l *Ledger) do(lock int, work func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped != nil {
		return l.stopped
	}
	err := l.open()
	if err == nil {
		err = l.lock(lock)
		defer unix.Flock(int(l.file.Fd()), unix.LOCK_UN)
	}
	if size := l.size; err == nil {
		if err = work(); l.size > size {
			l.trim()
		}
	}
	if err == nil || err == ErrBudget {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.stopped = fault.Failed("cannot keep the ledger %s: %w", l.path, err).WithCode(Stopped).
		Then("Nothing more is sent until egress starts again. Make room, or move a damaged file away; " +
			"then, if the service is installed, run `sudo systemctl restart reeve-egress`.")
	return l.stopped
}

// lock locks the file that is the ledger now, and catches up with it.
func (l *Ledger) lock(how int) error {
	for {
		if err := unix.Flock(int(l.file.Fd()), how); err != nil {
			return err
		} else if err := l.catchUp(); err != errReplaced {
			return err
		} else if err := l.follow(); err != nil {
			return err
		}
	}
}

func (l *Ledger) open() (err error) {
	if l.file != nil {
		return nil
	}
	dir, above := filepath.Dir(l.path), fs.FileMode(0o700)
	if os.Geteuid() == 0 {
		above = 0o755 // every account must be able to see the airgap there
	}
	if err := durable.Mkdir(filepath.Dir(dir), above); err != nil {
		return err
	} else if err := durable.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if l.file, err = os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600); err != nil {
		return err
	}
	if info, err := l.file.Stat(); err != nil || info.Size() > 0 {
		return err
	}
	return durable.SyncDir(dir)
}

// catchUp reads the last line, if another process has written since.
func (l *Ledger) catchUp() (err error) {
	var info unix.Stat_t
	switch err := unix.Fstat(int(l.file.Fd()), &info); {
	case err != nil:
		return err
	case info.Mode&unix.S_IFMT != unix.S_IFREG:
		return errors.New("it is not a regular file")
	case info.Nlink == 0:
		return errReplaced
	case info.Size < l.size:
		return errGone
	case info.Size == l.size:
		return nil
	}
	var end [1]byte
	if _, err := l.file.ReadAt(end[:], info.Size-1); err != nil {
		return err
	}
	l.size, l.torn = info.Size, end[0] != '\n'
	l.last, err = lastBefore(l.file, l.size)
	return err
}

func (l *Ledger) append(next line) error {
	next.Format, next.reading = format, l.clock()
	next.Tick, next.Total = l.last.tickAt(next.reading), l.last.Total+next.Added
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if text = append(text, '\n'); l.torn {
		text = append([]byte{'\n'}, text...)
	}
	if _, err := l.file.Write(text); err != nil {
		return err
	}
	l.size, l.last, l.torn = l.size+int64(len(text)), next, false
	return nil
}

func (l *Ledger) spent() int64 { return l.last.Total + l.pending - l.base }

func (l *Ledger) roll() (err error) {
	l.base, err = totalBefore(l.file, l.size, l.last, l.last.tickAt(l.clock())-day)
	return err
}

// room returns ErrBudget unless n more bytes fit. An old base only overstates
// the spending, so the window is rolled only when they seem not to.
func (l *Ledger) room(budget, n int64) error {
	if l.spent()+n <= budget {
		return nil
	} else if err := l.roll(); err != nil {
		return err
	} else if l.spent()+n > budget {
		return ErrBudget
	}
	return nil
}

// Room returns ErrBudget unless n more bytes fit in the budget.
func (l *Ledger) Room(budget, n int64) error {
	return l.do(unix.LOCK_SH, func() error { return l.room(budget, n) })
}

// Spent returns the cloud bytes of the last 24 hours.
func (l *Ledger) Spent() (spent int64, err error) {
	err = l.do(unix.LOCK_SH, func() error {
		err := l.roll()
		spent = l.spent()
		return err
	})
	return spent, err
}

// Refuse records an exchange of which nothing was sent.
func (l *Ledger) Refuse(e Entry, outcome string) error { return l.flight(e, 0).End(outcome) }

func (l *Ledger) flight(e Entry, budget int64) *Flight {
	e.Time, e.Outcome = time.UnixMilli(l.clock().Wall).UTC(), Unfinished
	return &Flight{ledger: l, id: rand.Text()[:12], entry: e, budget: budget}
}

// List returns the latest exchanges, up to limit, in the order of their last
// lines. It works on a ledger that has stopped, and makes no file.
func (l *Ledger) List(limit int) ([]Entry, error) {
	entries := []Entry{}
	file, err := os.OpenFile(l.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	} else if err != nil {
		return nil, fault.Failed("cannot read the ledger: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		seen := map[string]bool{}
		err = backward(file, info.Size(), func(l line) bool {
			if !seen[l.ID] { // the last line of an exchange says all that is known of it
				seen[l.ID] = true
				entries = append(entries, l.Entry)
			}
			return len(entries) < limit
		})
	}
	if err != nil {
		return nil, fault.Failed("cannot read the ledger %s: %w", l.path, err)
	}
	slices.Reverse(entries)
	return entries, nil
}
