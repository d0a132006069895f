package channel

import (
	"crypto/ed25519"
	"encoding/pem"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"

	"reeve/internal/base/layout"
	"reeve/internal/channel"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

// offerBoth makes apt's one source offer the installed package, and the same files as version 99.0-1.
const offerBoth = `mkdir /srv/debs; cd /srv/debs; cp ` + installed.Package + ` old.deb
dpkg-deb -R old.deb tree; sed -i 's/^Version:.*/Version: 99.0-1/' tree/DEBIAN/control; dpkg-deb -Znone -b tree new.deb; rm -r tree
for deb in *.deb; do
	dpkg-deb -f $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n\n' $deb $(stat -c%s $deb) "$(sha256sum $deb)"
done >Packages
rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] copy:/srv/debs ./' >/etc/apt/sources.list; apt-get update`

func TestAMachineFollowsItsOwnersChannel(t *testing.T) {
	product.Long(t)
	b, dir := installed.Boot(t, bed.Options{}), t.TempDir()
	b.Run("reeve", "--json", "update").Exits(0).Says(`"topic":"updates"`)

	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"root", "release"} {
		_, private, _ := ed25519.GenerateKey(nil)
		write(name, pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))))
	}
	maintain := func(args ...string) {
		cmd := exec.Command(filepath.Join(product.Dir(t), "reeve-channel"), append(args, "--online-keys=online")...)
		cmd.Dir = dir
		product.Run(t, cmd).Exits(0)
	}
	data, model := weights()
	large := channel.Model{Name: "large", Size: 257 << 20, SHA256: strings.Repeat("0", 64), URL: "https://models.test:8080/large.gguf"}
	publish := func(release string) {
		write("manifest.json", must(json.Marshal(channel.Manifest{Format: 1, Release: release, Models: []channel.Model{model, large}})))
		maintain("publish", "site", "manifest.json", "--release-key=release")
	}
	maintain("init", "site", "--root-key=root", "--release-key=release")
	os.Mkdir(dir+"/site/models", 0o755)
	write("site/models/"+model.SHA256+".gguf", data)
	o := new(ollama)
	go http.Serve(b.Listen("127.0.0.1:8080"), http.FileServer(http.Dir(dir+"/site")))
	go http.Serve(b.Listen("127.0.0.1:11434"), o)
	b.Write("/etc/reeve/channel.toml", `url = "http://127.0.0.1:8080"`)
	b.Write("/etc/reeve/channel-root.json", string(must(os.ReadFile(dir+"/site/metadata/1.root.json"))))

	publish(layout.Version)
	b.Run("reeve", "update").Exits(0).Says("is up to date")
	b.Run("reeve", "--json", "update").Exits(0).Says(`"nothing_to_do":true`)
	b.As("bob", "reeve", "model", "list").Exits(0).Says("tiny", "9.4 MB", "a small one")
	b.As("bob", "reeve", "model", "pull", "huge").Exits(2).Says("no model named")
	b.As("bob", "reeve", "model", "pull", "tiny").Exits(0).Says("Ollama has tiny")
	if _, made := o.models.Load("tiny"); !made {
		t.Error("Ollama was not given the model")
	}
	// By that name the same server counts as a cloud.
	b.Sh(`echo 127.0.0.1 models.test >>/etc/hosts`)
	b.As("bob", "reeve", "model", "pull", "large").Exits(3).Says("needs 257 MiB", "egress_mib_per_day")
	b.As("bob", "reeve", "ledger", "--json").Exits(0).Says("127.0.0.1", `"public"`).Omits("models.test")
	if left := b.Sh(`find /home/bob -name '*.part'`); left != "" {
		t.Errorf("the refused pull left %s", left)
	}

	isAt := func(want string) {
		t.Helper()
		if got := b.Must("dpkg-query", "-Wf", "${Version}", "reeve"); got != want {
			t.Fatalf("reeve is at %s, want %s", got, want)
		}
	}
	b.Sh(offerBoth)
	publish("98.0")
	b.Run("reeve", "--yes", "update").Exits(3).Says("names release 98.0, and apt offers 99.0-1")
	maintain("rotate-online", "site", "--root-key=root")
	publish("99.0")
	b.Run("reeve", "update", "--check").Exits(0).Says("Release 99.0 is available")
	b.Run("reeve", "update").Exits(4).Says("→ 99.0-1")
	b.As("bob", "reeve", "--yes", "update").Exits(3)
	isAt(layout.Version)
	b.Run("reeve", "--yes", "update").Exits(0)
	isAt("99.0-1")
	b.Run("reeve", "--yes", "undo").Exits(0)
	isAt(layout.Version)
	b.Run("reeve", "verify").Exits(0)
}

func TestOnlyReeveChannelLinksGoTUF(t *testing.T) {
	cmd := exec.Command("go", "list", "-f", `{{range .Deps}}{{if eq . "github.com/theupdateframework/go-tuf/v2/metadata"}}{{$.ImportPath}}{{end}}{{end}}`, "./cmd/...")
	cmd.Dir = product.Root(t)
	if got := product.Run(t, cmd).Exits(0).Stdout; got != "reeve/cmd/reeve-channel\n" {
		t.Errorf("go-tuf is linked by:\n%s", got)
	}
}
