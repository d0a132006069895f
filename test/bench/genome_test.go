package bench

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/kind"
)

// BenchmarkGenomeGrowth does to a genome what one install does. The usual one
// is that of a desktop whose every chosen package has been adopted.
func BenchmarkGenomeGrowth(b *testing.B) {
	var changing []func()
	var allocated [2]float64
	for i, size := range []int{300, 3000} {
		repository, g, change := genome.Repository{Dir: b.TempDir()}, genome.Genome{}, 0
		install := func(names ...string) genome.Genome {
			packages, _ := action.ParsePackages(names...)
			next, _ := kind.Edit(g, action.Install{Packages: packages}, kind.Caller{})
			return next
		}
		var names []string
		for n := range size {
			names = append(names, fmt.Sprint("package-", n))
		}
		if g = install(names...); g.Write(repository.Dir) != nil {
			b.Fatal("cannot write the genome")
		}
		changing = append(changing, func() {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			change++
			onDisk, readErr := genome.Read(repository.Dir)
			next := install(fmt.Sprint("new-", change))
			_, err := repository.Commit(b.Context(), next, genome.Commit{Change: change, Subject: "Install"})
			if err := errors.Join(readErr, err, next.Validate()); err != nil || onDisk.Digest() != g.Digest() || len(genome.Diff(g, next)) != 1 {
				b.Fatal("the change went astray: ", err)
			}
			runtime.ReadMemStats(&after)
			g, allocated[i] = next, float64(after.TotalAlloc-before.TotalAlloc)/1e6
		})
	}
	growth(b, "reading, editing, comparing and committing a genome of 300 packages", alternate(9, nil, changing...), allocated)
}
