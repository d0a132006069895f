package bench

import (
	"testing"

	"reeve/test/bed"
)

// asManyAsADesktop adds 2,500 made-up packages to dpkg's database in a bed, each with a list of 40 files.
const asManyAsADesktop = `seq 2500 | awk '{
	print "Package: lib" $1 "x\nStatus: install ok installed\nMaintainer: m\nArchitecture: all\nVersion: 1"
	print "Depends: libc6 (>= 2.34), zlib1g (>= 1:1.2), libgcc-s1 (>= 3.0), lib" int($1 / 2 + 1) "x"; printf "Description: a library\n %0600d\n\n", 0
	list = "/var/lib/dpkg/info/lib" $1 "x.list"; for (i = 0; i < 40; i++) print "/usr/share/lib" $1 "x/file-" i >list; close(list)
}' >>/var/lib/dpkg/status`

// BenchmarkQuestions times each of reeve's commands beside a peer's, on a machine with Debian's lists and apt's binary cache.
func BenchmarkQuestions(b *testing.B) {
	machine := withDebiansLists(b, bed.Options{})
	machine.Sh(asManyAsADesktop + "; apt-cache gencaches")
	for _, pair := range [][2]string{
		{"show package bash", "apt-cache show bash"},
		{"show owner /usr/bin/awk", "dpkg-query -S /usr/bin/dpkg"},
		{"show files bash", "dpkg-query -L bash"},
		{"show installed", "apt-mark showmanual"},
		{"show memory", "ps -e -o rss,comm --sort=-rss"},
		{"show disk /usr", "du -xs /usr"},
		{"diagnose packages", "apt-get --simulate check"},
		{"diagnose program bash", "dpkg --verify bash"},
	} {
		b.Run(pair[0], func(b *testing.B) {
			times := inTurn(machine.For(b), 5, "reeve "+pair[0], pair[1])
			compare(b, pair[1], times[0], times[1])
		})
	}
}
