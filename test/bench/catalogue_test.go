package bench

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/layout"
	"reeve/internal/catalogue"
	"reeve/internal/core/host/apt/lists"
	"reeve/test/bed"
	"reeve/test/product"
)

// A searcher is an ordinary account with an index of this machine's own apt sources.
type searcher struct {
	b           *testing.B
	home, reeve string
}

func newSearcher(b *testing.B) searcher {
	product.Need(b, "apt-cache")
	s := searcher{b: b, reeve: filepath.Join(product.Dir(b), "reeve")}
	var err error
	if s.home, err = product.Shared("searcher", func(dir string) error { return os.Chmod(dir, 0o777) }); err != nil {
		b.Fatal(err)
	}
	if files, _ := lists.Find(lists.Dir(s.cache())); len(files) == 0 {
		s.run(0, s.reeve, "catalogue", "update")
	}
	s.run(0, s.reeve, "search", "ripgrep")
	return s
}

func (s searcher) cache() string { return s.home + "/.cache/reeve" }

// run runs a program, which must end with that code.
func (s searcher) run(code int, program string, args ...string) product.Result {
	return product.Run(s.b, product.Person{Home: s.home}.Command(program, args...)).Exits(code)
}

// cost returns a run's CPU time, and its peak memory in MB. A child of this process would count our memory too.
func (s searcher) cost(args ...string) (cpu time.Duration, mb float64) {
	cmd := product.Person{Home: s.home}.Command(product.Need(s.b, "time"), append([]string{"-f", "%M", s.reeve}, args...)...)
	lines := strings.Fields(product.Run(s.b, cmd).Exits(0).Stderr)
	fmt.Sscan(lines[len(lines)-1], &mb)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), mb / 1000
}

// cpu returns the median CPU time of some runs of a program, with its children's.
func (s searcher) cpu(runs int, says, program string, args ...string) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		cmd := product.Person{Home: s.home}.Command(program, args...)
		product.Run(s.b, cmd).Exits(0).Says(says)
		times[i] = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	slices.Sort(times)
	return times[runs/2]
}

func BenchmarkSearch(b *testing.B) {
	s := newSearcher(b)
	// Container images turn apt's binary cache off. Give it the one that a real machine has.
	aptCache := []string{"-o", "Dir::Cache::pkgcache=" + s.home + "/pkgcache.bin", "-o", "Dir::Cache::srcpkgcache=" + s.home + "/srcpkgcache.bin"}
	for _, query := range []string{"ripgrep", "markdown editor", "libre ofice"} {
		words := append([]string{"search"}, strings.Fields(query)...)
		times := alternate(9, nil,
			func() { s.run(0, "apt-cache", words...) },
			func() { s.run(0, "apt-cache", slices.Concat(aptCache, words)...) },
			func() { s.run(0, s.reeve, words...) })
		compare(b, fmt.Sprintf("apt-cache search %s, as configured here", query), times[2], times[0])
		compare(b, fmt.Sprintf("apt-cache search %s, with apt's binary cache", query), times[2], times[1])
	}
	_, mb := s.cost("search", "markdown", "editor")
	figure(b, "%.0f MB resident", mb)
	empty := s.home + "/empty"
	os.WriteFile(empty+".go", []byte("package main\nfunc main() {}\n"), 0o644)
	product.Run(b, exec.Command("go", "build", "-o", empty, empty+".go")).Exits(0)
	times := alternate(51, nil, func() { s.run(0, empty) }, func() { s.run(0, s.reeve, "search", "ripgrep") },
		func() { s.run(0, s.reeve, "--version") }, func() { s.run(0, s.reeve+"-cli", "--version") })
	compare(b, "an empty Go program, for a search", times[1], times[0])
	compare(b, "reeve-cli by itself, for printing the version", times[2], times[3])
}

