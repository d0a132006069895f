package ledger

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reeve/internal/base/fault"
)

const mib = 1 << 20

// A machine has clocks that a test moves, and starts ledgers as processes would.
type machine struct {
	t   *testing.T
	dir string
	now reading
}

func newMachine(t *testing.T) *machine {
	return &machine{t, t.TempDir(), reading{Boot: "first", Uptime: 1000, Wall: 1.8e12}}
}

func (m *machine) start() *Ledger {
	l := New(m.dir)
	l.clock = func() reading { return m.now }
	m.t.Cleanup(func() { l.file.Close() })
	return l
}

func (m *machine) pass(d time.Duration) {
	m.now.Uptime += d.Milliseconds()
	m.now.Wall += d.Milliseconds()
}

func (m *machine) exchange(cloud bool, sent, received int) {
	m.t.Helper()
	f, err := m.start().Begin(Entry{Host: "host", Cloud: cloud}, 100*mib)
	if err = errors.Join(err, f.Sending(sent), f.Received(received), f.End(Done)); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) wantSpent(want int64) {
	m.t.Helper()
	if got, err := m.start().Spent(); got != want || err != nil {
		m.t.Errorf("spent %d (%v), want %d", got, err, want)
	}
}

func (m *machine) scribble(text string) {
	f, _ := os.OpenFile(m.start().path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
	f.WriteString(text)
	f.Close()
}

func TestTheBudgetIsARollingDayOfCloudBytesInBothDirections(t *testing.T) {
	m := newMachine(t)
	m.exchange(true, 100, 1000)
	m.exchange(false, 5, 50)
	running := m.start()
	m.pass(23 * time.Hour)
	m.exchange(true, 20, 3)
	m.wantSpent(1123)
	if err := running.Room(1124, 2); err != ErrBudget {
		t.Errorf("past the budget: %v", err)
	}
	m.pass(2 * time.Hour)
	m.wantSpent(23)
	if err := running.Room(1124, 1101); err != nil {
		t.Errorf("a running ledger does not roll: %v", err)
	}
	m.pass(23 * time.Hour)
	m.wantSpent(0)
}

func TestSettingTheClockNeitherFreesNorFreezesTheBudget(t *testing.T) {
	m := newMachine(t)
	m.exchange(true, 10, 0)
	m.now.Wall += 400 * day
	m.exchange(true, 1, 0)
	m.wantSpent(11)
	m.now = reading{Boot: "second", Uptime: 1000, Wall: m.now.Wall - 400*day}
	m.wantSpent(11)
	m.pass(25 * time.Hour)
	m.wantSpent(0)
	m.exchange(true, 7, 0)
	m.now = reading{Boot: "third", Uptime: 1000, Wall: m.now.Wall + 2*day} // it was off for two days
	m.wantSpent(0)
}

func TestProcessesThatShareALedgerShareItsBudget(t *testing.T) {
	const processes, piece = 8, 4096
	m := newMachine(t)
	var total atomic.Int64
	var all sync.WaitGroup
	for range processes {
		l := m.start()
		all.Go(func() {
			f, err := l.Begin(Entry{Cloud: true}, 4*mib)
			for n := 0; err == nil && n < 4*mib; n += piece {
				err = f.Received(piece)
				total.Add(piece)
			}
			f.End("budget")
		})
	}
	all.Wait()
	if n := total.Load(); n <= 4*mib || n > 4*mib+processes*(4*mib/64+piece) {
		t.Errorf("%d bytes passed on a budget of %d", n, 4*mib)
	}
	m.wantSpent(total.Load())
}

func TestAKilledExchangeLeavesATraceAndNoGuess(t *testing.T) {
	m := newMachine(t)
	silent, _ := m.start().Begin(Entry{Host: "silent", Cloud: true}, mib)
	silent.Sending(10)
	busy, _ := m.start().Begin(Entry{Host: "busy", Cloud: true}, mib)
	busy.Received(20_000)
	got, err := m.start().List(10)
	if err != nil || len(got) != 2 || got[0].Outcome != Unfinished || got[0].Sent != nil || got[1].Outcome != Unfinished || *got[1].Received != 20_000 {
		t.Fatalf("got %+v, %v", got, err)
	}
	m.wantSpent(20_000)
}

func TestATornLineLosesNothingElse(t *testing.T) {
	m := newMachine(t)
	m.exchange(true, 1, 0)
	m.scribble("\x00\x00\n" + `{"format":1,"event":"clo`)
	m.exchange(true, 2, 0)
	m.wantSpent(3)
	if got, err := m.start().List(10); len(got) != 2 || *got[0].Sent != 1 || *got[1].Sent != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALedgerThatFailsStaysStopped(t *testing.T) {
	for want, harm := range map[string]func(*machine, *Ledger){
		"removed":      func(_ *machine, l *Ledger) { os.Remove(l.path) },
		"cut":          func(_ *machine, l *Ledger) { os.Truncate(l.path, 0) },
		"newer reeve":  func(m *machine, _ *Ledger) { m.scribble(`{"format":2,"total":"other"}` + "\n") },
		"damaged":      func(m *machine, _ *Ledger) { m.scribble(strings.Repeat("junk\n", maxDamage)) },
		"bad file des": func(_ *machine, l *Ledger) { l.file, _ = os.Open(l.path) },
	} {
		m := newMachine(t)
		l := m.start()
		flying, _ := l.Begin(Entry{}, mib)
		good, file := must(os.ReadFile(l.path)), l.file
		harm(m, l)
		if _, err := l.Begin(Entry{}, mib); !fault.Has(err, Stopped) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		os.WriteFile(l.path, good, 0o600)
		l.file = file
		if _, err := l.Begin(Entry{}, mib); err == nil || flying.Sending(1) == nil {
			t.Errorf("%s: it went on without a restart", want)
		}
		m.exchange(true, 1, 1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestTheDaysSpendingIsFoundWithoutReadingTheLedger(t *testing.T) {
	m := newMachine(t)
	l := m.start()
	l.Spent()
	for range 10_000 {
		m.pass(time.Minute)
		l.append(line{Event: closed, Added: 3})
	}
	m.wantSpent(3 * (24*60 + 1))
	file := &countingReader{ReaderAt: l.file}
	if _, err := totalBefore(file, l.size, l.last, l.last.Tick-day); err != nil || file.bytes > 128<<10 {
		t.Errorf("read %d of %d bytes: %v", file.bytes, l.size, err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add([]byte(`{"format":1,"tick":5,"added":2,"total":2}`+"\n\n"+`{"format":1,"tick":9,"added":1,"total":3}`+"\n{"), int64(6))
	f.Fuzz(func(t *testing.T, data []byte, tick int64) {
		last, err := lastBefore(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		if total, _ := totalBefore(bytes.NewReader(data), int64(len(data)), last, tick); total < 0 {
			t.Errorf("total %d", total)
		}
	})
}
