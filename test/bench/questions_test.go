package bench

import (
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/product"
)

// BenchmarkQuestions asks about this machine, as an ordinary account.
func BenchmarkQuestions(b *testing.B) {
	person, reeve := product.NewPerson(b), filepath.Join(product.Dir(b), "reeve")
	run := func(program, args string) func() {
		return func() { product.Run(b, person.Command(program, strings.Fields(args)...)).Exits(0) }
	}
	for _, q := range [][3]string{
		{"disk /usr/share/doc", "du", "-xs /usr/share/doc"},
		{"owner /usr/bin/awk", "dpkg-query", "-S /usr/bin/dpkg"},
		{"files bash", "dpkg-query", "-L bash"},
		{"installed", "apt-mark", "showmanual"},
		{"memory", "ps", "-e -o rss,comm --sort=-rss"},
	} {
		times := alternate(9, nil, run(reeve, "show "+q[0]), run(product.Need(b, q[1]), q[2]))
		compare(b, q[1]+" "+q[2], times[0], times[1])
	}
}
