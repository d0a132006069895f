package ledger

import (
	"os"
	"testing"
	"time"
)

func TestTheLedgerKeepsToItsCapAndToTheDaysCount(t *testing.T) {
	const limit = 16 << 10
	m := newMachine(t)
	writer, other := m.start(), m.start()
	writer.limit = limit
	size := func() int64 {
		info, _ := os.Stat(writer.path)
		return info.Size()
	}
	send := func(l *Ledger) {
		t.Helper()
		f, err := l.Begin(Entry{Host: "host", Cloud: true}, mib)
		if err != nil || f.Sending(10) != nil || f.End(Done) != nil {
			t.Fatalf("an exchange failed: %v", l.stopped)
		}
	}
	for range 50 {
		m.pass(5 * time.Hour)
		send(other)
		if send(writer); size() > limit {
			t.Fatalf("the ledger has %d bytes", size())
		}
	}
	m.wantSpent(5 * 2 * 10)
	if entries, err := other.List(1000); err != nil || len(entries) < 10 || len(entries) > 40 {
		t.Errorf("%d exchanges are left: %v", len(entries), err)
	}

	m.pass(48 * time.Hour)
	for range 60 {
		send(writer)
	}
	if m.wantSpent(60 * 10); size() <= limit {
		t.Errorf("one day's lines were cut to %d bytes", size())
	}
}
