// Package compat holds the present programs to what the first release stored and offered, with that release's own programs.
package compat

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/genome"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
	"reeve/test/released"
)

const oldClient = "/srv/released/bin/reeve"

// A machine has the release's package installed, and the present one at installed.Package.
type machine struct {
	*bed.Bed
	t *testing.T
}

func boot(t *testing.T, packages ...aptrepo.Package) machine {
	product.NeedRoot(t)
	repo := aptrepo.New(t, packages...)
	flags := []string{repo.Flag(), "--bind-ro=" + released.Dir(t) + ":/srv/released", installed.Flag(t)}
	m := machine{bed.Boot(t, bed.Options{Bare: true, Flags: flags}), t}
	repo.Use(m.Bed)
	m.Must("dpkg", "--install", "/srv/released/reeve.deb")
	installed.SparePasswords(m.Bed)
	return m
}

// reeve runs a program as alice, in a GNOME session, and holds that it succeeds.
func (m machine) reeve(program, words string) string {
	m.t.Helper()
	args := append([]string{"env", "XDG_CURRENT_DESKTOP=GNOME", program, "--yes", "--json"}, strings.Fields(words)...)
	return m.As("alice", args...).Exits(0).Stdout
}

type change struct {
	ID       int    `json:"id"`
	Title    string `json:"title"`
	Outcome  string `json:"outcome"`
	Undoes   int    `json:"undoes"`
	UndoneBy int    `json:"undone_by"`
}

func (m machine) history() (changes []change) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.reeve("reeve", "history")), &changes); err != nil {
		m.t.Fatal(err)
	}
	return changes
}

func (m machine) lastIs(outcome string) {
	m.t.Helper()
	if all := m.history(); all[len(all)-1].Outcome != outcome {
		m.t.Fatalf("want the last change %s, got %+v", outcome, all)
	}
}

// state is all that the history alters, but for reeve's own package.
func (m machine) state() string {
	return m.Sh(`dpkg-query -Wf '${Package} ${Version} ${db:Status-Abbrev}\n' | grep -v '^reeve '; apt-mark showauto; id alice
		systemctl is-enabled ticker || true; cat /home/alice/color-scheme; find /usr/local /opt -iname '*appimage*' ! -type d`)
}

// gsettings stands in for GNOME's, and keeps each key in a file of the home.
const gsettings = `#!/bin/sh
case $1 in
writable) echo true ;;
get) cat "/home/alice/$3" 2>/dev/null || echo "'default'" ;;
set) echo "'$(echo "$4" | tr -d "'")'" >"/home/alice/$3" ;;
esac`

