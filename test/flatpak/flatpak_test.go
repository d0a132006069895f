// Package flatpak tests Flatpak's applications through the real programs, with the real flatpak and a signed
// repository that stands in for Flathub on a bed's loopback.
package flatpak

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	repo "reeve/test/flatpakrepo"
	"reeve/test/installed"
	"reeve/test/product"
)

const (
	notes = "org.example.Notes"
	draw  = "org.example.Draw"
	data  = "/home/alice/.var/app/" + notes + "/data/note"
)

type machine struct {
	*bed.Bed
	t *testing.T
}

func notesAt(version string, more ...string) repo.Build {
	return repo.App(notes, "Notes", version, append([]string{"[Context]", "shared=network;", "filesystems=xdg-documents:ro;"}, more...)...)
}

// boot gives the installed service a machine that has flatpak, and no remote.
func boot(t *testing.T) machine {
	t.Parallel()
	packages := aptrepo.New(t, aptrepo.Package{Name: "hello"}, aptrepo.Package{Name: "draw"}, aptrepo.Package{Name: "vlc"})
	m := machine{installed.Boot(t, bed.Options{Flags: []string{archive.Flag(t), packages.Flag()}}), t}
	archive.Use(m.Bed)
	packages.Use(m.Bed)
	repo.Serve(m.Bed)
	repo.Publish(m.Bed, repo.Runtime("1"), repo.Extension("Locale", "1"), repo.Extension("GL.default", "1"),
		repo.Extension("GL.nvidia-1", "1"), notesAt("1.0"), repo.App(draw, "Draw", "1.0"))
	m.Sh("flatpak config --system --set languages en; echo 'APT::Install-Recommends false;' >/etc/apt/apt.conf.d/lean")
	m.Write(data, "mine")
	m.Write(strings.Replace(data, "/home/alice", "/root", 1), "root's")
	return m
}

// step ends the test if it fails: the next would start from the wrong state.
func (m machine) step(name string, run func(m machine)) {
	if !m.t.Run(name, func(t *testing.T) { run(machine{m.For(t), t}) }) {
		m.t.FailNow()
	}
}

func (m machine) try(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"reeve", "--yes"}, strings.Fields(words)...)...)
}

func (m machine) do(words string) product.Result {
	m.t.Helper()
	return m.try(words).Exits(0)
}

// change is do, and returns the change's number.
func (m machine) change(words string) string {
	m.t.Helper()
	_, number, _ := strings.Cut(m.do(words).Says("Done: change").Stdout, "Done: change ")
	return strings.TrimRight(number, ".\n")
}

// state is Flatpak's own account of every commit, remote and mask.
func (m machine) state() string {
	m.t.Helper()
	return m.Sh("flatpak list --all --columns=ref,origin,active; flatpak remotes --show-disabled --columns=name,options; flatpak mask; flatpak pin")
}

func (m machine) is(want string) {
	m.t.Helper()
	if got := m.state(); got != want {
		m.t.Fatalf("Flatpak has\n%s\nand had\n%s", got, want)
	}
}

func (m machine) has(id, version string) {
	m.t.Helper()
	if got := m.Sh("cat /var/lib/flatpak/app/" + id + "/current/active/files/version || true"); got != version {
		m.t.Fatalf("%s is at %q, and should be at %q", id, got, version)
	}
}

// offline runs something while the repository cannot be reached.
func (m machine) offline(run func()) {
	m.Must("mv", "/srv/flathub/repo", "/srv/away")
	run()
	m.Must("mv", "/srv/away", "/srv/flathub/repo")
}

func (m machine) propose(parameters string) product.Result {
	return m.Run("varlinkctl", "call", "--timeout=300", "/run/reeve/keeper.sock", "org.reeve.keeper.Propose", parameters)
}

