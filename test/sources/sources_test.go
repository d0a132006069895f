package sources

import (
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/flatpakrepo"
	"reeve/test/product"
)

func TestPartsOfTheArchive(t *testing.T) {
	w := boot(t)
	w.step("a component goes in reeve's own file, with the machine's mirror and no duplicate", func(w world) {
		own := w.Must("cat", "/etc/apt/sources.list")
		w.do("enable non-free-firmware and backports").Says("+ source non-free-firmware", w.mirror.address+"/ trixie", "Debian signs backports")
		w.Run("cat", "/etc/apt/sources.list.d/reeve.sources").Says("Suites: trixie-backports\nComponents: main non-free-firmware\n").Omits("security")
		if w.updates(); w.Must("cat", "/etc/apt/sources.list") != own {
			w.t.Error("the owner's file has changed")
		}
		w.do("enable backports").Says("already on")
		w.do("disable backports")
		w.Run("apt-cache", "policy", "newcomer").Omits("backports")
		w.do("undo")
		w.Run("apt-cache", "policy", "newcomer").Says("backports")
		w.do("undo")
	})
	w.step("one request has both steps, and one undo takes back both", func(w world) {
		w.refuses(4, "install unrar", "non-free, a part of Debian's archive", "which the request did not name", "reeve enable source non-free")
		w.agree("install unrar").Says("+ source non-free", "+ unrar")
		w.has("unrar", "1.0")
		w.do("undo")
	})
	w.step("what cannot be had is refused with the way on", func(w world) {
		w.refuses(2, "enable universe", "has no universe", "Debian's components are")
		w.refuses(1, "disable non-free-firmware", "/etc/apt/sources.list:3")
		w.refuses(2, "install webex", "Cisco has a .deb")
		w.try("plan install zoom").Says("Zoom has a .deb", "us.zoom.Zoom comes from the Flatpak source flathub")
		w.try("plan install spotify").Says("the vendor's source spotify", "Another origin: `reeve install com.spotify.Client from flathub`")
		w.refuses(1, "install nothing-such from contrib", "no source offers")
		w.do("search unrar").Says("[non-free] unpacks rar")
	})
	switchesOffADeadSource(w)
}

func TestWhatNeedsSeveralParts(t *testing.T) {
	product.Long(t)
	w := boot(t)
	w.step("Steam", func(w world) {
		if runtime.GOARCH != "amd64" {
			w.t.Skip("Steam is for amd64")
		}
		w.refuses(4, "set up steam", "contrib and i386")
		w.agree("set up steam").Says("+ source contrib", "+ source i386", "steam-libs-i386:i386")
		w.refuses(1, "disable i386", "needed by steam-libs-i386:i386")
		w.updates()
		w.do("undo")
		w.do("enable contrib and i386 and set up steam")
		w.do("undo")
	})
	w.step("NVIDIA's driver", func(w world) {
		w.agree("install the nvidia drivers").Says("source non-free ", "source contrib", "+ linux-headers-")
		w.has("firmware-nvidia-gsp", "1.0")
		w.updates()
		w.do("undo")
	})
	w.step("a request that names its source needs no more than --yes", func(w world) {
		w.do("install unrar from non-free")
		w.do("undo")
		w.refuses(4, "install newcomer", "backports")
		w.do("install hello from backports")
		w.has("hello", "2.0~bpo")
		w.do("undo")
		w.do("install steam-libs-i386:i386").Says("+ source i386")
		w.do("undo")
	})
	w.step("drift is seen, and a sync mends it", func(w world) {
		w.do("enable contrib")
		w.Sh("cp /etc/apt/sources.list /root/list; sed -i 's/trixie main/& contrib/' /etc/apt/sources.list")
		w.try("status").Says("no longer fits")
		w.do("sync")
		w.updates()
		w.Sh("cp /root/list /etc/apt/sources.list")
		w.do("disable contrib")
		w.updates()
	})
	w.step("an account without root can plan, with the service and without", func(w world) {
		w.As("alice", "reeve", "plan", "install", "unrar").Exits(0).Says("+ source non-free", "+ unrar")
		w.Sh("systemctl stop reeve-keeper.socket reeve-keeper; rm -rf /run/reeve /var/cache/reeve /usr/lib/systemd/system/reeve-* /etc/systemd/system/*/reeve-*")
		w.As("bob", "reeve", "plan", "install", "code").Exits(0).Says("+ source vscode", "+ code-helper")
	})
}

