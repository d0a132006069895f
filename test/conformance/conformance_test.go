// Package conformance holds every kind to the same promises, through the installed service on Debian.
package conformance

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/kind"
	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/flatpakrepo"
	"reeve/test/installed"
)

// An example is one change of a kind. The scripts are for sh.
type example struct {
	request string // the parameters of Propose
	entry   string // which the genome's files then hold
	before  string // makes ready for it
	holds   string // succeeds once the machine has it; empty where only the genome changes
	drifts  string // takes it away behind reeve's back
	// needs, if set, installs what the kind needs.
	needs func(*bed.Bed)
}

// examples has a row for each kind, by its first section. A kind without one fails the test.
func examples() map[string]example {
	const image = "#!/bin/sh\n"
	sum := sha256.Sum256([]byte(image))
	release, _ := json.Marshal(genome.AppImage{
		URL: "https://github.com/acme/app/releases/download/v1/app.AppImage", Hash: genome.SRI(sum[:]),
		Size: int64(len(image)), Architecture: genome.Architecture(), Name: "App", Version: "1",
	})
	const launcher = "/usr/local/share/applications/reeve-appimage-acme_app.desktop"
	return map[string]example{
		"packages": {
			request: `{"action":{"action":"install","packages":["hello"]}}`, entry: "hello = {}",
			holds: "test -e /usr/bin/hello", drifts: "dpkg -r hello",
		},
		"capabilities": {
			request: `{"action":{"action":"setup","capability":"printing"}}`, entry: "printing = {}",
			holds: "systemctl -q is-enabled cups", drifts: "systemctl disable cups",
		},
		"units": {
			request: `{"action":{"action":"service","unit":"idler","verb":"enable"}}`, entry: `"idler.service"`,
			holds: "systemctl -q is-enabled idler", drifts: "systemctl disable idler",
		},
		"appimages": {
			request: `{"action":{"action":"appimage","repository":"acme/app"},"appimage":` + string(release) + `}`, entry: `"acme/app"`,
			// What is in the store is not downloaded.
			before: fmt.Sprintf(`mkdir -p /usr/local/lib/reeve-appimages; printf '%s' >/usr/local/lib/reeve-appimages/%x.AppImage`, image, sum),
			holds:  "test -e " + launcher, drifts: "rm " + launcher,
		},
		"flatpaks": {
			request: `{"action":{"action":"install","packages":["notes"],"from":"flathub"}}`, entry: `"org.example.Notes"`,
			holds: "flatpak info org.example.Notes", drifts: "flatpak uninstall -y org.example.Notes",
			needs: func(b *bed.Bed) {
				archive.Use(b)
				flatpakrepo.Serve(b)
				flatpakrepo.Publish(b, flatpakrepo.Runtime("1"), flatpakrepo.App("org.example.Notes", "Notes", "1.0"))
			},
		},
		"settings": {
			request: `{"action":{"action":"set","setting":"timezone","value":"Asia/Tokyo"}}`, entry: "Asia/Tokyo",
			holds: `test "$(date +%Z)" = JST`, drifts: "ln -sf /usr/share/zoneinfo/Etc/UTC /etc/localtime",
		},
		"ports": {request: `{"action":{"action":"port","port":443}}`, entry: `"443/tcp"`}, // test/access has the real ufw
		"package_sources": {
			request: `{"action":{"action":"source","source":"i386"}}`, entry: "i386 = {}",
			holds: "dpkg --print-foreign-architectures | grep -q i386", drifts: "dpkg --remove-architecture i386",
		},
		"themes":  {request: `{"action":{"action":"theme","scheme":"dark"}}`, entry: `scheme = "dark"`},
		"sources": {request: `{"sync":true}`, entry: "abc", before: `echo 'sources.nixpkgs.revision = "abc"' >>/var/lib/reeve/genome/sources.toml`},
	}
}