func TestAnApplicationIsReviewedInstalledUpgradedAndTakenBack(t *testing.T) {
	m := boot(t)
	empty := m.state()
	m.step("only the owner adds Flathub", func(m machine) {
		const add = `{"action":"source","source":"flathub"}`
		for _, a := range []string{add, `{"action":"install","packages":["notes"],"from":"flathub"}`,
			`{"action":"several","actions":[` + add + `,{"action":"install","packages":["hello"]}]}`} {
			m.propose(`{"principal":"agent","action":` + a + `}`).Exits(1).Says("the policy refuses")
		}
		m.try("install the notes flatpak").Exits(4)
		m.is(empty)
	})
	var first, old string
	m.step("one review has the source, the runtimes and the permissions", func(m machine) {
		m.do("install notes from flathub").Says("+ source flathub", "+ "+notes, "1.0 (Flatpak, from flathub)", "+ org.example.Platform//1",
			"Platform.GL.default//1", "Platform.Locale//1", "disk +1.8 MB", "1.8 MB is runtimes",
			notes+" may read your Documents folder; use the network.", "Done: change 1").Omits("nvidia")
		m.has(notes, "1.0")
		m.Run("sh", "-c", "ls /var/lib/flatpak/runtime/*.Locale/*/1/active/files").Says("en").Omits("xx")
		m.do("status notes").Says("is installed as a Flatpak application, and managed by reeve")
		m.do("why notes").Says("Change 1")
		m.As("bob", "reeve", "search", "jotting").Exits(0).Says(draw, "flathub")
		first, old = "1", m.state()
	})
	m.step("what is deployed is what was reviewed", func(m machine) {
		repo.Publish(m.Bed, notesAt("1.5"))
		_, token, _ := strings.Cut(m.propose(`{"action":{"action":"upgrade","security":false,"packages":["notes"]}}`).Stdout, `"token":"`)
		token, _, _ = strings.Cut(token, `"`)
		repo.Publish(m.Bed, notesAt("2.0", "sockets=x11;", "[Session Bus Policy]", "org.freedesktop.Flatpak=talk"))
		m.Run("varlinkctl", "call", "--timeout=300", "/run/reeve/keeper.sock", "org.reeve.keeper.Apply", `{"token":"`+token+`","confirmed":true}`).
			Says("another commit than the one that was reviewed")
		m.has(notes, "1.0")
	})
	m.step("an upgrade shows only new permissions, and its undo needs no network", func(m machine) {
		m.do("upgrade").Says("1.0 → 2.0", "It may now run any command as you, which amounts to leaving its sandbox; show windows through X11").
			Omits("use the network")
		m.has(notes, "2.0")
		m.offline(func() { m.do("undo") })
		m.is(old)
		m.has(notes, "1.0")
	})
	m.step("a removal and its undo leave people's data", func(m machine) {
		m.offline(func() {
			m.do("remove notes").Says("~/.var/app/" + notes + " stays")
			m.has(notes, "")
			m.do("undo")
		})
		m.is(old)
	})
	m.step("one undo takes back the source, the application and its runtimes", func(m machine) {
		m.propose(`{"principal":"agent","action":{"action":"undo","change":1}}`).Exits(1).Says("the policy refuses")
		m.do("undo " + first)
		m.is(empty)
		m.Run("sh", "-c", "cat "+data+" /root/.var/app/*/data/note").Says("mine", "root's")
		m.Run("find", "/var/lib/flatpak/repo/objects", "-type", "f").Omits("objects")
	})
}

