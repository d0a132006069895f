package bench

import (
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/product"
)

// beside times each of reeve's commands on this machine, as an ordinary account, beside the peer's command that follows it.
func beside(b *testing.B, rounds int, pairs ...[2]string) {
	person, reeve := product.NewPerson(b), filepath.Join(product.Dir(b), "reeve")
	for _, pair := range pairs {
		peer := strings.Fields(pair[1])
		program := product.Need(b, peer[0])
		times := alternate(rounds, nil,
			func() { product.Run(b, person.Command(reeve, strings.Fields(pair[0])...)).Exits(0) },
			func() { product.Run(b, person.Command(program, peer[1:]...)) }) // du fails on a closed folder, and goes on
		b.Run(pair[0], func(b *testing.B) { compare(b, pair[1], times[0], times[1]) })
	}
}

func BenchmarkQuestions(b *testing.B) {
	beside(b, 9,
		[2]string{"show package bash", "apt-cache show bash"},
		[2]string{"show owner /usr/bin/awk", "dpkg-query -S /usr/bin/dpkg"},
		[2]string{"show files bash", "dpkg-query -L bash"},
		[2]string{"show installed", "apt-mark showmanual"},
		[2]string{"show memory", "ps -e -o rss,comm --sort=-rss"},
	)
}

func BenchmarkDiagnoses(b *testing.B) {
	beside(b, 3,
		[2]string{"diagnose packages", "apt-get --simulate check"},
		[2]string{"diagnose program bash", "dpkg --verify bash"},
	)
}

func BenchmarkDiskScan(b *testing.B) {
	beside(b, 3, [2]string{"show disk /usr", "du -xs /usr"})
}
