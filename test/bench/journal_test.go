package bench

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reeve/internal/core/journal"
	"reeve/internal/core/journal/seal"
	"reeve/test/product"
)

// longJournal writes a journal as sealed changes leave it: of each five records, two are the seal's.
func longJournal(b *testing.B, records int) string {
	path := filepath.Join(b.TempDir(), "journal.jsonl")
	f, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	w, prev := bufio.NewWriter(f), strings.Repeat("0", 64)
	for n := range records {
		const who = `"principal":"owner","account":"alice",`
		seal := func(result string, counter int, next string) string {
			return fmt.Sprintf(`"kind":"seal","result":%q,"data":{"length":%d,"head":%q,"counter":%d,%s"counter_id":%[6]q,"chip":%[6]q,"chip_owner":%[6]q}`,
				result, n, prev, counter, next, strings.Repeat("5e", 12))
		}
		var body string
		switch n % 5 {
		case 0:
			body = seal("sealed", n/5+1, "")
		case 1:
			body = `"kind":"proposal",` + who + `"request":"install ripgrep","action":{"action":"install","packages":["ripgrep"]},"detail":"Install ripgrep"`
		case 2:
			body = `"kind":"decision",` + who + `"proposal":2,"change":1,"result":"confirmed"`
		case 3:
			body = `"kind":"outcome",` + who + `"proposal":2,"change":1,"result":"applied","commit":"` + prev[:40] + `"`
		case 4:
			body = seal("sealing", n/5+1, fmt.Sprintf(`"next":%d,`, n/5+2))
		}
		line := fmt.Sprintf(`{"format":1,"seq":%d,"prev":%q,"time":"2027-03-10T09:00:00.123456789Z",%s`, n+1, prev, body)
		prev = fmt.Sprintf("%x", sha256.Sum256([]byte(line)))
		fmt.Fprintf(w, "%s,\"hash\":%q}\n", line, prev)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return path
}

func BenchmarkVerifyAMillionRecords(b *testing.B) {
	const records = 1_000_000
	path := longJournal(b, records)
	times := alternate(3, nil, func() {
		var audit seal.Audit
		if report, err := journal.At(path).Verify(audit.Each); err != nil || report.Records != records || audit.Problem() != "" {
			b.Fatal(report, err, audit.Problem())
		}
	}, func() { product.Run(b, exec.Command("sha256sum", path)).Exits(0) })
	compare(b, "sha256sum", times[0], times[1])
}

func BenchmarkJournalGrowth(b *testing.B) {
	var verifying, appending []func()
	var heaps, allocated [2]float64
	for i, records := range []int{100_000, 1_000_000} {
		j := journal.At(longJournal(b, records))
		verifying = append(verifying, func() {
			var audit seal.Audit
			var stats runtime.MemStats
			report, err := j.Verify(func(line []byte, head journal.Head) {
				if audit.Each(line, head); head.Records == uint64(records) {
					runtime.GC()
					runtime.ReadMemStats(&stats)
				}
			})
			if heaps[i] = float64(stats.HeapAlloc) / 1e6; err != nil || report.Err() != nil {
				b.Fatal(report, err)
			}
		})
		// This is what the keeper does with the journal at its start, and for `history`.
		appending = append(appending, func() {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, appendErr := j.Append(journal.Record{Kind: journal.Setting})
			_, lastErr := j.Last(journal.Seal)
			report, err := j.Glance()
			runtime.ReadMemStats(&after)
			if err := errors.Join(appendErr, lastErr, err, report.Err()); err != nil {
				b.Fatal(err)
			}
			allocated[i] = float64(after.TotalAlloc-before.TotalAlloc) / 1e6
		})
	}
	growth(b, "verify", alternate(3, nil, verifying...), heaps)
	growth(b, "an append, finding the last seal and the check for history", alternate(25, nil, appending...), allocated)
}
