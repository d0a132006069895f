package installed

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/prop"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/product"
)

const loud = "AUTOMATIC UPDATES ARE FAILING"

// An updated is a rig whose repository gains versions.
type updated struct {
	rig
	repo    *aptrepo.Repo
	offered *[]aptrepo.Package
}

func bootUpdated(t *testing.T, flags []string, packages ...aptrepo.Package) updated {
	repo := aptrepo.New(t, packages...)
	r := rig{Boot(t, bed.Options{Flags: append(flags, repo.Flag(), testdata(t))}), t}
	repo.Use(r.Bed)
	install := []string{"apt-get", "-qqy", "install"}
	for _, p := range packages {
		install = append(install, p.Name)
	}
	r.Must(install...)
	return updated{r, repo, &packages}
}

func (u updated) part(name string, test func(updated)) {
	u.rig.part(name, func(r rig) { test(updated{r, u.repo, u.offered}) })
}

func (u updated) publish(packages ...aptrepo.Package) {
	*u.offered = append(*u.offered, packages...)
	u.repo.Publish(*u.offered...)
}

func fix(p aptrepo.Package, version string) aptrepo.Package {
	p.Version, p.Suite = version, aptrepo.Security
	return p
}

func fixOf(name, version string) aptrepo.Package { return fix(aptrepo.Package{Name: name}, version) }

// turn gives the setting a value, and stops the timer, so that each run is the test's own.
func (u updated) turn(words string) product.Result {
	u.t.Helper()
	result := u.reeve("--yes", words).Exits(0)
	u.Must("systemctl", "stop", "reeve-updates.timer")
	return result
}

func (u updated) record() protocol.Automatic {
	u.t.Helper()
	return decode[struct {
		Data protocol.Automatic `json:"data"`
	}](u.rig, u.Must("cat", "/var/lib/reeve/automatic.json")).Data
}

// night runs the timer's unit, and holds how that ends.
func (u updated) night(want protocol.Result) protocol.Automatic {
	u.t.Helper()
	started := u.Run("systemctl", "start", "reeve-updates.service")
	a := u.record()
	if a.Result != want || (started.Code != 0) != (want == protocol.RunFailed) {
		u.t.Fatalf("the run is %+v, want %s\n%s\n%s", a, want, started, u.Sh("journalctl -n 20 -u reeve-updates -u reeve-keeper"))
	}
	return a
}

func (u updated) runs(versions ...string) {
	u.t.Helper()
	have := strings.Fields(u.Must("dpkg-query", "-Wf", "${Package}=${Version} "))
	for _, want := range versions {
		if !slices.Contains(have, want) {
			u.t.Errorf("the machine does not have %s: %+v", want, u.record())
		}
	}
}

func (u updated) login() product.Result {
	return u.Run("run-parts", "--lsbsysinit", "/etc/update-motd.d")
}

func (u updated) call(account, method, parameters string) product.Result {
	return u.Run("setpriv", "--reuid", account, "--regid", "sudo", "--clear-groups",
		"varlinkctl", "call", "/run/reeve/keeper.sock", protocol.Interface+"."+method, parameters)
}