// The account is new each time. What is then fetched in the background is waited for, and not timed.
func BenchmarkFirstSearch(b *testing.B) {
	if _, err := os.Stat(layout.Cache + "/catalogue.index"); err == nil {
		b.Skip("root's index would serve")
	}
	s := searcher{b: b, reeve: filepath.Join(product.Dir(b), "reeve")}
	product.Need(b, "apt-cache")
	building := false
	settle := func() {
		if building {
			s.run(0, s.reeve, "catalogue", "build")
		}
		s.home, building = product.NewPerson(b).Home, false
	}
	times := alternate(3, settle,
		func() {
			building = true
			s.run(0, s.reeve, "search", "markdown", "editor").Says("retext", "in the background")
		},
		func() {
			s.run(0, "apt-cache", "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=", "search", "markdown", "editor")
		})
	compare(b, "apt-cache search without its cache, for the first search", times[0], times[1])
}

func BenchmarkIndexBuild(b *testing.B) {
	s := newSearcher(b)
	for _, gone := range [][]string{{"catalogue.index", "files.index"}, {"catalogue.index"}} {
		for _, name := range gone {
			os.Remove(s.cache() + "/" + name)
		}
		cpu, mb := s.cost("search", "ripgrep")
		figure(b, "building %s: %v of CPU and %.0f MB resident, from lists already fetched", strings.Join(gone, " and "), cpu, mb)
	}
}

// madeUpDump is a catalogue whose words have the skew of real ones: a few are everywhere, and most are rare.
func madeUpDump(packages int) []byte {
	source := rand.New(rand.NewPCG(1, 1))
	ranks := rand.NewZipf(source, 1.1, 8, uint64(packages))
	words := func(n int) (text string) {
		for range n {
			text += " w" + strconv.FormatUint(ranks.Uint64()*7919, 36)
		}
		return text
	}
	dump := []byte(`{"hello":{"pname":"hello"}`)
	for n := range packages {
		name := strconv.FormatInt(source.Int64N(1<<30), 36) + strconv.Itoa(n)
		dump = fmt.Appendf(dump, `,%[1]q:{"pname":%[1]q,"version":"1.0","meta":{"mainProgram":%[1]q,"description":%q,"longDescription":%q}}`, name, words(7), words(30))
	}
	return append(dump, '}')
}

func BenchmarkCatalogueGrowth(b *testing.B) {
	s := searcher{b: b, home: product.NewPerson(b).Home, reeve: filepath.Join(product.Dir(b), "reeve")}
	building, searching := make([]time.Duration, 2), make([]time.Duration, 2)
	var builds, searches [2]float64
	for i, packages := range []int{63_000, 630_000} {
		file := fmt.Sprintf("%s/%d.json", s.home, packages)
		if err := os.WriteFile(file, madeUpDump(packages), 0o644); err != nil {
			b.Fatal(err)
		}
		// The words are the 20th and the 200th most common.
		query := []string{"search", "--catalogue", file, "w" + strconv.FormatInt(20*7919, 36), "w" + strconv.FormatInt(200*7919, 36)}
		building[i], builds[i] = s.cost(query...)
		_, searches[i] = s.cost(query...)
		searching[i] = s.cpu(15, "1.0", s.reeve, query...)
	}
	growth(b, "building the index, in CPU time", building, builds)
	growth(b, "a search, in CPU time", searching, searches)
}

func (s searcher) contents() (files []lists.File) {
	files, _ = lists.Find(lists.Dir(s.cache()))
	return slices.DeleteFunc(files, func(f lists.File) bool { return f.Kind != lists.Contents })
}