func TestAVendorSuppliesOnlyWhatWasAskedFor(t *testing.T) {
	w := boot(t)
	libc := w.version("libc6")
	w.step("both steps, the pin, the package's own source, and the undo", func(w world) {
		w.refuses(4, "install visual studio code", "only the vendor for its packages", "which the request did not name")
		w.do("install vs code from vscode").Says("+ source vscode", "(The Maker company)", "/etc/apt/sources.list.d/maker.list", "set aside")
		w.has("hello", "1.0")
		w.updates()
		w.Run("ls", "/etc/apt/trusted.gpg.d").Omits("maker", "reeve")

		w.Write("/etc/apt/preferences", "Package: *\nPin: release a=stable\nPin-Priority: 900\n")
		w.Run("apt-get", "-s", "full-upgrade").Exits(0).Says("0 upgraded")
		w.Must("rm", "/etc/apt/preferences")
		w.Run("apt-get", "-s", "-t", "stable", "full-upgrade").Exits(0).Says("0 upgraded")

		w.vscode.publish("stable", w.vscode,
			append(usurpers(), editor("2.0", w.vscode.address, w.vscode.key), pkg{Name: "code-helper", Version: "2.0"})...)
		w.updates()
		w.Run("apt-get", "-s", "full-upgrade").Exits(0).Says("Inst code ", "Inst code-helper ").Omits("libc6", "Inst hello")
		w.Run("apt-get", "-s", "install", "browser").Exits(0).Says("browser (1.0")
		w.do("upgrade")
		w.has("code-helper", "2.0")
		w.has("libc6", libc)
		w.updates()
		w.do("undo")
		w.do("undo")
	})
	w.step("a key serves its own source alone", func(w world) {
		w.do("enable source vscode")
		w.refuses(1, "enable source forger", "cannot turn on forger: apt rejects it") // it is signed with that key
		w.refuses(2, "enable source neighbor", "Did you mean neighbour?")
		w.do("undo")
	})
}

func TestVendorsInOddPlaces(t *testing.T) {
	product.Long(t)
	w := boot(t)
	w.step("one on the mirror's server is pinned apart from it", func(w world) {
		w.do("install gadget from the neighbour repo")
		w.Run("apt-cache", "policy").Says("500 "+w.mirror.address+" trixie/main", " 1 "+w.neighbour.address)
		w.Run("apt-get", "-s", "full-upgrade").Exits(0).Omits("libc6")
		w.do("undo")
	})
	w.step("a default release does not lift the pin", func(w world) {
		w.Write("/etc/apt/apt.conf.d/default", `APT::Default-Release "/^(trixie|stable)$/";`)
		w.do("enable source vscode")
		w.Run("apt-get", "-s", "full-upgrade").Exits(0).Omits("libc6")
		w.do("undo")
		w.Must("rm", "/etc/apt/apt.conf.d/default")
	})
	w.step("what is asked for comes from the vendor, though the archive has it", func(w world) {
		w.do("install browser")
		w.do("install browser from vscode")
		w.has("browser", "99.0")
		w.do("undo")
		w.has("browser", "1.0")
		w.do("undo")
	})
	w.step("a failed install takes its source along", func(w world) {
		broken := editor("1.0", w.neighbour.address, w.neighbour.key)
		broken.Name, broken.Depends, broken.Scripts["postinst"] = "wreck", "", broken.Scripts["postinst"]+"\nexit 1"
		w.neighbour.publish("stable", w.neighbour, broken)
		w.try("install wreck from the neighbour repo").Exits(1).Says("rolled back")
	})
	w.step("a second entry that apt's own upgrade writes is found and switched off", func(w world) {
		w.do("install code from vscode")
		w.Must("dpkg-reconfigure", "code")
		w.Run("apt-get", "update").Exits(100).Says("Conflicting values")
		w.try("diagnose packages").Says("reeve enable source vscode")
		w.do("enable source vscode")
		w.updates()
		w.do("undo")
		w.Sh("rm /etc/apt/sources.list.d/maker.list /etc/apt/trusted.gpg.d/maker.asc /usr/share/keyrings/maker.asc")
		w.do("undo")
	})
	w.step("the undo of any install takes away the source and the key that it wrote", func(w world) {
		w.do("install intruder")
		w.Must("test", "-e", "/etc/apt/sources.list.d/intruder.list")
		w.do("undo").Says("/etc/apt/trusted.gpg.d/intruder.asc")
	})
	w.step("so does the end of its trial", func(w world) {
		w.do("--trial 1h install intruder")
		w.Must("test", "-e", "/etc/apt/sources.list.d/intruder.list")
		w.do("undo").Says("/etc/apt/trusted.gpg.d/intruder.asc")
	})
	for _, installer := range []string{"apt-get -qq", "reeve --yes"} {
		w.step("the rollback of an upgrade keeps the keys, and names the new one, after "+installer, func(w world) {
			w.Sh(installer + " install keyring")
			w.do("enable backports")
			for round := range 2 {
				w.do("--trial 1h install keyring from backports")
				w.Run("ls", "/etc/apt/trusted.gpg.d").Says("new.asc", "later.asc").Omits("made.asc")
				back := w.do("undo").Omits("set aside")
				w.Run("ls", "/etc/apt/trusted.gpg.d").Says("old.asc", "made.asc").Omits("later.asc")
				if round == 0 {
					back.Says("new.asc came with the version of keyring that has gone")
				}
			}
			w.do("undo")
			w.Sh("reeve --yes remove keyring; dpkg --purge keyring")
		})
	}
	w.step("an export carries the source to a machine without it", func(w world) {
		w.do("install code from vscode")
		w.do("enable contrib")
		w.do("export /root/out")
		w.do("undo")
		w.do("undo")
		w.Sh(`printf 'forger = {}\nuniverse = {}\n' >>$(find /root/out -name sources.toml)`)
		w.agree("sync /root/out").Says("+ source vscode", "+ source contrib", "+ code", "forger is left out", "universe is left out")
		w.has("code", "1.0")
		w.Sh("rm /etc/apt/preferences.d/reeve-vscode.pref")
		w.try("status").Says("its pin is gone")
		w.do("sync")
		w.Run("apt-get", "-s", "full-upgrade").Exits(0).Says("0 upgraded")
		w.do("remove code")
		w.do("disable source vscode and contrib")
		w.Must("dpkg", "--purge", "code", "code-helper", "hello")
	})
}