func TestAutomaticUpdatesRollBackWhatHarmsAndTakeTheRest(t *testing.T) {
	u := bootUpdated(t, nil, append(named("lib", "tool"), aptrepo.Service("web", "1.0", "/bin/sleep infinity"))...)
	watching := withPostinst("lib", "systemd-inhibit --list --no-pager >/var/tmp/locks")
	u.publish(fix(watching, "1.1"), fix(aptrepo.Service("web", "", "/bin/false"), "1.1"), aptrepo.Package{Name: "tool", Version: "2.0"})

	u.part("nothing runs until the owner approves", func(u updated) {
		u.call("root", "UpdateAutomatically", "{}").Exits(1).Says("has not turned that on")
		u.Sh("systemctl start reeve-updates; ! systemctl is-failed reeve-updates")
		u.Eventually("its log says why", func() bool { return strings.Contains(u.Sh("journalctl -u reeve-updates"), "has not turned that on") })
		const set = `"action":{"action":"set","setting":"automatic-updates","value":"all"}`
		for _, principal := range []string{"agent", "mcp:other"} {
			u.call("root", "Propose", `{`+set+`,"principal":"`+principal+`"}`).Exits(1).Says("only the owner")
		}
		u.reeve("--yes", "turn on automatic security updates").Exits(0).Says("each day without asking", "2.0 GiB")
		u.Sh("systemctl is-enabled reeve-updates.timer; systemctl is-active reeve-updates.timer; systemctl stop reeve-updates.timer")
	})
	u.part("the timer's account can do nothing else, and nobody can speak as it", func(u updated) {
		const upgrade = `"action":{"action":"upgrade","security":false}`
		for method, parameters := range map[string]string{"Propose": "{" + upgrade + "}", "Status": "{}", "RaiseAirgap": "{}"} {
			u.call("reeve-updates", method, parameters).Exits(1).Says("and nothing else")
		}
		u.call("alice", "UpdateAutomatically", "{}").Exits(1).Says("only its timer and root")
		u.call("root", "Propose", "{"+upgrade+`,"principal":"automatic"}`).Exits(1).Says("is not a principal")
	})
	u.part("a harmful fix is rolled back, and the other is applied", func(u updated) {
		u.night(protocol.RunRolledBack)
		u.runs("lib=1.1", "web=1.0", "tool=1.0")
		u.Must("systemctl", "is-active", "web")
		u.reeve("history").Says("automatic", "Upgrade lib: applied", "Upgrade web: rolled-back")
		u.reeve("status").Says("Automatic updates", "leave out web 1.1").Omits(loud)
		u.login().Says("Upgrade lib", "web.service has failed")
		u.Run("cat", "/var/tmp/locks").Says("reeve", "shutdown:sleep:handle-lid-switch", "block")
		u.Run("systemd-inhibit", "--list").Omits("reeve")
	})
	u.part("it is not tried again", func(u updated) {
		before := u.last().ID
		if a := u.night(protocol.RunIdle); u.last().ID != before || len(a.Aside) != 1 || a.Failures != 0 {
			u.t.Errorf("the second run made change %d: %+v", u.last().ID, a)
		}
	})
	u.part("a newer version is", func(u updated) {
		product.Long(u.t)
		u.publish(fix(aptrepo.Service("web", "", "/bin/sleep 1000000"), "1.2"))
		u.night(protocol.RunUpdated)
		u.runs("web=1.2")
		u.reeve("status").Omits("leave out")
	})
	u.part("what the owner undoes stays undone", func(u updated) {
		product.Long(u.t)
		u.reeve("--yes", "undo").Exits(0)
		u.night(protocol.RunIdle)
		u.runs("web=1.0")
		u.reeve("status").Says("you took it back")
	})
}

