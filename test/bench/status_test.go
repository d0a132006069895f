package bench

import (
	"testing"
	"time"

	"reeve/test/bed"
	"reeve/test/released"
)

// BenchmarkStatus runs beside the first release, on a small server and with as many packages as a desktop has.
func BenchmarkStatus(b *testing.B) {
	machine := withDebiansLists(b, bed.Options{Flags: []string{"--bind-ro=" + released.Dir(b) + "/bin:/opt/first"}}, "ripgrep")
	machine.Sh("cp /mnt/archives/ripgrep_* /var/cache/apt/archives; /opt/first/reeve --yes install ripgrep")
	for _, size := range [][2]string{{"server", "true"}, {"desktop", asManyAsADesktop}} {
		b.Run(size[0], func(b *testing.B) {
			machine := machine.For(b)
			machine.Sh(size[1] + "; apt-cache gencaches")
			time.Sleep(2 * time.Second) // until then, reeve remembers nothing of what has just changed
			times := inTurn(machine, 15, "reeve status", "/opt/first/reeve status")
			compare(b, "the first release", times[0], times[1])
			times = inTurn(machine, 7, "touch /etc/apt/sources.list.d", "reeve status", "/opt/first/reeve status")
			compare(b, "the first release, just after a change of apt's files", times[1], times[2])
		})
	}
}
