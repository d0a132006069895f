package appimage

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"reeve/internal/core/genome"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

// server stands in for GitHub, on the bed's own loopback.
const server = `
import http.server, ssl
class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def translate_path(self, path):
        return "/srv/" + path.split("?")[0].rstrip("/").split("/")[-1].lower()
server = http.server.ThreadingHTTPServer(("127.0.0.1", 443), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("/srv/cert.pem", "/srv/key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
`

func TestAnAppImageIsPinnedApprovedInstalledAndRemoved(t *testing.T) {
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"})
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	const content, policy = "#!/bin/sh\necho it runs\n", "/etc/reeve/appimages.toml"
	sum := sha256.Sum256([]byte(content))
	file := "App-" + genome.Architecture() + ".AppImage"
	served := "/srv/" + strings.ToLower(file)
	dir := t.TempDir()
	product.Run(t, exec.Command(product.Need(t, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-subj", "/CN=github.com", "-addext", "subjectAltName=DNS:github.com,DNS:api.github.com", "-keyout", dir+"/key.pem", "-out", dir+"/cert.pem")).Exits(0)
	for _, name := range []string{"/key.pem", "/cert.pem"} {
		data, _ := os.ReadFile(dir + name)
		b.Write("/srv"+name, string(data))
	}
	b.Write("/srv/server.py", server)
	b.Write("/srv/app", `{"full_name":"Acme/App"}`)
	b.Write("/srv/repositories", `{"items":[{"full_name":"Acme/App","description":null}]}`)
	b.Write("/srv/releases", fmt.Sprintf(`[{"tag_name":"v1","assets":[{"name":%q,"state":"uploaded","size":%d,"digest":"sha256:%x",
		"browser_download_url":"https://github.com/Acme/App/releases/download/v1/%[1]s"}]}]`, file, len(content), sum))
	b.Sh(`echo 127.0.0.1 github.com api.github.com >>/etc/hosts
		mkdir -p /etc/ssl/certs; cp /srv/cert.pem /etc/ssl/certs/ca-certificates.crt
		echo 'Acquire::https::CaInfo "/srv/cert.pem";' >/etc/apt/apt.conf.d/ca
		systemd-run -q python3 /srv/server.py`)
	b.Eventually("the server listens", func() bool { return b.Run("bash", "-c", ": </dev/tcp/127.0.0.1/443").Code == 0 })
	install := func() product.Result { return b.Run("reeve", "--yes", "install the AppImage from acme/app") }
	gone := func() { b.Run("find", "/usr/local", "-name", "*appimage*").Omits("appimage") }

	install().Exits(3).Says("there is no " + policy).Omits("[cloud]")
	for _, text := range []string{"", "[approved]\n", "review_only = tru", "[approved]\n\"Acme/App\" = \"sha256-other\""} {
		b.Write(policy, text)
		install().Exits(3)
	}
	b.Write(policy, fmt.Sprintf("[approved]\n\"acme/app\" = %q", genome.SRI(sum[:])))
	b.Write(served, strings.ToUpper(content))
	install().Exits(1).Says("its hash differs", "Nothing was changed")
	gone()

	b.Write(served, content)
	install().Exits(0).Says("[cloud]", "does not vouch for the publisher", genome.SRI(sum[:]))
	b.Run("sh", "-c", `$(sed -n 's/^TryExec=//p' /usr/local/share/applications/reeve-appimage-Acme_App.desktop)`).Says("it runs")
	b.Run("reeve", "ledger").Says("api.github.com")
	b.Must("rm", policy)
	b.Run("reeve", "--yes", "remove the AppImage from acme/app").Exits(0)
	gone()
	b.Run("reeve", "--yes", "undo").Exits(3)

	b.Write(policy, "review_only = true")
	b.Answer([]string{"Look for an AppImage", "y", "Which one?", "1", "Apply?", "y"}, "reeve", "install", "zzapp").Exits(0).Says("Acme/App")
	b.Run("reeve", "--yes", "undo").Exits(0)
	gone()
}