func TestAutomaticUpdatesInAllWeathers(t *testing.T) {
	product.Long(t)
	u := bootUpdated(t, []string{archive.Flag(t)}, named("lib", "tool", "vendor", "greedy", "rival", "codec", "held", "old")...)
	archive.Use(u.Bed)
	u.Sh("DEBIAN_FRONTEND=noninteractive apt-get -qqy install --no-install-recommends unattended-upgrades; rm /etc/apt/sources.list.d/archive.list")
	others := func() string { return u.Sh("apt-config shell EVERY APT::Periodic::Unattended-Upgrade") }

	u.part("it takes over from unattended-upgrades, and hands back", func(u updated) {
		u.reeve("show", "setting", "automatic-updates").Says("unattended-upgrades")
		for words, review := range map[string]string{"turn off automatic updates": "turns off unattended-upgrades too", "turn on automatic updates": "reeve will be in charge"} {
			if u.turn(words).Says(review); others() != "EVERY='0'" {
				u.t.Errorf("after %q, unattended-upgrades has %s", words, others())
			}
			u.reeve("--yes", "undo").Exits(0).Says("in charge of updates again")
			if others() != "EVERY='1'" || u.exists("/etc/reeve/automatic-updates") || u.Run("systemctl", "is-enabled", "reeve-updates.timer").Code == 0 {
				u.t.Errorf("the undo of %q is not exact", words)
			}
		}
		u.turn("turn on automatic updates")
		u.Write("/etc/apt/apt.conf", `APT::Periodic::Unattended-Upgrade "1";`)
		u.night(protocol.RunFailed)
		u.reeve("status").Says("unattended-upgrades is on too", "does not run beside it")
		u.Must("rm", "/etc/apt/apt.conf")
	})
	u.part("no removal, source, licence or hold, and none of them blocks the rest", func(u updated) {
		u.Must("apt-mark", "hold", "held")
		u.publish(
			aptrepo.Package{Name: "tool", Version: "2.0", Depends: "libnew"}, aptrepo.Package{Name: "libnew"}, fixOf("held", "1.1"),
			fix(aptrepo.Package{Name: "vendor", Files: map[string]string{"/etc/apt/sources.list.d/vendor.list": "# more\n"}}, "1.1"),
			fix(aptrepo.Package{Name: "greedy", Fields: []string{"Conflicts: rival"}}, "1.1"),
			fix(aptrepo.Package{Name: "codec", Depends: "blob"}, "1.1"), aptrepo.Package{Name: "blob", Component: "non-free"},
		)
		u.night(protocol.RunUpdated)
		u.runs("tool=2.0", "libnew=1.0", "held=1.0", "vendor=1.0", "greedy=1.0", "rival=1.0", "codec=1.0")
		u.reeve("status").Says("a source of packages", "licence is not free")
		before := u.last().ID
		if u.night(protocol.RunIdle); u.last().ID != before {
			u.t.Errorf("it tried again: %+v", u.last())
		}
		u.Sh("apt-mark hold vendor codec")
	})
	u.part("what has no way back is installed apart", func(u updated) {
		*u.offered = slices.DeleteFunc(*u.offered, func(p aptrepo.Package) bool { return p.Name == "old" })
		u.Must("apt-get", "clean")
		u.publish(fixOf("old", "1.1"), fixOf("lib", "1.1"))
		if a := u.night(protocol.RunUpdated); len(a.Changes) != 2 || a.Changes[0].Title != "Upgrade lib" {
			u.t.Errorf("the changes are %+v", a.Changes)
		}
	})
	u.part("it waits for the mains, and the timer catches up", func(u updated) {
		u.publish(fixOf("lib", "1.2"))
		u.Sh("mkdir -p /run/supplies/BAT0; cd /run/supplies/BAT0; echo Battery >type; echo Discharging >status")
		u.override("reeve-keeper.service", "BindReadOnlyPaths=/run/supplies:/sys/class/power_supply")
		u.night(protocol.RunWaiting)
		u.runs("lib=1.1")
		u.reeve("status").Says("on its battery")
		u.Sh("echo Charging >/run/supplies/BAT0/status")
		// The timer finds that it has missed its hour, as after sleep.
		u.Write("/run/systemd/system/reeve-updates.timer.d/test.conf", "[Timer]\nRandomizedDelaySec=0\nAccuracySec=1ms\n")
		wake := func() {
			earlier := u.show("reeve-updates.service", "ExecMainExitTimestampMonotonic")
			u.Sh("systemctl daemon-reload; touch -d '2 days ago' /var/lib/systemd/timers/stamp-reeve-updates.timer; systemctl start reeve-updates.timer")
			u.Eventually("the timer's call has ended", func() bool {
				now := u.show("reeve-updates.service", "ExecMainExitTimestampMonotonic")
				return now != earlier && now != "0"
			})
			u.Must("systemctl", "stop", "reeve-updates.timer")
		}
		wake()
		u.runs("lib=1.2")
		first := u.record()
		if wake(); time.Now().Before(first.Next) && !u.record().Ran.Equal(first.Ran) {
			u.t.Error("the timer made a second run in one day")
		}
	})
	u.part("it waits for an unmetered connection", func(u updated) {
		u.publish(fixOf("lib", "1.3"))
		network := u.standIn("org.freedesktop.NetworkManager")
		properties, _ := prop.Export(network, "/org/freedesktop/NetworkManager",
			prop.Map{"org.freedesktop.NetworkManager": {"Metered": {Value: uint32(3)}}})
		u.night(protocol.RunWaiting)
		u.reeve("status").Says("metered")
		properties.SetMust("org.freedesktop.NetworkManager", "Metered", uint32(4))
		u.night(protocol.RunUpdated)
	})
	u.part("it waits out apt's lock", func(u updated) {
		u.publish(fixOf("lib", "1.4"))
		u.Sh(`systemd-run -q -u locker python3 -c 'import fcntl, time
f = open("/var/lib/dpkg/lock-frontend", "w"); fcntl.lockf(f, fcntl.LOCK_EX); open("/run/locked", "w"); time.sleep(8)'
			until [ -e /run/locked ]; do sleep 0.05; done`)
		if a := u.night(protocol.RunUpdated); len(a.Changes) != 1 {
			u.t.Errorf("the changes are %+v", a.Changes)
		}
	})
	u.part("sleep and shutdown wait for any change, through its rollback", func(u updated) {
		u.publish(held("slow", rollback)...)
		u.Must("apt-get", "-qq", "update")
		wait := u.holdAt(rollback, "reeve", "--yes", "install", "slow")
		u.Run("systemd-inhibit", "--list").Says("Install slow", "shutdown:sleep")
		u.Run("systemctl", "--check-inhibitors=yes", "--dry-run", "poweroff").Exits(1).Says("inhibited")
		u.release()
		wait()
		u.Run("systemd-inhibit", "--list").Omits("Install slow")
	})
	u.part("failing again and again is said loudly, on the desktop too", func(u updated) {
		shown := u.desktop()
		u.Sh(`cp /etc/apt/sources.list /run/sources; sed -i '/security/s|copy:/srv|copy:/gone|' /etc/apt/sources.list`)
		u.night(protocol.RunFailed)
		u.login().Says("could be refreshed").Omits(loud)
		u.night(protocol.RunFailed)
		u.night(protocol.RunFailed)
		u.login().Says(loud)
		u.reeve("status").Says(loud)
		u.As("bob", "reeve", "updates-notice").Says(loud)
		u.Eventually("the desktop has been told", func() bool { return slices.Contains(shown(), "2 Automatic updates are failing") })
		u.Sh("cp /run/sources /etc/apt/sources.list")
		u.night(protocol.RunIdle)
		u.login().Omits(loud)
	})
	u.part("what is kept has a cap, and the change says which undos that gives up", func(u updated) {
		u.publish(fix(aptrepo.Package{Name: "lib", Files: map[string]string{"/etc/lib.conf": "1\n"}}, "1.5"))
		u.night(protocol.RunUpdated)
		u.publish(fix(aptrepo.Package{Name: "lib", Files: map[string]string{"/etc/lib.conf": "2\n"}}, "1.6"))
		saved := u.night(protocol.RunUpdated).Changes[0].ID
		u.Sh(`cd /var/lib/reeve/apt; truncate -s 3G debs/lib_1.4_all.deb; truncate -s 300M "snapshots/$(cat begun).tar"`)
		u.publish(fixOf("tool", "2.1"))
		notes := strings.Join(u.night(protocol.RunUpdated).Changes[0].Notes, " ")
		if !strings.Contains(notes, fmt.Sprint(saved-1, " can now be undone only")) || !strings.Contains(notes, fmt.Sprintf("%d were deleted", saved)) {
			u.t.Errorf("the notes are %s", notes)
		}
		u.Run("ls", "/var/lib/reeve/apt/debs").Says("lib_1.5", "lib_1.6", "tool_2.0").Omits("lib_1.4")
		u.reeve("--yes", "undo", fmt.Sprint(saved)).Exits(0)
		u.runs("lib=1.5")
	})
	u.part("reeve upgrades itself", func(u updated) {
		u.Sh(`mkdir -p /srv/self; cd /srv/self; dpkg-deb -R ` + Package + ` tree; sed -i 's/^Version: .*/Version: 99/' tree/DEBIAN/control
			dpkg-deb -Znone -b tree reeve.deb; rm -r tree
			{ dpkg-deb -f reeve.deb; echo Filename: ./reeve.deb; stat -c 'Size: %s' reeve.deb; echo SHA256: $(sha256sum <reeve.deb | cut -c-64); } >Packages
			echo 'deb [trusted=yes] copy:/srv/self ./' >/etc/apt/sources.list.d/self.list`)
		u.night(protocol.RunUpdated)
		u.runs("reeve=99")
		u.login().Says("Upgrade reeve")
	})
	u.part("removing reeve hands updates back", func(u updated) {
		if u.Must("dpkg", "--remove", "reeve"); others() != "EVERY='1'" {
			u.t.Errorf("unattended-upgrades has %s", others())
		}
		u.login().Exits(0).Omits("reeve")
	})
}