func BenchmarkCommandsFound(b *testing.B) {
	s := newSearcher(b)
	c, err := catalogue.Open(b.Context(), catalogue.Options{CacheDir: s.cache()})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	shippers := map[string][]string{}
	for _, f := range s.contents() {
		err := f.Read(func(r io.Reader) error {
			return lists.Shipped(r, func(file, pkg []byte) {
				if dir, command := path.Split(string(file)); slices.Contains([]string{"bin/", "sbin/", "usr/bin/", "usr/sbin/", "usr/games/"}, dir) {
					shippers[command] = append(shippers[command], string(pkg))
				}
			})
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	found := 0
	for command := range maps.Keys(shippers) {
		if slices.ContainsFunc(c.Search(command, 3), func(e catalogue.Entry) bool { return slices.Contains(shippers[command], e.Name) }) {
			found++
		}
	}
	figure(b, "%d of %d commands in Contents (%.2f%%) have a package that ships them in the first three results",
		found, len(shippers), 100*float64(found)/float64(len(shippers)))
}

// Debian's handler is unpacked and not installed, since it would add a hook to this machine's apt.
const unpackCommandNotFound = `set -e
[ ! -e commands.db ] || exit 0
apt-get download command-not-found
dpkg -x command-not-found_*.deb cnf
cd cnf/usr/share/command-not-found
sed -i "s|^dbpath = .*|dbpath = '$HOME/commands.db'|" CommandNotFound/CommandNotFound.py
/usr/bin/python3 -c 'import sys, apt_pkg; apt_pkg.init_config()
from CommandNotFound.db.creator import DbCreator
DbCreator(sys.argv[2:]).create(sys.argv[1])' "$HOME/commands.db" "$@"
`

func BenchmarkCommandNotFound(b *testing.B) {
	s := newSearcher(b)
	args := []string{"-c", unpackCommandNotFound, "sh"}
	for _, f := range s.contents() {
		args = append(args, f.Path)
	}
	s.run(0, "sh", args...)
	times := alternate(15, nil,
		func() { s.run(127, s.reeve, "command-not-found", "--", "kdenlive").Says("install kdenlive") },
		func() {
			s.run(127, "/usr/bin/python3", "cnf/usr/share/command-not-found/command-not-found", "--", "kdenlive").Says("install kdenlive")
		})
	compare(b, "command-not-found", times[0], times[1])
}

// BenchmarkSearchNixpkgs needs a nixpkgs that evaluates whole: `nix search` stops at a missing file.
func BenchmarkSearchNixpkgs(b *testing.B) {
	nixpkgs := os.Getenv("REEVE_NIXPKGS")
	if nixpkgs == "" {
		b.Skip("set REEVE_NIXPKGS to a copy of nixpkgs to search it, which takes minutes")
	}
	machine := bed.Boot(b, bed.Options{Flags: []string{"--bind-ro=" + nixpkgs + ":/mnt", "--bind-ro=" + product.Need(b, "time") + ":/usr/local/bin/time"}})
	const channels = "/nix/var/nix/profiles/per-user/root/channels"
	source := machine.Sh("cp -r /mnt /srv/source; nix-store --add /srv/source")
	machine.Sh("touch /etc/NIXOS; mkdir -p " + channels + "; ln -s " + source + " " + channels + "/nixos")
	// It is timed inside, since entering the bed takes longer than a search.
	const timed = `start=$EPOCHREALTIME; command time -qf '%M %U %S' -o /run/used "$@" >/dev/null || exit; echo $start $EPOCHREALTIME $(</run/used)`
	type run struct {
		wall    time.Duration
		cpu, mb float64
	}
	measure := func(args ...string) run {
		var start, end, kB, user, system float64
		fmt.Sscan(machine.Must(append([]string{"bash", "-c", timed, "-"}, args...)...), &start, &end, &kB, &user, &system)
		return run{time.Duration((end - start) * float64(time.Second)), user + system, kB / 1000}
	}
	ours := []string{"reeve", "search", "ripgrep"}
	peer := []string{"nix", "--extra-experimental-features", "nix-command flakes", "--quiet", "search", "path:" + source, "ripgrep"}
	for _, c := range []struct {
		state  string
		rounds int
	}{{"cold", 1}, {"warm", 7}} {
		var runs [2][]run
		for range c.rounds {
			runs[1], runs[0] = append(runs[1], measure(peer...)), append(runs[0], measure(ours...))
		}
		median := func(runs []run) run {
			slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.wall, b.wall) })
			return runs[len(runs)/2]
		}
		r, p := median(runs[0]), median(runs[1])
		compare(b, "nix search, "+c.state, r.wall, p.wall)
		figure(b, "%.3f of its memory (%.0f MB against %.0f MB); %.2f s of CPU against %.2f s", r.mb/p.mb, r.mb, p.mb, r.cpu, p.cpu)
	}
	whole := measure("reeve", "catalogue", "update")
	figure(b, "the other package sets: %v, %.0f s of CPU, %.0f MB at the peak", whole.wall.Round(time.Second), whole.cpu, whole.mb)
	machine.Run("reeve", "search", "vim-fugitive").Exits(0).Says("vimPlugins.vim-fugitive")
}