func switchesOffADeadSource(w world) {
	w.Write("/etc/apt/sources.list.d/Gone.sources", "# Mine\r\nTypes: deb deb-src\r\nURIs: http://127.0.0.2:8002/gone\r\nSuites: stable\r\nComponents: main")
	w.Run("apt-get", "update").Exits(100)
	w.step("a dead source is switched off, and comes back byte for byte", func(w world) {
		w.do("show sources").Says("127.0.0.2:8002/gone", "[gone]")
		w.try("--json diagnose packages").Says(`"source-dead"`, `"source"`, "reeve disable source gone")
		w.do("disable source gone").Says("- source gone", "Gone.sources")
		w.updates()
		w.do("show sources").Says("(turned off)")
		w.refuses(2, "disable source goen", "Did you mean gone?")
		w.do("undo")
	})
}

func TestDebiansRealListOfVendors(t *testing.T) {
	product.Long(t)
	t.Parallel()
	b := bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}})
	archive.Use(b)
	var listed struct {
		Vendors []struct {
			Name string `json:"name"`
		} `json:"vendors"`
	}
	if err := json.Unmarshal([]byte(b.Must("reeve", "--json", "show", "sources", "vendors")), &listed); err != nil || len(listed.Vendors) < 150 {
		t.Fatalf("%d vendors, %v", len(listed.Vendors), err)
	}
	if runtime.GOARCH != "amd64" {
		return
	}
	b.Write("/etc/apt/apt.conf.d/quick", `Acquire::Retries "0"; Acquire::Retries::Delay "false";`)
	// The bed has no network, so each is written and none is reached.
	b.Run("reeve", "--yes", "enable", "source", "signal", "and", "sublime_stable").Exits(0).Says("updates.signal.org", "could not be fetched")
	b.Run("cat", "/etc/apt/sources.list.d/reeve-signal.sources").Says("Signed-By: /etc/apt/keyrings/reeve-signal.asc")
	b.Run("apt-get", "--print-uris", "update").Exits(0).Says("download.sublimetext.com/apt/stable/InRelease")
	b.Run("dpkg", "-s", "extrepo-offline-data").Exits(1)
	b.Run("reeve", "--yes", "install", "signal-desktop", "from", "signal").Exits(1).Says("the lists of signal cannot be fetched")
	b.Must("reeve", "--yes", "undo")
	if left := b.Sh("find /etc/apt -name '*reeve*'"); strings.TrimSpace(left) != "" {
		t.Errorf("the undo left %s", left)
	}
}

func TestFlatpakComesAfterTheArchiveAndBeforeAVendor(t *testing.T) {
	product.Long(t)
	t.Parallel()
	b := bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}})
	archive.Use(b)
	flatpakrepo.Serve(b)
	flatpakrepo.Publish(b, flatpakrepo.Runtime("1"),
		flatpakrepo.App("com.spotify.Client", "Spotify", "1.0"), flatpakrepo.App("org.example.Hello", "Hello", "1.0"))
	b.Must("reeve", "--yes", "enable", "flathub")
	b.Run("reeve", "plan", "install", "hello").Exits(0).Says("+ hello", "Another origin: `reeve install org.example.Hello from flathub`")
	b.Run("reeve", "search", "spotify").Exits(0).Says("[flathub] Spotify", "[spotify] Spotify")
	b.Run("reeve", "--yes", "install", "spotify").Exits(0).Says("the Flatpak source flathub", "`reeve install spotify-client from spotify`")
	b.Run("flatpak", "list").Says("com.spotify.Client")
	b.Run("reeve", "--yes", "install", "spotify").Exits(0).Says("already")
}
