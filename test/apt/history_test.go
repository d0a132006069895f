package apt

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/product"
)

// lastRun returns the mark of the newest change that another program made.
func (m machine) lastRun() string {
	m.t.Helper()
	marks := regexp.MustCompile(`(?m)^@[0-9a-f]{6}`).FindAllString(m.Must("reeve", "history", "--all"), -1)
	if len(marks) == 0 {
		m.t.Fatal("the history has no change of another program's")
	}
	return marks[len(marks)-1]
}

// now returns a time after all that has happened. The logs have whole seconds.
func (m machine) now() string { return strings.TrimSpace(m.Sh("sleep 1; date -u +%FT%TZ")) }

func suite(version string, more ...pkg) []pkg {
	return append(more,
		pkg{Name: "client", Version: version, Depends: "libclient (= " + version + ")"}, pkg{Name: "libclient", Version: version},
		pkg{Name: "clock", Version: version})
}

func TestUndoReachesWhatOtherProgramsDid(t *testing.T) {
	stable := []pkg{
		configured(pkg{Name: "editor", Depends: "libtext", Fields: lines{"Recommends: speller"}}), {Name: "libtext"}, {Name: "speller"},
		{Name: "elder", Fields: lines{"Recommends: speller"}}, {Name: "plugin", Depends: "editor"}, {Name: "viewer"},
		{Name: "rival", Fields: lines{"Conflicts: elder"}},
	}
	m := boot(t, bed.Debian13, suite("1.0", stable...)...)
	m.Sh("apt-get -qq install --no-install-recommends elder client clock")
	start := m.state()

	m.step("an install goes with what came along, and the undo can be taken back", func(m machine) {
		m.apt("install editor")
		installed, run := m.state(), m.lastRun()
		m.do("undo").Says("nothing to undo", "reeve undo "+run)
		m.do("history "+run).Says("+ speller", "apt-get -qq install editor")
		m.do("undo "+run).Says("Undo apt's change of", "- editor", "- libtext", "- speller")
		m.has("-editor", "-libtext", "-speller", "elder")
		m.do("history --all").Says(": undone by 1")
		m.do("undo " + run).Says("already been undone")
		m.do("redo")
		m.is(installed)
		m.do("history --all").Omits("undone by 1")
		var own []struct{ Title string }
		if err := json.Unmarshal([]byte(m.do("history --json").Stdout), &own); err != nil || len(own) != 2 {
			m.t.Errorf("reeve's own history has %v, %v", own, err)
		}
		m.Run("sh", "-c", "cat /var/lib/reeve/journal* /var/log/reeve/journal*").Says("Undo apt").Omits("apt-get -qq")
	})
	product.Long(t)
	m.step("what something has come to need is named", func(m machine) {
		m.apt("install plugin")
		m.refuses(3, "undo the editor install", "plugin would have to go too")
		m.do("undo what apt just did").Says("- plugin")
		m.do("undo the install of editor")
		m.Sh("dpkg -P editor; rm -rf /etc/test")
		m.is(start)
	})
	m.step("a package that was displaced comes back", func(m machine) {
		m.apt("install rival")
		m.do("undo rival").Says("+ elder", "- rival")
		m.is(start)
	})
	m.step("a purge is named as lost, and dpkg's own changes are reached", func(m machine) {
		m.apt("install editor")
		installed := m.state()
		m.Sh("dpkg -P editor")
		m.do("undo the last removal").Says("dpkg's change", "the purge of editor deleted cannot be had again")
		m.is(installed)
		m.apt("purge editor libtext speller")
	})
	m.step("one package of an upgrade goes back with what is tied to it, from apt's cache", func(m machine) {
		m.Sh("cd /var/cache/apt/archives; rm -f clock_*; apt-get -qq download client libclient")
		m.repo.Publish(suite("2.0", stable...)...)
		m.Sh("apt-get -qq update; apt-get -qq upgrade")
		m.refuses(3, "undo clock", "clock 1.0 can no longer be had")
		m.do("undo the libclient upgrade").Says("client", "2.0 → 1.0").Omits("~ clock")
		m.has("client=1.0", "libclient=1.0", "clock=2.0")
		m.now() // apt's cache tells dpkg's status by its size and its second, and the size stays the same
		m.do("undo")
		m.has("client=2.0", "libclient=2.0")
		m.do("undo the last upgrade").Says("not brought back: clock 1.0")
		m.has("client=1.0", "libclient=1.0", "clock=2.0")
	})
	m.step("back to a time takes everyone's changes as one", func(m machine) {
		kept := m.change("install viewer")
		before, zone, then := m.state(), m.Must("readlink", "/etc/localtime"), m.now()
		m.do("undo " + kept)
		m.apt("install client")
		m.do("install editor")
		m.do("set the time zone to Europe/Berlin")
		m.do("set the time zone to Asia/Tokyo")
		m.do("hold clock")
		m.apt("install plugin")
		m.apt("remove elder")
		after := m.state()
		m.do("undo everything since "+then).Says("Go back to", "This takes back", "+ viewer", "+ elder", "- plugin", "- editor", "~ client")
		m.is(before)
		m.Run("readlink", "/etc/localtime").Says(zone)
		m.do("status").Says("viewer").Omits("editor", "though")
		m.do("undo")
		m.is(after)
		m.Run("readlink", "/etc/localtime").Says("Tokyo")
		m.do("undo everything since " + m.now()).Says("no change since")
	})
	m.step("what went and came again since is left in place", func(m machine) {
		m.apt("install viewer plugin")
		before, then := m.state(), m.now()
		m.do("remove plugin")
		m.apt("remove viewer")
		m.do("install viewer and plugin")
		m.do("undo everything since "+then).Omits("- viewer", "- plugin")
		m.is(before)
	})
	m.step("a diagnosis offers the undo of apt's change", func(m machine) {
		m.repo.Publish(pkg{Name: "viewer"}, pkg{Name: "clock", Version: "2.0"}, pkg{Name: "gadget"},
			pkg{Name: "gadget", Version: "2.0", Suite: "stable-security", Files: files{"/usr/bin/gadget": "#!/usr/bin/absent\n"}})
		m.Sh("apt-get -qq update; apt-get -qq install gadget=1.0; apt-get -qq install gadget")
		run := m.lastRun()
		m.Answer(lines{"[y/N]", "y"}, "reeve", "diagnose", "program", "gadget").Exits(0).Says("apt touched this", "`reeve undo "+run,
			"security fixes of gadget", "reeve hold gadget")
		m.Run("gadget").Exits(0).Says("gadget 1.0")
	})
}

