// Package flatpakrepo builds a signed Flatpak repository inside a bed, with the real flatpak, and serves it
// on the bed's own loopback under Flathub's name. The bed has no network, so Flathub itself is never reached.
//
//	b := bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}})
//	archive.Use(b)
//	flatpakrepo.Serve(b)
//	flatpakrepo.Publish(b, flatpakrepo.Runtime("1"), flatpakrepo.App("org.example.Notes", "Notes", "1.0"))
package flatpakrepo

import (
	"fmt"
	"strings"

	"reeve/test/bed"
)

// Folder is the repository, in the bed.
const Folder = "/srv/flathub/repo"

const server = `
import functools, http.server, ssl
class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    def send_header(self, name, value):
        if name != "Last-Modified":  # it counts whole seconds, and a test publishes faster
            super().send_header(name, value)
    def log_message(self, *_):
        pass
server = http.server.ThreadingHTTPServer(("127.0.0.1", 443), functools.partial(Handler, directory="/srv/flathub"))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("/srv/tls/cert.pem", "/srv/tls/key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
`

const signed = "--gpg-homedir=/srv/gpg --gpg-sign=repository@example.org"

// Serve installs flatpak, and starts the server as the unit flathub. The machine gets no remote.
func Serve(b *bed.Bed) {
	b.Write("/srv/server.py", server)
	b.Sh(`DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends flatpak gpg gpg-agent openssl >/dev/null
		mkdir -p /srv/tls /etc/ssl/certs /srv/flathub; mkdir -m 700 /srv/gpg
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=dl.flathub.org \
			-addext subjectAltName=DNS:dl.flathub.org -keyout /srv/tls/key.pem -out /srv/tls/cert.pem
		cat /srv/tls/cert.pem >>/etc/ssl/certs/ca-certificates.crt
		echo 127.0.0.1 dl.flathub.org >>/etc/hosts
		gpg --homedir /srv/gpg --batch --passphrase '' --quick-generate-key repository@example.org ed25519 sign never
		printf '[Flatpak Repo]\nTitle=Flathub\nUrl=https://dl.flathub.org/repo/\nGPGKey=%s\n' \
			"$(gpg --homedir /srv/gpg --export | base64 -w0)" >/srv/flathub.flatpakrepo
		systemd-run -q --unit=flathub python3 /srv/server.py`)
	b.Eventually("the server listens", func() bool { return b.Run("bash", "-c", ": </dev/tcp/127.0.0.1/443").Code == 0 })
}

// A Build is one commit to publish.
type Build struct {
	Branch   string
	Metadata string // ARCH stands for the machine's architecture
	Files    map[string]string
}

// Runtime is a branch of org.example.Platform. It has extensions for translations and for graphics.
func Runtime(branch string) Build {
	return Build{Branch: branch, Files: map[string]string{"usr/data": strings.Repeat("runtime "+branch, 200_000)}, Metadata: `[Runtime]
name=org.example.Platform
[Extension org.example.Platform.Locale]
directory=share/runtime/locale
locale-subset=true
[Extension org.example.Platform.GL]
directory=lib/GL
subdirectories=true
no-autodownload=true
download-if=active-gl-driver
`}
}

// Extension is an extension of Runtime's, such as "Locale" or "GL.default".
func Extension(name, branch string) Build {
	return Build{
		Branch: branch, Files: map[string]string{"files/en/text": name, "files/xx/text": name + branch},
		Metadata: fmt.Sprintf("[Runtime]\nname=org.example.Platform.%s\n[ExtensionOf]\nref=runtime/org.example.Platform/ARCH/%s\n", name, branch),
	}
}

// App is an application on branch 1 of Runtime. The lines follow its metadata. Its file "version" holds the version.
func App(id, name, version string, lines ...string) Build {
	return Build{
		Branch:   "stable",
		Metadata: fmt.Sprintf("[Application]\nname=%s\nruntime=org.example.Platform/ARCH/1\nsdk=org.example.Sdk/ARCH/1\n%s\n", id, strings.Join(lines, "\n")),
		Files: map[string]string{
			"files/version": version,
			"files/share/app-info/xmls/" + id + ".xml": fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<components version="0.8"><component type="desktop-application"><id>%s</id>
<name>%s</name><name xml:lang="de">Etwas</name><summary>%[2]s, for the test</summary>
<keywords><keyword>jotting</keyword></keywords>
<releases><release version="%s" timestamp="1700000000"/></releases></component></components>`, id, name, version),
		},
	}
}

// Publish commits and signs the builds, and then the repository's summary and AppStream data.
func Publish(b *bed.Bed, builds ...Build) {
	for _, build := range builds {
		b.Write("/srv/build/metadata", build.Metadata)
		for path, content := range build.Files {
			b.Write("/srv/build/"+path, content)
		}
		b.Sh(`cd /srv/build; mkdir -p files export; sed -i "s/ARCH/$(flatpak --default-arch)/" metadata
			find . -name '*.xml' -exec gzip {} +
			flatpak build-export ` + signed + ` $(test ! -d usr || echo --runtime) ` + Folder + ` . ` + build.Branch + `
			rm -r /srv/build`)
	}
	b.Sh("flatpak build-update-repo " + signed + " " + Folder + "; cp /srv/flathub.flatpakrepo " + Folder)
}
