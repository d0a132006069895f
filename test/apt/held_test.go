package apt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/host"
	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func keptBack(packages []host.Package) (all []string) {
	for _, p := range packages {
		if p.Why != "" {
			all = append(all, fmt.Sprint(p.Name, " ", p.Version, map[bool]string{true: " fix"}[p.Security], ": ", p.Why))
		}
	}
	slices.Sort(all)
	return all
}

func TestWhatKeepsAnUpgradeBackIsNamed(t *testing.T) {
	eachRelease(t, func(t *testing.T, release bed.Release) {
		fix := func(name, depends string) pkg {
			return pkg{Name: name, Version: "1.1", Depends: depends, Suite: aptrepo.Security}
		}
		all := []pkg{
			{Name: "curly"}, {Name: "editor"}, {Name: "banned", Fields: lines{"Provides: role"}}, {Name: "fan", Depends: "banned"},
			{Name: "modern", Depends: "curly (>= 1.1)"}, {Name: "server"}, {Name: "stuck"},
		}
		m := boot(t, release, all...)
		m.apt("install curly editor server stuck")
		all = append(all, fix("curly", ""), pkg{Name: "editor", Version: "2.0"})
		m.repo.Publish(all...)
		const dir = "/etc/apt/preferences.d/"
		m.Write(dir+"curly", "Package: curly\nPin: version 1.0\nPin-Priority: 1001\n")
		m.Write(dir+"no.pref", "Package: banned\nPin: release *\nPin-Priority: -1\n\nPackage: edit*\nPin: version 2*\nPin-Priority: -1\n")
		m.Write(dir+"curly.bak", "Package: curly\nPin: version 1.0\nPin-Priority: 1001\n")

		m.step("a pin", func(m machine) {
			const curly, editor = "curly 1.1 fix: a pin in " + dir + "curly", "editor 2.0: a pin in " + dir + "no.pref"
			for words, want := range map[string]string{"upgrade": curly + " " + editor, "install security updates only": curly, "upgrade editor": editor} {
				m.same(words, keptBack(m.facts(words).KeptBack), "["+want+"]")
			}
			m.same("status", keptBack(m.status().Updates), "["+curly+" "+editor+"]")
			for name, file := range map[string]string{"banned": "no.pref", "fan": "no.pref", "modern": "curly"} {
				m.refuses(1, "install "+name, "a pin in "+dir+file)
			}
		})
		m.step("a default release", func(m machine) {
			m.Sh("rm " + dir + `curly; echo 'APT::Default-Release "stable";' >/etc/apt/apt.conf.d/20default`)
			m.same("fixes", keptBack(m.facts("install security updates only").KeptBack), "[curly 1.1 fix: APT::Default-Release in /etc/apt/apt.conf.d/20default]")
			m.Sh("rm /etc/apt/apt.conf.d/20default")
		})
		m.step("a fix takes the versions that it needs, and one that cannot be had stops no other", func(m machine) {
			m.repo.Publish(append(all,
				fix("server", "libnew (= 1.1)"), fix("libnew", "libdeep (= 1.1)"), fix("libdeep", ""),
				pkg{Name: "server", Version: "1.2", Depends: "libnew (= 1.2)"}, pkg{Name: "libnew", Version: "1.2"}, pkg{Name: "libdeep", Version: "1.2"},
				pkg{Name: "stuck", Version: "1.0.1", Depends: "banned", Suite: aptrepo.Security})...)
			m.same("fixes", keptBack(m.facts("install security updates only").KeptBack), "[stuck 1.0.1 fix: a pin in "+dir+"no.pref]")
			m.do("install security updates only")
			m.has("curly=1.1", "server=1.1", "libnew=1.1", "libdeep=1.1", "stuck=1.0", "editor=1.0")
			m.Run("apt-mark", "showauto").Says("libnew", "libdeep")
			m.do("upgrade")
		})
		m.step("a source that cannot be refreshed", func(m machine) {
			const gone = "deb [trusted=yes] http://127.0.0.1:9/debian stable main\n"
			m.Write("/etc/apt/sources.list.d/gone.list", gone)
			m.same("one of three", len(slices.DeleteFunc(m.facts("upgrade").Warnings, func(w string) bool { return !strings.Contains(w, "refreshed") })), "1")
			m.do("upgrade").Says("nothing to upgrade", "http://127.0.0.1:9/debian stable could not be refreshed", "connect to")
			m.Sh("mount -t tmpfs none " + aptrepo.Mount + "/dists/stable-security")
			m.refuses(1, "install security updates only", "no source of security updates could be refreshed", "stable-security")
			m.Sh("mount -t tmpfs none " + aptrepo.Mount)
			m.refuses(1, "upgrade", "no source could be refreshed", "copy:"+aptrepo.Mount+" stable (", "connect to")
			m.Sh("umount " + aptrepo.Mount + " " + aptrepo.Mount + "/dists/stable-security; rm /etc/apt/sources.list.d/gone.list")
			m.Write("/etc/apt/apt.conf.d/20hook", `APT::Update::Pre-Invoke { "false"; };`)
			m.refuses(1, "upgrade", "no source could be refreshed", "Pre-Invoke")
			m.Write("/etc/apt/apt.conf.d/20hook", `APT::Update::Post-Invoke { "false"; };`)
			m.do("upgrade").Says("Post-Invoke")
		})
	})
}