// standIn takes a name on the bed's system bus, until the test ends.
func (u updated) standIn(name string) *dbus.Conn {
	u.Write("/etc/dbus-1/system.d/test.conf",
		`<busconfig><policy user="root"><allow own="`+name+`"/><allow send_destination="`+name+`"/></policy></busconfig>`)
	u.Must("systemctl", "reload", "dbus")
	return u.own("/run/dbus/system_bus_socket", name)
}

func (u updated) own(socket, name string) *dbus.Conn {
	bus, err := dbus.Connect("unix:path=" + u.Path(socket))
	if err == nil {
		u.t.Cleanup(func() { bus.Close() })
		_, err = bus.RequestName(name, dbus.NameFlagDoNotQueue)
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return bus
}

// desktop starts root's own systemd as a login would, with a stand-in for the notification service.
// shown returns the urgency and summary of each notification so far.
func (u updated) desktop() (shown func() []string) {
	u.Write("/etc/systemd/user/reeve-notice.service.d/test.conf", "[Service]\nEnvironment=DBUS_SESSION_BUS_ADDRESS=unix:path=/run/session-bus\n")
	u.Sh(`systemd-run -q -u session-bus dbus-daemon --session --address=unix:path=/run/session-bus
		systemctl start user@0; until [ -e /run/session-bus ]; do sleep 0.05; done`)
	const name = "org.freedesktop.Notifications"
	log := u.t.TempDir() + "/shown"
	u.own("/run/session-bus", name).ExportMethodTable(map[string]any{
		"GetCapabilities": func() ([]string, *dbus.Error) { return []string{"body"}, nil },
		"Notify": func(_ string, _ uint32, _, summary, _ string, _ []string, hints map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			earlier, _ := os.ReadFile(log)
			os.WriteFile(log, fmt.Appendln(earlier, hints["urgency"].Value(), summary), 0o600)
			return 1, nil
		},
	}, "/org/freedesktop/Notifications", name)
	u.Sh(`XDG_RUNTIME_DIR=/run/user/0 $(sed -n 's/^Exec=//p' /etc/xdg/autostart/reeve-notice.desktop)`)
	return func() []string {
		text, _ := os.ReadFile(log)
		return strings.Split(string(text), "\n")
	}
}