func TestTheRestOfAnApplicationsLife(t *testing.T) {
	product.Long(t)
	m := boot(t)
	m.step("what cannot be had or trusted changes nothing", func(m machine) {
		was := m.state()
		m.try("install nothingness from flathub").Exits(1).Says("flathub has no application called nothingness")
		m.offline(func() { m.try("install notes from flathub").Exits(1).Says("cannot be read") })
		m.Sh(`cd /srv/flathub/repo; gpg --homedir /srv/gpg --batch --passphrase '' --quick-generate-key other@example.org ed25519 sign never
			sed -i "s|^GPGKey=.*|GPGKey=$(gpg --homedir /srv/gpg --export other@example.org | base64 -w0)|" flathub.flatpakrepo`)
		m.try("install notes from flathub").Exits(1).Says("public key not found")
		m.Sh("sed -i /^GPGKey/d /srv/flathub/repo/flathub.flatpakrepo")
		m.try("install notes from flathub").Exits(1).Says("names no key")
		m.Sh("cp /srv/flathub.flatpakrepo /srv/flathub/repo")
		m.is(was)
	})
	m.step("metadata cannot hide a permission", func(m machine) {
		repo.Publish(m.Bed, repo.App("org.example.Sly", "Sly", "1.0", "\t[Context]", "filesystems=host;"))
		m.try("install sly from flathub").Exits(1).Says("invisible characters")
	})
	m.step("a name means the package where that is installed", func(m machine) {
		m.do("sudo flatpak remote-add --if-not-exists flathub https://dl.flathub.org/repo/flathub.flatpakrepo")
		m.As("alice", "reeve", "plan", "install", "notes").Exits(0).Says("+ " + notes)
		m.do("install notes")
		m.do("flatpak install flathub " + draw)
		m.do("install notes from flathub").Says("already installed")
		m.do("install draw")
		m.do("remove draw").Omits(draw)
		m.has(draw, "1.0")
		m.do("remove draw").Says("- " + draw)
		m.do("undo")
	})
	m.step("a hold is Flatpak's own", func(m machine) {
		m.do("hold notes")
		repo.Publish(m.Bed, notesAt("2.0"), repo.App(draw, "Draw", "2.0"))
		m.do("update my flatpaks").Says("kept back from 2.0 by a hold")
		m.Must("flatpak", "update", "-y")
		m.has(notes, "1.0")
		m.has(draw, "2.0")
		m.do("release notes")
	})
	m.step("upgrades go back in turn, and the older from the remote", func(m machine) {
		older := m.change("upgrade notes")
		third := notesAt("3.0")
		third.Metadata = strings.Replace(third.Metadata, "ARCH/1", "ARCH/2", 1)
		repo.Publish(m.Bed, repo.Runtime("2"), third)
		m.do("upgrade").Says("+ org.example.Platform//2")
		m.try("undo " + older).Exits(3).Says("Undo that one first")
		m.do("undo").Says("- org.example.Platform//2")
		m.do("undo").Says("2.0 → 1.0")
		m.has(notes, "1.0")
		m.offline(func() { m.do("upgrade").Says("Flatpak's applications are left as they are") })
	})
	m.step("an export carries applications, and a sync offers what can be had", func(m machine) {
		m.do("install hello")
		m.do("export /root/export")
		m.do("remove notes, draw and hello")
		m.do("turn off flathub")
		m.Sh("flatpak uninstall --all -y; flatpak remote-delete flathub; apt-get -qq remove flatpak; rm -r /var/lib/flatpak")
		m.Sh(`sed -i -e '/^.flatpaks.$/a "org.example.Gone" = { remote = "flathub" }\n"org.example.Far" = { remote = "far" }' \
			-e '/^.packages.$/a nowhere = {}' /root/export/genome/packages.toml`)
		m.Answer([]string{"Apply?", "y", "Apply?", "y"}, "reeve", "sync", "/root/export").Exits(0).Says("+ flatpak", "+ source flathub",
			"nowhere is left out", "org.example.Gone is left out", "org.example.Far is left out: the Flatpak source far is absent")
		m.has(notes, "3.0")
		m.has(draw, "2.0")
		m.do("status hello").Says("is installed")
		m.do("status").Says("org.example.Gone is missing", "`reeve remove org.example.Gone`")
		m.do("remove org.example.Gone and org.example.Far")
		m.do("status").Omits("Changed without reeve")
	})
	var removal string
	m.step("a clean spares what anyone uses", func(m machine) {
		removal = m.change("remove notes and draw")
		m.As("alice", "sh", "-ec", `export HOME=/home/alice
			flatpak remote-add --user flathub /srv/flathub.flatpakrepo; flatpak install --user -y --no-deps --no-related flathub `+notes).Exits(0)
		m.As("alice", "reeve", "status", "notes").Says("is installed as a Flatpak application")
		m.As("alice", "reeve", "remove", "notes").Exits(1).Says("flatpak uninstall --user " + notes)
		m.do("remove unused flatpak runtimes").Says("- org.example.Platform//1", "GL.default").Omits("Platform//2")
		m.Run("flatpak", "list", "--all").Says("platform").Omits("GL.default")
	})
	m.step("an undo brings the runtime back too, and a clean frees what was kept", func(m machine) {
		m.do("undo "+removal).Says("+ "+draw, "+ org.example.Platform//1")
		m.do("remove notes and draw")
		m.do("apt clean").Says("Flatpak's earlier versions")
		m.Run("find", "/var/lib/flatpak/repo/refs/heads/reeve", "-type", "f").Omits(draw)
	})
	m.step("an application may download a file of its own, and one from elsewhere can be adopted", func(m machine) {
		m.Write("/srv/flathub/blob", "payload")
		repo.Publish(m.Bed, repo.App("org.example.Player", "Player", "1.0", "[Extra Data]", "name=blob", "size=7", "uri=https://dl.flathub.org/blob",
			fmt.Sprintf("checksum=%x", sha256.Sum256([]byte("payload")))))
		m.do("install player from flathub").Says("also downloads files")
		m.do("remove player")
		m.Must("rm", "/srv/flathub/blob")
		m.do("undo")
		m.Run("cat", "/var/lib/flatpak/app/org.example.Player/current/active/files/extra/blob").Says("payload")
		m.Must("flatpak", "install", "-y", "--system", "flathub", notes)
		m.do("adopt notes").Says(notes, "managed by reeve from now on")
		m.do("undo")
		m.has(notes, "3.0")
	})
	m.step("Flatpak itself comes first where it is missing", func(m machine) {
		m.Must("apt-get", "-qq", "remove", "flatpak")
		m.do("plan install draw from flathub").Says("Set up flatpak", "A second review follows")
		m.do("install draw from flathub").Says("+ flatpak", "+ "+draw)
		m.has(draw, "2.0")
	})
}

