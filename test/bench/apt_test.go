package bench

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"reeve/test/bed"
	"reeve/test/product"
)

// debiansLists returns a folder with Debian 12's sources.list and lists/. Its archives/ has all
// that a fresh bed lacks for each request. The host fetches them.
func debiansLists(b *testing.B, requests ...string) string {
	product.NeedRoot(b)
	root, err := bed.Debian12.Root()
	if err != nil {
		product.Skip(b, "this benchmark needs `make beds`: %v", err)
	}
	dir, err := product.Shared("bookworm-mirror", func(dir string) error {
		mirrors := strings.Fields(product.Run(b, exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")).Stdout)
		if len(mirrors) == 0 {
			product.Skip(b, "this benchmark needs a Debian mirror among apt's sources")
		}
		source := "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] " + mirrors[0] + " bookworm main"
		const fetch = `source=$1 root=$2; shift 2
			apt() {
				apt-get -qq -c conf -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts=/dev/null -o Dir::Cache="$PWD" \
					-o Dir::State="$PWD" -o Dir::State::status="$root/var/lib/dpkg/status" -o Debug::NoLocking=true \
					-o Acquire::GzipIndexes=false -o APT::Install-Recommends=true "$@"
			}
			if [ ! -e fetched ]; then
				mkdir -p lists/partial archives/partial; echo "$source" >sources.list
				printf '#clear APT::Update;\n#clear Acquire::IndexTargets::deb::DEP-11;\n' >conf
				apt update; : >fetched
			fi
			for request; do grep -qxF "$request" fetched || { apt -dy install $request; echo "$request" >>fetched; }; done`
		command := exec.Command("sh", append([]string{"-ec", fetch, "-", source, root}, requests...)...)
		command.Dir = dir
		product.Run(b, command).Exits(0)
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	return dir
}

// withDebiansLists boots Debian 12 with the real lists, and with what the requests need in /mnt/archives.
func withDebiansLists(b *testing.B, options bed.Options, requests ...string) *bed.Bed {
	options.Release, options.Flags = bed.Debian12, append(options.Flags, "--bind-ro="+debiansLists(b, requests...)+":/mnt")
	machine := bed.Boot(b, options)
	machine.Sh("cp /mnt/sources.list /etc/apt; cp -p /mnt/lists/*_* /var/lib/apt/lists; apt-cache gencaches")
	return machine
}

// inTurn is alternate for commands in a bed. It takes off the time that it takes to get in.
func inTurn(machine *bed.Bed, rounds int, commands ...string) []time.Duration {
	var work []func()
	for _, command := range append(commands, "true") {
		work = append(work, func() { machine.Must(strings.Fields(command)...) })
	}
	times := alternate(rounds, nil, work...)
	for i := range commands {
		times[i] -= times[len(commands)]
	}
	return times[:len(commands)]
}

// eachCache runs with apt's binary cache on, as an installed system has it, and then off, as container images do.
func eachCache(b *testing.B, requests []string, run func(b *testing.B, machine *bed.Bed)) {
	for _, cache := range []string{"cache-on", "cache-off"} {
		b.Run(cache, func(b *testing.B) {
			machine := withDebiansLists(b, bed.Options{}, requests...)
			if cache == "cache-off" {
				machine.Sh(`rm -f /var/cache/apt/*.bin; echo 'Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";' >/etc/apt/apt.conf.d/no-cache`)
			}
			run(b, machine)
		})
	}
}

// BenchmarkReview has a package that needs nothing more, one that brings a few, and one for which the solver has to see all that the sources offer.
func BenchmarkReview(b *testing.B) {
	eachCache(b, nil, func(b *testing.B, machine *bed.Bed) {
		for _, name := range []string{"ripgrep", "nginx", "gimp"} {
			times := inTurn(machine, 3, "reeve plan install "+name, "apt-get -s install "+name)
			compare(b, "apt-get -s install "+name, times[0], times[1])
		}
	})
}

// BenchmarkInstall has one small package that is already downloaded. The second time, a setting that changes nothing
// else has the solver see all that the sources offer, as it must where there is a choice to make.
func BenchmarkInstall(b *testing.B) {
	eachCache(b, []string{"ripgrep"}, func(b *testing.B, machine *bed.Bed) {
		machine.Sh("cp /mnt/archives/ripgrep_* /var/cache/apt/archives")
		reset := func() {
			machine.Sh(`[ ! -e /run/undo ] || reeve --yes undo; rm -f /run/undo; dpkg --purge ripgrep
				[ -e /etc/apt/apt.conf.d/no-cache ] || apt-cache gencaches`)
		}
		for _, way := range [][2]string{{"", ""}, {", solved against all", `APT::Install-Recommends-Sections { "none"; };`}} {
			machine.Write("/etc/apt/apt.conf.d/way", way[1])
			times := alternate(3, reset,
				func() { machine.Sh(": >/run/undo; reeve --yes install ripgrep") },
				func() { machine.Sh("apt-get install -y ripgrep") })
			compare(b, "apt-get install -y"+way[0], times[0], times[1])
		}
	})
}