func TestAnUndoOfReevesOwnCanBeTakenBack(t *testing.T) {
	product.Long(t)
	m := boot(t, bed.Debian12, configured(pkg{Name: "editor", Depends: "libtext"}), pkg{Name: "libtext"}, pkg{Name: "elder"})
	m.apt("install elder")
	for _, words := range (lines{"install editor", "remove elder", "hold elder"}) {
		before := m.state()
		first := m.change(words)
		after := m.state()
		undo := m.change("undo")
		m.do("undo " + undo)
		m.is(after)
		m.do("undo").Says("Undo change " + first)
		m.is(before)
		m.do("redo")
		m.is(after)
		m.do("undo " + first)
		m.is(before)
	}
}

func TestRealPackagesGoBackAndAreRepaired(t *testing.T) {
	product.Long(t)
	t.Parallel()
	b := bed.Boot(t, bed.Options{Flags: lines{archive.Flag(t)}})
	archive.Use(b)
	m := machine{Bed: b, t: t}
	installed := func() string {
		return m.Sh(`dpkg-query -W -f '${Status} ${binary:Package} ${Version}\n' | grep -v 'config-files\|not-installed'; apt-mark showauto`)
	}
	same := func(want string) {
		t.Helper()
		if got := installed(); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	before := installed()
	m.Sh("DEBIAN_FRONTEND=noninteractive apt-get -qq install nginx")
	after := installed()
	m.do("undo the nginx install").Says("nginx-common", "nginx.service")
	same(before)
	m.Run("systemctl", "is-active", "nginx").Omits("\nactive")
	m.do("redo")
	same(after)

	m.Sh("dpkg --force-depends -r libmnl0")
	m.do("sudo apt --fix-broken install").Says("+ libmnl0")
	m.Must("ip", "link")
	// dpkg is killed as it sets up a package, with others only unpacked.
	m.Sh(`cd /tmp; apt-get -qq download nginx nginx-common iproute2; dpkg --unpack ./*.deb
		sed -i '1a [ -e /tmp/once ] || { touch /tmp/once; kill -9 $PPID; exit; }' /var/lib/dpkg/info/nginx-common.postinst
		! DEBIAN_FRONTEND=noninteractive dpkg --configure -a`)
	m.do("repair").Says("finish setting up nginx ", "finish setting up nginx-common", "record the steps")
	same(after)
	m.Must("apt-get", "check")
}

func TestGoingBackToATimeReachesServicesAndNamesWhatStays(t *testing.T) {
	product.Long(t)
	m := boot(t, bed.Debian13, aptrepo.Service("ticker", "1.0", "/bin/sleep 1d"), aptrepo.Service("talker", "1.0", "/bin/sleep 1d"))
	m.apt("install ticker talker")
	units := func(want string) {
		t.Helper()
		if got := strings.Fields(m.Sh("systemctl is-active ticker || :; systemctl is-enabled ticker || :")); strings.Join(got, " ") != want {
			t.Fatalf("ticker is %v, want %s", got, want)
		}
	}
	then := m.now()
	for _, words := range (lines{"stop ticker", "start ticker", "disable ticker", "stop ticker", "restart talker"}) {
		m.do(words)
	}
	m.do("go back to "+then).Says("Restart talker", "stays: a restart leaves nothing to take back")
	units("active enabled")
	m.do("redo")
	units("inactive disabled")
}
