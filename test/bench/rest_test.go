package bench

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
)

// restUsage is what the keeper and egress have together: memory now, and the rest since they started.
type restUsage struct {
	rss, pss, anonymous float64 // MB
	cpu                 time.Duration
	wakeUps             int // each time that one of their threads was given a CPU
}

func restMeasure(b *testing.B, machine *bed.Bed, pids string) (u restUsage) {
	out := machine.Must("sh", "-ec", `for pid; do cat /proc/$pid/smaps_rollup; sed 's/^/ran /' /proc/$pid/task/*/schedstat; done | awk '
		{ sum[$1] += $2 } $1 == "ran" { turns += $4 }
		END { printf "%d %d %d %.0f %d", sum["Rss:"], sum["Pss:"], sum["Anonymous:"], sum["ran"], turns }'`, "-", strings.Fields(pids)[0], strings.Fields(pids)[1])
	if _, err := fmt.Sscan(out, &u.rss, &u.pss, &u.anonymous, &u.cpu, &u.wakeUps); err != nil || u.rss == 0 || u.wakeUps == 0 {
		b.Fatalf("cannot measure the daemons: %q, %v", out, err)
	}
	u.rss, u.pss, u.anonymous = u.rss*1024/1e6, u.pss*1024/1e6, u.anonymous*1024/1e6
	return u
}

// BenchmarkRest leaves the installed service alone, after one change and one exchange with a model's server.
func BenchmarkRest(b *testing.B) {
	const (
		settling = 35 * time.Second // past one round of the watchdog
		stretch  = 2 * time.Minute  // four rounds, and one of the collections that Go makes unasked
	)
	repo := aptrepo.New(b, aptrepo.Package{Name: "hello"})
	machine := installed.Boot(b, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(machine)
	go http.Serve(machine.Listen("127.0.0.1:8080"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		http.Error(w, "no model here", http.StatusBadRequest)
	}))
	// The keeper reads dpkg's database for each change, so the bed gets as many packages as a desktop has.
	machine.Sh(asManyAsADesktop)
	machine.Must("reeve", "--yes", "install", "hello")
	machine.Must("reeve", "plan", "undo")
	machine.As("alice", "reeve", "provider", "set", "openai", "--model", "m", "--url", "http://127.0.0.1:8080").Exits(0)
	machine.As("alice", "reeve", "--model", "explain", "something to greet with")
	machine.As("alice", "reeve", "ledger").Says("127.0.0.1")

	daemons := func() string {
		return machine.Must("systemctl", "show", "--value", "-p", "MainPID", "reeve-keeper", "reeve-egress")
	}
	pids := daemons()
	busy := restMeasure(b, machine, pids)
	time.Sleep(settling)
	before := restMeasure(b, machine, pids)
	after, stirred := before, 0
	for start := time.Now(); time.Since(start) < stretch; {
		time.Sleep(time.Second)
		now := restMeasure(b, machine, pids)
		if now.wakeUps != after.wakeUps {
			stirred++
		}
		after = now
	}
	if daemons() != pids {
		b.Fatal("a daemon was restarted")
	}
	figure(b, "keeper and egress together at rest: RSS %.1f MB, PSS %.1f MB, of which %.1f MB is not their programs' files (RSS %.1f MB just after the work)",
		after.rss, after.pss, after.anonymous, busy.rss)
	figure(b, "over %v, in which each feeds its watchdog 4 times: %v of CPU time, and %d wake-ups of a thread, all within %d of those seconds",
		stretch, (after.cpu - before.cpu).Round(10*time.Microsecond), after.wakeUps-before.wakeUps, stirred)
}
