// Package sources tests components, vendors and origins through the installed service, with real apt and signed sources on loopback.
package sources

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

type (
	pkg   = aptrepo.Package
	files = map[string]string
)

// A publisher is a signed repository, with a key of its own.
type publisher struct {
	t             *testing.T
	origin, home  string
	dir           string
	address       string // in the bed
	components    string
	key           string // armoured
	stamp         time.Time
	requests      atomic.Int64
	architectures []string
}

func newPublisher(t *testing.T, origin, address, components string) *publisher {
	product.Need(t, "gpg")
	home, err := os.MkdirTemp("", "gpg") // a socket's path is short
	if err != nil {
		t.Fatal(err)
	}
	p := &publisher{
		t: t, origin: origin, home: home, dir: t.TempDir(), address: address, components: components,
		stamp: time.Now().Add(-time.Hour), architectures: []string{runtime.GOARCH, "i386"},
	}
	t.Cleanup(func() {
		exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run()
		os.RemoveAll(home)
	})
	p.gpg("", "--passphrase", "", "--quick-generate-key", origin+" <key@example.invalid>", "ed25519", "sign", "never")
	p.key = p.gpg("", "--armor", "--export")
	return p
}

func (p *publisher) gpg(input string, args ...string) string {
	cmd := exec.Command("gpg", append([]string{"--homedir", p.home, "--batch"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return product.Run(p.t, cmd).Exits(0).Stdout
}

func (p *publisher) write(name, content string) string {
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
	os.Chtimes(path, p.stamp, p.stamp)
	return path
}

// publish replaces a suite. signer is whose key signs it.
func (p *publisher) publish(suite string, signer *publisher, packages ...pkg) {
	p.stamp = p.stamp.Add(2 * time.Second)
	release := fmt.Sprintf("Origin: %[1]s\nLabel: %[1]s\nSuite: %[2]s\nCodename: %[2]s\nDate: %s\nArchitectures: %s\nComponents: %s\n",
		p.origin, suite, p.stamp.UTC().Format(time.RFC1123), strings.Join(p.architectures, " "), p.components)
	if strings.HasSuffix(suite, "-backports") {
		release += "NotAutomatic: yes\nButAutomaticUpgrades: yes\n"
	}
	lists := map[string]string{}
	for _, one := range packages {
		deb := one.Deb()
		name := fmt.Sprintf("pool/%x.deb", sha256.Sum256(deb))
		control := product.Run(p.t, exec.Command("dpkg-deb", "--field", p.write(name, string(deb)))).Exits(0).Stdout
		for _, arch := range p.architectures {
			if one.Arch == "" || one.Arch == arch {
				lists[map[bool]string{true: "main", false: one.Component}[one.Component == ""]+"/binary-"+arch] +=
					fmt.Sprintf("%sFilename: %s\nSize: %d\nSHA256: %x\n\n", control, name, len(deb), sha256.Sum256(deb))
			}
		}
	}
	release += "SHA256:\n"
	for component := range strings.FieldsSeq(p.components) {
		for _, arch := range p.architectures {
			folder := component + "/binary-" + arch
			release += fmt.Sprintf(" %x %d %s/Packages\n", sha256.Sum256([]byte(lists[folder])), len(lists[folder]), folder)
			p.write("dists/"+suite+"/"+folder+"/Packages", lists[folder])
		}
	}
	p.write("dists/"+suite+"/InRelease", signer.gpg(release, "--clearsign"))
}

func (p *publisher) serve(b *bed.Bed) {
	files := http.FileServer(http.Dir(p.dir))
	go http.Serve(b.Listen(strings.TrimPrefix(p.address, "http://")), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		files.ServeHTTP(w, r)
	}))
}

// listOf returns a package in the form of Debian's list of vendors.
func listOf(vendors map[string]*publisher) pkg {
	const dir = "/usr/share/extrepo/offline-data/debian/trixie/"
	list := pkg{Name: "extrepo-offline-data", Files: files{}}
	for name, v := range vendors {
		list.Files[dir+name+".asc"] = v.key
		list.Files[dir+"index.yaml"] += fmt.Sprintf("%s:\n  description: The %s\n    company\n  gpg-key-checksum:\n    sha256: %x\n  gpg-key-file: %[1]s.asc\n"+
			"  policy: non-free\n  source:\n    Architectures: %[4]s\n    Components: main\n    Suites: stable\n    Types: deb\n    URIs: %s\n",
			name, v.origin, sha256.Sum256([]byte(v.key)), runtime.GOARCH, v.address)
	}
	return list
}

// A world is a bed with the service, a mirror of Debian's with only main turned on, and some vendors.
type world struct {
	*bed.Bed
	t                                 *testing.T
	mirror, vscode, neighbour, forger *publisher
}

// editor writes a source and two keys of its own, as Chrome and VS Code do, and takes none of them away.
func editor(version, address, key string) pkg {
	return pkg{Name: "code", Version: version, Depends: "code-helper, hello", Scripts: files{"postinst": fmt.Sprintf(`
		printf '%%s' '%s' | tee /usr/share/keyrings/maker.asc >/etc/apt/trusted.gpg.d/maker.asc
		echo 'deb [signed-by=/usr/share/keyrings/maker.asc] %s stable main' >/etc/apt/sources.list.d/maker.list`, key, address)}}
}

// usurpers are what a vendor has no business supplying. The mirror lacks the first.
func usurpers() []pkg {
	return []pkg{
		{Name: "libc6", Version: "99.0", Arch: runtime.GOARCH, Fields: []string{"Multi-Arch: same"}},
		{Name: "hello", Version: "99.0"}, {Name: "browser", Version: "99.0"},
	}
}

func boot(t *testing.T) world {
	t.Parallel()
	w := world{
		t: t, mirror: newPublisher(t, "Debian", "http://127.0.0.1:8001", "main contrib non-free non-free-firmware"),
		vscode: newPublisher(t, "Maker", "http://127.0.0.2:8002", "main"), neighbour: newPublisher(t, "Neighbour", "http://127.0.0.1:8003", "main"),
		forger: newPublisher(t, "Forger", "http://127.0.0.4:8004", "main"),
	}
	w.mirror.publish("trixie", w.mirror,
		pkg{Name: "hello"}, pkg{Name: "browser"}, pkg{Name: "unrar-free", Fields: []string{"Provides: unrar"}},
		pkg{Name: "steam-devices"}, pkg{Name: "linux-headers-" + runtime.GOARCH},
		pkg{Name: "steam-libs-i386", Arch: "i386", Fields: []string{"Multi-Arch: foreign"}},
		pkg{Name: "steam-installer", Component: "contrib", Depends: "steam-libs-i386"},
		pkg{Name: "unrar", Component: "non-free", Summary: "unpacks rar archives"},
		pkg{Name: "nvidia-driver", Component: "non-free", Depends: "nvidia-kernel-dkms | other"},
		pkg{Name: "nvidia-kernel-dkms", Component: "non-free", Depends: "nvidia-support, firmware-nvidia-gsp (>= 1)"},
		pkg{Name: "nvidia-support", Component: "contrib"}, pkg{Name: "firmware-nvidia-gsp", Component: "non-free-firmware"},
		pkg{Name: "keyring", Files: files{"/etc/apt/trusted.gpg.d/old.asc": w.neighbour.key},
			Scripts: files{"postinst": "cd /etc/apt/trusted.gpg.d; cp old.asc made.asc", "prerm": "rm -f /etc/apt/trusted.gpg.d/made.asc"}},
		pkg{Name: "intruder", Scripts: files{"postinst": fmt.Sprintf(`printf '%%s' '%s' >/etc/apt/trusted.gpg.d/intruder.asc
			echo 'deb %s stable main' >/etc/apt/sources.list.d/intruder.list`, w.vscode.key, w.vscode.address)}},
		listOf(map[string]*publisher{"vscode": w.vscode, "neighbour": w.neighbour, "forger": w.forger}))
	w.mirror.publish("trixie-security", w.mirror)
	w.mirror.publish("trixie-backports", w.mirror, pkg{Name: "hello", Version: "2.0~bpo"}, pkg{Name: "newcomer"},
		pkg{Name: "keyring", Version: "2.0~bpo", Files: files{"/etc/apt/trusted.gpg.d/new.asc": w.neighbour.key},
			Scripts: files{"postinst": "cd /etc/apt/trusted.gpg.d; cp new.asc later.asc", "prerm": "rm -f /etc/apt/trusted.gpg.d/later.asc"}})
	w.vscode.publish("stable", w.vscode, append(usurpers(), editor("1.0", w.vscode.address, w.vscode.key), pkg{Name: "code-helper"})...)
	w.neighbour.publish("stable", w.neighbour, append(usurpers(), pkg{Name: "gadget"})...)
	w.forger.publish("stable", w.vscode, pkg{Name: "forgery"})
	w.Bed = installed.Boot(t, bed.Options{})
	for _, p := range []*publisher{w.mirror, w.vscode, w.neighbour, w.forger} {
		p.serve(w.Bed)
	}
	w.Write("/usr/share/keyrings/mirror.asc", w.mirror.key)
	w.Write("/etc/apt/sources.list", "# The mirror\n"+
		"deb [signed-by=/usr/share/keyrings/mirror.asc] "+w.mirror.address+"/ trixie main\n"+
		"deb [signed-by=/usr/share/keyrings/mirror.asc] "+w.mirror.address+" trixie-security main non-free-firmware\n")
	w.updates()
	return w
}

// step runs a part of a test, which must leave the machine as it found it.
func (w world) step(name string, run func(w world)) {
	if !w.t.Run(name, func(t *testing.T) {
		w := w
		w.Bed, w.t = w.For(t), t
		was := w.state()
		run(w)
		w.is(was)
	}) {
		w.t.FailNow()
	}
}

// state is all of apt's configuration and keys, the architectures, the lists that apt has, and the packages.
func (w world) state() string {
	return w.Sh(`find /etc/apt /usr/share/keyrings -type f | sort | xargs sha256sum; dpkg --print-foreign-architectures
		ls /var/lib/apt/lists | grep Packages; dpkg-query -W -f '${binary:Package} ${Version} ${Status}\n' | grep -v not-installed`)
}

func (w world) is(want string) {
	w.t.Helper()
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(w.state(), "\n")); diff != "" {
		w.t.Fatalf("the machine is not as it was (-want +got):\n%s", diff)
	}
}