// serveRelease stands in for GitHub, on the bed's own loopback.
func (m machine) serveRelease() {
	const content = "#!/bin/sh\n"
	file := "App-" + genome.Architecture() + ".AppImage"
	pages := map[string]string{"app": `{"full_name":"Acme/App"}`, strings.ToLower(file): content,
		"releases": fmt.Sprintf(`[{"tag_name":"v1","assets":[{"name":%q,"state":"uploaded","size":%d,"digest":"sha256:%x",
			"browser_download_url":"https://github.com/Acme/App/releases/download/v1/%[1]s"}]}]`, file, len(content), sha256.Sum256([]byte(content)))}
	public, private, _ := ed25519.GenerateKey(nil)
	names := &x509.Certificate{DNSNames: []string{"github.com", "api.github.com"}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true}
	names.Subject.CommonName = "github.com"
	der, err := x509.CreateCertificate(rand.Reader, names, names, public, private)
	if err != nil {
		m.t.Fatal(err)
	}
	m.Write("/etc/ssl/certs/ca-certificates.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	m.Sh(`echo 127.0.0.1 github.com api.github.com >>/etc/hosts
		echo 'Acquire::https::CaInfo "/etc/ssl/certs/ca-certificates.crt";' >/etc/apt/apt.conf.d/ca`)
	listener := tls.NewListener(m.Listen("127.0.0.1:443"), &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}})
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pages[strings.ToLower(path.Base(r.URL.Path))])
	}))
}

// offerPresent makes apt offer the present package.
const offerPresent = `mkdir /srv/own; cd /srv/own; ln -s ` + installed.Package + ` new.deb; ln -s /srv/released/reeve.deb old.deb
for deb in *.deb; do
	dpkg-deb -f $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n\n' $deb $(stat -Lc%s $deb) "$(sha256sum $deb)"
done >Packages
echo 'deb [trusted=yes] copy:/srv/own ./' >/etc/apt/sources.list.d/own.list; apt-get -qq update`

func TestAHistoryOfTheReleaseOutlastsItsUpgradeAndIsUndone(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := boot(t, aptrepo.Package{Name: "alpha", Depends: "libalpha"}, aptrepo.Package{Name: "libalpha"}, aptrepo.Package{Name: "doomed"},
		aptrepo.Package{Name: "aging"}, aptrepo.Package{Name: "aging", Version: "2.0"}, aptrepo.Package{Name: "pinned"},
		aptrepo.Package{Name: "undone"}, aptrepo.Package{Name: "tried"}, aptrepo.Package{Name: "spare"},
		aptrepo.Service("ticker", "1.0", "/bin/sleep infinity"))
	m.Write("/usr/bin/gsettings", gsettings)
	m.Write("/etc/reeve/appimages.toml", "review_only = true")
	m.serveRelease()
	m.Sh(`chmod +x /usr/bin/gsettings; install -d -m 700 -o alice /run/user/1000; runuser -u alice gsettings set - color-scheme default
		apt-get -qq install doomed aging=1.0 pinned ticker`)
	before := m.state()

	for _, words := range []string{"install alpha", "remove doomed", "upgrade aging", "hold pinned", "set up serial", "disable the ticker service",
		"dark mode", "install the AppImage from acme/app", "install undone", "undo", "try tried"} {
		was := m.state()
		if m.reeve("reeve", words); m.state() == was {
			t.Fatalf("%q changed nothing", words)
		}
	}
	m.Sh("echo a-made-up-value-0123 | reeve secret add token")
	made, during, witness := m.history(), m.state(), m.Must("reeve", "witness")
	answers := m.answers()

	// The old keeper begins this change, and the new one has to finish it.
	m.Sh(offerPresent)
	m.reeve("reeve", "--trial 1h upgrade reeve")
	m.lastIs("on-trial")
	m.runsPresentKeeper()
	m.reeve(oldClient, "keep")
	m.lastIs("applied")
	if now := m.history(); !slices.Equal(now[:len(made)], made) || m.state() != during {
		t.Errorf("the upgrade altered the machine, or the history from %+v to %+v", made, now)
	}
	m.Must("reeve", "verify")
	m.Must("reeve", "witness", witness)
	m.Run("reeve", "status", "--json").Says(`"drift":[]`)
	for words, now := range m.answers() {
		for _, field := range lacking(fieldsOf(t, answers[words]), fieldsOf(t, now)) {
			t.Errorf("`reeve --json %s` has lost %s", words, field)
		}
	}

	for _, words := range []string{"install spare", "why spare", "undo", "plan remove alpha", "status", "history", "verify", "witness",
		"airgap on", "airgap off", "secret list", "ledger"} {
		m.reeve(oldClient, words)
	}
	m.Run(oldClient, "doctor").Says("the service answers")

	for _, c := range slices.Backward(made) {
		if c.Undoes == 0 && c.UndoneBy == 0 {
			m.reeve("reeve", fmt.Sprint("undo ", c.ID))
			m.lastIs("applied")
		}
	}
	after := strings.Split(m.state(), "\n")
	if lost, left := lacking(strings.Split(before, "\n"), after), lacking(after, strings.Split(before, "\n")); len(lost)+len(left) > 0 {
		t.Errorf("after undoing everything, the machine lacks %q and has %q", lost, left)
	}
	m.Run("reeve", "status", "--json").Says(`"genome":{}`)
	m.Must("reeve", "verify")
}

func (m machine) runsPresentKeeper() {
	m.t.Helper()
	m.Sh(`dpkg-deb --fsys-tarfile ` + installed.Package + ` | tar -xO ./usr/libexec/reeve/reeve-keeper |
		cmp - /proc/$(systemctl show --value -p MainPID reeve-keeper)/exe`)
}

// answers returns the JSON of what reads the machine, and of a change and its undo.
func (m machine) answers() map[string]string {
	m.t.Helper()
	answers := map[string]string{}
	for _, words := range []string{"status", "status alpha", "history", "why libalpha", "verify", "witness", "search alpha", "policy", "airgap",
		"ledger", "secret list", "explain install alpha", "plan install spare", "plan remove alpha", "plan enable the ticker service", "plan undo 1",
		"plan light mode", "plan remove the AppImage from acme/app", "install spare", "undo"} {
		answers[words] = m.reeve("reeve", words)
	}
	answers["doctor"], answers["error"] = m.Run("reeve", "--json", "doctor").Stdout, m.Run("reeve", "--json", "undo", "999").Stdout
	return answers
}

func TestATrialOfTheReleaseIsRevertedAfterItsUpgrade(t *testing.T) {
	t.Parallel()
	m := boot(t, aptrepo.Package{Name: "alpha", Depends: "libalpha"}, aptrepo.Package{Name: "libalpha"})
	m.reeve("reeve", "--trial 1h install alpha")
	m.Must("dpkg", "--install", installed.Package)
	m.lastIs("on-trial")
	m.runsPresentKeeper()
	m.Must("alpha")
	m.reeve("reeve", "undo")
	m.lastIs("rolled-back")
	m.Run("dpkg-query", "-W", "alpha", "libalpha").Exits(1).Omits("1.0")
	m.Must("reeve", "verify")
}