// stem stands before the real one. At the operation that /run/fault/at counts down to, it fails, or kills the keeper.
const stem = `#!/bin/sh
left=$(($(cat /run/fault/at 2>/dev/null || echo 0) - 1)); echo $left >/run/fault/at
[ $left = 0 ] || exec "$0.real"
if [ "$(cat /run/fault/how)" = fail ]; then
	rm request.json
	echo '{"done":true,"fault":{"class":"failed","message":"it was made to fail"}}' >>reply.jsonl
else
	systemctl kill --kill-whom=main --signal=KILL reeve-keeper
	"$0.real"
fi
`

type machine struct {
	*bed.Bed
	t *testing.T
}

func boot(t *testing.T) machine {
	const unit = "[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"}, aptrepo.Package{Name: "bystander"},
		aptrepo.Package{Name: "cups", Files: map[string]string{"/usr/lib/systemd/system/cups.service": unit}})
	m := machine{installed.Boot(t, bed.Options{Flags: []string{repo.Flag(), archive.Flag(t), "--timezone=off"}}), t}
	repo.Use(m.Bed)
	m.Write("/etc/systemd/system/idler.service", unit)
	m.Write("/etc/reeve/appimages.toml", "review_only = true\n")
	m.Write("/run/systemd/system/reeve-keeper.service.d/quick.conf", "[Service]\nRestartSec=0\n")
	m.Must("mv", "/usr/libexec/reeve/reeve-stem", "/usr/libexec/reeve/reeve-stem.real")
	m.Write("/usr/libexec/reeve/reeve-stem", stem)
	m.Sh("chmod +x /usr/libexec/reeve/reeve-stem; mkdir /run/fault; apt-get -qq install cups; systemctl daemon-reload; reeve --yes install bystander")
	return m
}

func call[T any](m machine, method, parameters string) (reply T) {
	m.t.Helper()
	out := m.Must("varlinkctl", "call", "--timeout=300", "--json=short", "/run/reeve/keeper.sock", protocol.Interface+"."+method, parameters)
	if err := json.Unmarshal([]byte(out), &reply); err != nil {
		m.t.Fatal(err)
	}
	return reply
}

// make asks for an example with the terms given, after running arm, and returns the change as it ended.
func (m machine) make(e example, terms, arm string) protocol.Change {
	m.t.Helper()
	m.Sh(e.before)
	token := call[protocol.Proposal](m, "Propose", e.request).Token
	m.Sh(arm)
	m.Run("varlinkctl", "call", "--timeout=300", "/run/reeve/keeper.sock", protocol.Interface+".Apply", `{"token":"`+token+`","confirmed":true`+terms+`}`)
	changes := call[protocol.History](m, "History", "{}").Changes // which waits for a new keeper to recover
	return changes[len(changes)-1]
}

// state is all that an example could change.
func (m machine) state() string {
	return m.Sh(`dpkg-query -W hello bystander cups 2>&1 | grep -v '\s$' | grep -v hello$; ls /usr/local/share/applications 2>/dev/null || true
		find /var/lib/flatpak -name active 2>/dev/null | sort; grep -s '^.remote' /var/lib/flatpak/repo/config || true
		systemctl show -p ActiveState,UnitFileState cups idler; readlink -f /etc/localtime; grep -hv '^#' /var/lib/reeve/genome/*.toml`)
}

// has checks that the machine and the genome agree on whether the example is there.
func (m machine) has(e example, want bool, when string) {
	m.t.Helper()
	recorded := strings.Contains(m.Sh("cat /var/lib/reeve/genome/*.toml"), e.entry)
	if recorded != want || e.holds != "" && (m.Run("sh", "-c", e.holds).Code == 0) != want {
		m.t.Fatalf("%s: it should be there: %v, and the genome has it: %v\n%s", when, want, recorded, m.Run("reeve", "history"))
	}
}

func (m machine) is(want, when string) {
	m.t.Helper()
	if got := m.state(); got != want {
		m.t.Fatalf("%s, the machine has\n%s\nand had\n%s", when, got, want)
	}
}

func (m machine) reeve(args ...any) {
	m.t.Helper()
	m.Must(append([]string{"reeve", "--yes"}, strings.Fields(fmt.Sprintln(args...))...)...)
}