func TestAHoldCoversWhatAMetapackageStandsFor(t *testing.T) {
	all := []pkg{
		{Name: "db", Depends: "db-17, db-common"}, {Name: "db-17"}, {Name: "db-common"},
		{Name: "default-kit", Depends: "openkit-21, runner, libc6", Files: files{}}, {Name: "openkit-21"}, {Name: "runner"}, {Name: "player", Depends: "runner"},
	}
	m := boot(t, bed.Debian13, all...)
	m.apt("install db default-kit player")
	start := m.state()
	held := func(want string) {
		t.Helper()
		m.same("held", strings.Fields(m.Must("apt-mark", "showhold")), "["+want+"]")
		m.same("drift", m.status().Drift, "[]")
	}
	m.do("hold db, default-kit and player")
	held("db db-17 default-kit openkit-21 player runner")
	m.do("undo")
	m.is(start)

	m.do("hold db")
	m.repo.Publish(append(all, pkg{Name: "db-17", Version: "1.1", Suite: aptrepo.Security})...)
	m.do("upgrade")
	m.has("db-17=1.0")
	m.Sh("apt-mark unhold db-17")
	m.same("drift", m.status().Drift, "[db-17 is no longer held. `reeve sync` holds it again.]")
	m.do("sync")
	held("db db-17")
	m.same("release", m.facts("release db").Released, "[db db-17]")
	m.do("release db")
	held("")
	m.do("undo")
	held("db db-17")

	// A part's own hold outlasts the whole's, and the release of a part leaves the other parts.
	m.do("hold db-17 and default-kit")
	m.do("release db").Says("db-17 stays held")
	m.do("release runner")
	held("db-17 openkit-21")
	m.Sh("apt-mark hold player")
	m.same("another's hold", m.facts("release player").Released, "[player]")
}

func TestAnOldKernelGoesWholeOrStaysWhole(t *testing.T) {
	var all []pkg
	names := lines{"linux-modules-nvidia-550-test"}
	for _, release := range (lines{"1.0.0-1-test", "1.0.0-2-test", "1.0.0-3-test", "1.0.0-4-test"}) {
		image := "linux-image-" + release
		all = append(all, pkg{Name: image}, pkg{Name: "linux-modules-extra-" + release, Depends: image}, pkg{Name: "linux-modules-nvidia-550-" + release, Depends: image})
		names = append(names, "linux-modules-extra-"+release, "linux-modules-nvidia-550-"+release)
	}
	m := boot(t, bed.Debian13, append(all, pkg{Name: names[0], Depends: "linux-modules-nvidia-550-1.0.0-2-test"})...)
	m.apt("install " + strings.Join(names, " "))
	f := m.facts("remove old kernels")
	var going []string
	for _, p := range f.Remove {
		going = append(going, p.Name)
	}
	m.same("going", going, "[linux-image-1.0.0-1-test linux-modules-extra-1.0.0-1-test linux-modules-nvidia-550-1.0.0-1-test]")
	m.same("warnings", f.Warnings[len(f.Warnings)-1], "The kernel 1.0.0-2-test stays, for the sake of linux-modules-nvidia-550-test.")
}