func TestSnapsAreSeenAndASyncGoesOnWithoutWhatCannotBeHad(t *testing.T) {
	product.Long(t)
	t.Parallel()
	packages := aptrepo.New(t, aptrepo.Package{Name: "hello"}, aptrepo.Package{Name: "vlc"}, aptrepo.Package{Name: "needy", Depends: "missing"})
	m := machine{bed.Boot(t, bed.Options{Flags: []string{packages.Flag()}}), t}
	packages.Use(m.Bed)
	m.step("snaps", func(m machine) {
		for _, name := range []string{"vlc", "spotify"} { // as snapd mounts them
			m.Write("/snap/"+name+"/7/meta/snap.yaml", "name: "+name+"\nversion: '3.0'\n")
			m.Must("ln", "-s", "7", "/snap/"+name+"/current")
			m.do("status " + name).Says(name + " 3.0 is installed as a snap")
			m.do("why " + name).Says("is installed as a snap")
			m.try("remove " + name).Exits(1).Says("sudo snap remove " + name).Omits("not installed")
		}
		m.do("--json status vlc").Says(`"installed":true`, `"format":"snap"`)
		m.do("install vlc").Says("+ vlc")
		m.do("remove vlc").Says("- vlc", "The snap vlc stays")
	})
	m.step("sync", func(m machine) {
		wish := func(lines string) { m.Write("/var/lib/reeve/genome/packages.toml", "[packages]\n"+lines) }
		wish("hello = {}\nnowhere = {}\nneedy = {}\n\"python3Packages.numpy\" = {}\n[holds]\nnowhere = {}\n")
		m.do("--json sync").Says(`"left_out":[`, "nowhere is left out: no source offers", "needy is left out", "python3Packages.numpy is left out")
		m.do("status").Says("hello").Omits("Changed without reeve", "nowhere")

		m.Must("dpkg", "--purge", "hello") // and no source has it any more
		m.Write("/etc/apt/preferences.d/gone", "Package: hello\nPin: version *\nPin-Priority: -1\n")
		wish("hello = {}\nvlc = {}\n")
		m.do("sync").Says("+ vlc", "hello is left out").Omits("no longer managed")
		m.do("status").Says("hello (missing)")
	})
}
