package catalogue

import (
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

func tool(name, command string) aptrepo.Package {
	return aptrepo.Package{Name: name, Files: map[string]string{"/usr/bin/" + command: "#!/bin/sh\n"}}
}

// A mirror serves a repository to a bed. In mid-sync, its Contents are not those of its Release.
type mirror struct {
	*aptrepo.Repo
	syncing  atomic.Bool
	contents atomic.Int32 // how often one was asked for
	source   string
}

func newMirror(t *testing.T, b *bed.Bed, address string, packages ...aptrepo.Package) *mirror {
	m := &mirror{Repo: aptrepo.New(t, packages...), source: "deb [trusted=yes] http://user:hunter2@" + address + " stable main\n"}
	go http.Serve(b.Listen(address), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(path.Base(r.URL.Path), "Contents-") {
			if m.contents.Add(1); m.syncing.Load() {
				w.Write([]byte("usr/bin/from-another-day misc/other\n"))
				return
			}
		}
		http.FileServer(http.Dir(m.Dir)).ServeHTTP(w, r)
	}))
	return m
}

func TestTheCatalogueIsNeverLessThanApts(t *testing.T) {
	t.Parallel()
	b := bed.Boot(t, bed.Options{})
	seeker, decoy := tool("seeker", "skr"), aptrepo.Package{Name: "keyboards-skr"}
	debian, vendor := newMirror(t, b, "127.0.0.1:8001", seeker), newMirror(t, b, "127.0.0.1:8002", decoy)
	b.Write("/etc/apt/sources.list", debian.source+vendor.source)
	const gap = "(Contents) of http://127.0.0.1:8001 stable could not be fetched"
	explain := func(words string) []string {
		return append([]string{"reeve", "explain", "--json"}, strings.Fields(words)...)
	}

	// One source's Contents fails, on a machine that has no lists and on one that has.
	debian.syncing.Store(true)
	b.As("bob", "reeve", "plan", "install", "seeker").Exits(0).Says("+ seeker").Omits("could not")
	b.Must("apt-get", "-qq", "update")
	b.Run(explain("install seeker")...).Exits(0).Says(`"exact":true`).Omits(gap)
	b.Run(explain("I need skr")...).Says(gap).Omits(`"exact":true`, "8002", "hunter2")
	b.Run("reeve", "search", "--json", "skr").Exits(0).Says(gap)
	b.Run("reeve", "install", "nonesuch").Exits(2).Says(gap)
	b.Run("reeve", "command-not-found", "--", "skr").Says(gap)
	b.Run("reeve", "doctor").Says("warning  catalogue-files", gap, "reeve catalogue update")

	// It is tried again when apt next updates, and not before.
	debian.syncing.Store(false)
	asked := debian.contents.Load()
	if b.Run("reeve", "search", "skr").Says(gap).Omits("Fetching"); debian.contents.Load() != asked {
		t.Error("it was fetched again though nothing had changed")
	}
	b.Must("apt-get", "-qq", "update")
	b.Run(explain("I need skr")...).Says(`"packages":["seeker"]`, `"exact":true`).Omits("could not")
	b.Run("reeve", "doctor").Says("has every list").Omits("catalogue-files")

	// The last good Contents outlives a failure, and the failure hides no new package.
	debian.syncing.Store(true)
	debian.Publish(seeker, tool("newcomer", "nwc"))
	b.Run("reeve", "catalogue", "update").Exits(0).Says("has 3 packages", "An older copy stands in")
	b.Run(explain("I need skr")...).Says(`"packages":["seeker"]`)
	b.Run(explain("I need nwc")...).Says("An older copy stands in")
	debian.syncing.Store(false)
	b.Must("apt-get", "-qq", "update")
	b.Run(explain("I need nwc")...).Says(`"packages":["newcomer"]`).Omits("older copy")

	// A source that is added later is fetched, with a dead one beside it, and is forgotten once it is gone.
	later := newMirror(t, b, "127.0.0.1:8003", tool("latecomer", "ltc"))
	b.Write("/etc/apt/sources.list.d/later.list", later.source+"deb [trusted=yes] file:/srv/unplugged stable main\n")
	b.Run(explain("I need ltc")...).Says(`"packages":["latecomer"]`)
	b.Run("reeve", "search", "zzzqqq").Says("package list of file:/srv/unplugged stable could not be fetched")
	b.Write("/etc/apt/sources.list.d/later.list", "deb [trusted=yes] file:/srv/unplugged stable main\n")
	b.Run("reeve", "search", "ltc").Omits("latecomer")
	b.Must("rm", "/etc/apt/sources.list.d/later.list")

	// A new command of a source that is known.
	b.Run("reeve", "search", "skr").Exits(0).Omits("could not")
	vendor.Publish(decoy, tool("second", "scd"))
	b.Must("apt-get", "-qq", "update")
	b.Run(explain("I need scd")...).Says(`"packages":["second"]`)

	// What only apt knows: a package that its mirror has dropped, and one that came from a file.
	vendor.Publish(decoy)
	b.Run("reeve", "catalogue", "update").Exits(0)
	b.Run(explain("install second")...).Says(`"packages":["second"]`, `"exact":true`)
	b.Write("/tmp/local.deb", string(aptrepo.Package{Name: "zzlocal", Fields: []string{"Provides: qqvirtual"}}.Deb()))
	b.Must("dpkg", "-i", "/tmp/local.deb")
	b.Run("reeve", "search", "zzlocal").Exits(0).Says("zzlocal  1.0")
	b.Run(explain("install qqvirtual")...).Exits(0).Says(`"packages":["zzlocal"]`)
	b.Run(explain("install zzloc.l")...).Omits(`"exact":true`)
}

func TestTheServiceInstallsFromASourceInAHome(t *testing.T) {
	product.Long(t)
	t.Parallel()
	first, second := tool("homemade", "hmd"), tool("homespun", "hsp")
	repo := aptrepo.New(t, first)
	b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	const copyHome = "rm -rf /home/alice/repo; cp -a /srv/aptrepo /home/alice/repo; chown -R alice /home/alice; chmod 700 /home/alice; apt-get -qq update"
	b.Write("/etc/apt/sources.list", aptrepo.Sources("file:/home/alice/repo"))
	b.Sh(copyHome)
	b.As("alice", "reeve", "plan", "I", "need", "hmd").Exits(0).Says("+ homemade")
	b.Run("reeve", "--yes", "install", "homemade").Exits(0)
	b.Must("hmd")

	repo.Publish(first, second)
	b.Sh(copyHome)
	b.Run("reeve", "--yes", "install", "homespun").Exits(0)
	b.As("bob", "ls", "/var/cache/reeve/apt/view").Exits(2)
}