func (m machine) undo(id int) {
	m.t.Helper()
	if c := m.make(example{request: fmt.Sprintf(`{"action":{"action":"undo","change":%d}}`, id)}, "", ""); c.Outcome != protocol.Applied {
		m.t.Fatalf("the undo of %d: %+v", id, c)
	}
}

// conforms makes an example, and takes it back, in each way that there is.
func (m machine) conforms(e example, quick bool) {
	was := m.state()
	m.t.Run("faults", func(t *testing.T) {
		if !quick {
			product.Long(t)
		}
		machine{m.For(t), t}.survivesFaults(e, was)
	})
	m.comesBack(e, was)
}

func (m machine) survivesFaults(e example, was string) {
	for _, how := range []string{"fail", "kill"} {
		for at, reached := 1, true; reached; at++ {
			when := fmt.Sprintf("after a %s at operation %d", how, at)
			c := m.make(e, "", fmt.Sprintf("echo %s >/run/fault/how; echo %d >/run/fault/at", how, at))
			if reached = m.Sh("test $(cat /run/fault/at) -gt 0 || echo reached; echo 0 >/run/fault/at") != ""; !reached && c.Outcome != protocol.Applied {
				m.t.Fatalf("with no fault: %+v", c)
			} else if !slices.Contains([]protocol.Outcome{protocol.Applied, protocol.Failed, protocol.RolledBack}, c.Outcome) {
				m.t.Fatalf("%s: %+v", when, c)
			}
			if m.has(e, c.Outcome == protocol.Applied, when); c.Outcome == protocol.Applied {
				m.undo(c.ID)
			}
			m.is(was, when)
		}
	}
}

func (m machine) comesBack(e example, was string) {
	if e.holds != "" {
		m.make(e, `,"trial_seconds":3600`, "")
		m.Sh(e.holds)
		m.reeve("undo")
		m.is(was, "after a trial")
	}

	first := m.make(e, "", "")
	m.reeve("hold bystander")
	if e.drifts != "" {
		m.Sh(e.drifts)
		if len(call[protocol.Status](m, "Status", "{}").Drift) == 0 {
			m.t.Error("the drift is not seen")
		}
		m.reeve("sync")
		m.has(e, true, "after a sync")
	}
	exported := call[protocol.Export](m, "Export", "{}")
	m.undo(first.ID)
	m.has(e, false, "after an undo out of order")
	m.reeve("release bystander")
	m.is(was, "after an undo out of order")

	files, _ := json.Marshal(exported.Files)
	if e.holds == "" {
		e.before = ""
	}
	imported := m.make(example{request: `{"sync":true,"export":{"files":` + string(files) + `}}`, before: e.before}, "", "")
	m.has(e, true, "after its export is applied")
	m.undo(imported.ID)
	m.is(was, "after the undo of its export")
}

func TestEveryKindConforms(t *testing.T) {
	t.Parallel()
	m := boot(t)
	for _, k := range kind.All() {
		if len(k.Sections()) == 0 {
			continue // a whole NixOS system, which leaves nothing in the genome: test/nixos has its undo and its rollback
		}
		ok := t.Run(reflect.TypeOf(k).Name(), func(t *testing.T) {
			e, given := examples()[k.Sections()[0]]
			if !given {
				t.Fatal("it has no example")
			} else if !slices.Contains([]string{"packages", "settings", "ports", "themes"}, k.Sections()[0]) {
				product.Long(t)
			}
			if e.needs != nil {
				e.needs(m.For(t))
			}
			machine{m.For(t), t}.conforms(e, k.Sections()[0] == "settings")
		})
		if !ok {
			return // the next would start from the wrong state
		}
	}
}

func TestSeveralKindsInOneChangeConform(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m, all := boot(t), examples()
	var actions, holds []string
	for _, name := range []string{"units", "packages", "settings"} {
		actions = append(actions, strings.TrimSuffix(strings.TrimPrefix(all[name].request, `{"action":`), "}"))
		holds = append(holds, all[name].holds)
	}
	m.conforms(example{
		request: `{"action":{"action":"several","actions":[` + strings.Join(actions, ",") + `]}}`,
		entry:   "hello = {}", holds: strings.Join(holds, " && "),
	}, false)
}
