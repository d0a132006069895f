package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// withDebiansLists boots Debian 12 with the real lists, and ripgrep in apt's cache. The host fetches both.
func withDebiansLists(b *testing.B) *bed.Bed {
	product.NeedRoot(b)
	dir, err := product.Shared("bookworm-lists", func(dir string) error {
		if debs, _ := filepath.Glob(dir + "/*.deb"); len(debs) > 0 {
			return nil
		}
		mirrors := strings.Fields(product.Run(b, exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")).Stdout)
		if len(mirrors) == 0 {
			product.Skip(b, "this benchmark needs a Debian mirror among apt's sources")
		}
		source := "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] " + mirrors[0] + " bookworm main\n"
		if err := os.WriteFile(dir+"/sources.list", []byte(source), 0o644); err != nil {
			return err
		}
		fetch := exec.Command("sh", "-ec", `mkdir -p lists/partial; : >status
			printf '#clear APT::Update;\n#clear Acquire::IndexTargets::deb::DEP-11;\n' >conf
			set -- -qq -c conf -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts=/dev/null -o Dir::State::lists="$PWD/lists" \
				-o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD" -o Acquire::GzipIndexes=false
			apt-get "$@" update; apt-get "$@" download ripgrep`)
		fetch.Dir = dir
		product.Run(b, fetch).Exits(0)
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	machine := bed.Boot(b, bed.Options{Release: bed.Debian12, Flags: []string{"--bind-ro=" + dir + ":/mnt"}})
	machine.Sh("cp /mnt/sources.list /etc/apt; cp -p /mnt/lists/*_* /var/lib/apt/lists; cp /mnt/*.deb /var/cache/apt/archives")
	return machine
}

// BenchmarkApt runs with apt's binary cache on, as an installed system has it, and then off, as container images do.
func BenchmarkApt(b *testing.B) {
	for _, cache := range []string{"cache-on", "cache-off"} {
		b.Run(cache, func(b *testing.B) {
			machine := withDebiansLists(b)
			if cache == "cache-off" {
				machine.Sh(`rm -f /var/cache/apt/*.bin; echo 'Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";' >/etc/apt/apt.conf.d/no-cache`)
			}
			reset := func() {
				machine.Sh("reeve --yes undo; dpkg --purge ripgrep; [ -e /etc/apt/apt.conf.d/no-cache ] || apt-cache gencaches")
			}
			times := alternate(7, reset,
				func() { machine.Must("reeve", "--yes", "install", "ripgrep") },
				func() { machine.Must("apt-get", "install", "-y", "ripgrep") })
			compare(b, "apt-get install -y", times[0], times[1])
			reset()
			times = alternate(7, nil,
				func() { machine.Must("reeve", "plan", "install", "ripgrep") },
				func() { machine.Must("apt-get", "-s", "install", "ripgrep") })
			compare(b, "apt-get -s install", times[0], times[1])
		})
	}
}
