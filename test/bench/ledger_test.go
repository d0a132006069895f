package bench

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"reeve/internal/core/egress/ledger"
)

// longLedger returns the folder of a ledger with a cloud exchange of 1,000 bytes every half hour, up to now.
func longLedger(b *testing.B, exchanges int) string {
	dir := b.TempDir()
	f, err := os.Create(dir + "/ledger.jsonl")
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	const apart = 30 * time.Minute
	w, now := bufio.NewWriter(f), time.Now()
	for n := range exchanges {
		at, tick := now.Add(time.Duration(n+1-exchanges)*apart), int64(n)*apart.Milliseconds()
		line := func(event, counts, totals string) {
			fmt.Fprintf(w, `{"format":1,"event":%q,"id":"%012d","time":%q,"uid":1000,"principal":"agent","host":"model.invalid","class":"request",`+
				`"cloud":true,%s,"boot":"earlier","uptime":%d,"wall":%d,"tick":%[5]d,%[7]s}`+"\n", event, n, at.UTC().Format(time.RFC3339), counts, tick, at.UnixMilli(), totals)
		}
		line("open", `"sent":null,"received":null,"outcome":"unfinished"`, fmt.Sprintf(`"total":%d`, n*1000))
		line("close", `"sent":600,"received":400,"outcome":"done"`, fmt.Sprintf(`"added":1000,"total":%d`, n*1000+1000))
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return dir
}

// BenchmarkLedgerGrowth times all that a new egress does with the ledger for a request and for `reeve ledger`.
func BenchmarkLedgerGrowth(b *testing.B) {
	var work []func()
	var allocated [2]float64
	for i, exchanges := range []int{20_000, 200_000} {
		dir := longLedger(b, exchanges)
		work = append(work, func() {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			l := ledger.New(dir)
			spent, spentErr := l.Spent()
			flight, beginErr := l.Begin(ledger.Entry{}, 1<<20)
			entries, listErr := l.List(50)
			err := errors.Join(spentErr, beginErr, listErr, flight.End(ledger.Done))
			runtime.ReadMemStats(&after)
			if allocated[i] = float64(after.TotalAlloc-before.TotalAlloc) / 1e6; err != nil || spent > 48_000 || len(entries) != 50 {
				b.Fatal(spent, len(entries), err)
			}
		})
	}
	growth(b, "the day's spending, an exchange and the latest 50, in a ledger of 20,000", alternate(25, nil, work...), allocated)
}