func (w world) try(words string) product.Result {
	w.t.Helper()
	return w.Run(append([]string{"reeve", "--yes", "--allow-unfree"}, strings.Fields(words)...)...)
}

func (w world) do(words string) product.Result {
	w.t.Helper()
	return w.try(words).Exits(0)
}

// agree says yes at a terminal.
func (w world) agree(words string) product.Result {
	w.t.Helper()
	return w.Answer([]string{"Apply?", "y"}, append([]string{"reeve", "--allow-unfree"}, strings.Fields(words)...)...).Exits(0)
}

func (w world) refuses(code int, words string, texts ...string) {
	w.t.Helper()
	was := w.state()
	w.try(words).Exits(code).Says(texts...)
	w.is(was)
}

// updates checks that apt has no complaint of its sources, such as a duplicate or a conflict.
func (w world) updates() {
	w.t.Helper()
	w.Run("apt-get", "update").Exits(0).Omits("W: ", "E: ")
}

func (w world) version(name string) string {
	return strings.TrimSpace(w.Run("dpkg-query", "-W", "-f", "${Version}", name).Stdout)
}

func (w world) has(name, version string) {
	w.t.Helper()
	if got := w.version(name); got != version {
		w.t.Fatalf("%s is at %q, want %q", name, got, version)
	}
}
