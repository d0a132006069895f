package nixos_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/layout"
	"reeve/internal/channel"
	"reeve/test/product"
)

// followUpdates makes an update channel in the bed, and has the machine follow it until the test ends.
func (m machine) followUpdates() {
	m.Sh(`mkdir -p /etc/reeve /root/maintainer; cd /root/maintainer
		for key in root release; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		/opt/reeve/reeve-channel init /srv/updates --root-key root --release-key release --online-keys online
		cp /srv/updates/metadata/1.root.json /etc/reeve/channel-root.json
		echo 'url = "http://127.0.0.1:8080"' >/etc/reeve/channel.toml`)
	go http.Serve(m.Listen("127.0.0.1:8080"), http.FileServer(http.Dir(m.Path("/srv/updates"))))
}

func (m machine) sign(release, revision string, keys ...string) {
	m.t.Helper()
	manifest, err := json.Marshal(channel.Manifest{Format: 1, Release: release, Nixpkgs: revision, CacheKeys: keys})
	if err != nil {
		m.t.Fatal(err)
	}
	m.Write("/root/maintainer/manifest.json", string(manifest))
	m.Sh(`cd /root/maintainer; /opt/reeve/reeve-channel publish /srv/updates manifest.json --release-key release --online-keys online`)
}

func (m machine) sources() string { return m.Must("cat", "/var/lib/reeve/genome/sources.toml") }

// updatesAFlake runs with the service installed, on a machine that has hello 1.0, and whose nixpkgs has 2.0 at its head.
func updatesAFlake(m machine, t *testing.T) {
	m.followUpdates()
	named := m.Sh(`cd /srv/nixos; git rev-parse HEAD; sed -i s/2.0/3.0/ release.nix; git commit -qam third`)
	was := m.standing()
	m.sign(layout.Version, strings.Repeat("1", 40))
	m.reeve("--yes update").Exits(1).Says("cannot fetch nixpkgs 1111", "not found")
	m.sign("99.0", named)
	m.As("alice", "reeve", "--yes", "update").Exits(3).Says("sudo reeve update")
	m.isAsIt(was)

	m.reeve("--yes update").Exits(0).Says("1.0 → 2.0", "source nixpkgs", named, "Release 99.0 of reeve is available, and this update does not bring it")
	m.command("hello").Says("hello 2.0")
	if now := m.standing(); m.rebuild() != m.Must("readlink", "/run/current-system") || m.standing() != now || !strings.Contains(m.sources(), named) {
		t.Errorf("nixos-rebuild does not take the lock as it is, or the genome lacks the revision:\n%s", m.sources())
	}
	m.reeve("--yes update").Exits(0).Says("sources are up to date")
	m.reeve("undo --yes").Exits(0).Says("(Update the system's sources)", "2.0 → 1.0")
	if m.isAsIt(was); strings.Contains(m.sources(), named) {
		t.Error("the genome still has the revision")
	}
}

// signedCache fills the cache with three paths that nothing here can build, each signed by a key of its name.
const signedCache = `cd /root
	sed -i '/require-sigs/d' /etc/nix/nix.conf; systemctl stop nix-daemon.service
	for name in old new unknown; do
		nix-store --generate-binary-cache-key $name $name.secret $name.public
		nix-build --no-out-link -E '(import /srv/nixos { }).run "'$name'" { } "echo $name >$out"' >$name.path
		nix copy --to "file:///srv/cache?compression=none&secret-key=/root/$name.secret" $(cat $name.path)
		nix-store --delete $(cat $name.path) $(nix-store --query --deriver $(cat $name.path))
	done`

func TestFromSetupToAnExportWithAChannel(t *testing.T) {
	m := unconnected(t, "--bind-ro="+product.Root(t)+"/test/formats/testdata/1/nix:/srv/samples")
	m.try("setup adds the import with consent, or unattended, and once", setsUp)
	m.followUpdates()
	m.Sh(signedCache)
	old, next := m.Must("cat", "/root/old.public"), m.Must("cat", "/root/new.public")
	// substitutes asks as reeve does: through the daemon, from an account that it does not trust.
	substitutes := func(m machine, name string, options ...string) bool {
		return m.As("bob", append([]string{"nix-store", "--realise", m.Must("cat", "/root/"+name+".path")}, options...)...).Code == 0
	}

	m.try("a cache key rotation arrives through the manifest, and invalidates nothing installed", func(m machine, t *testing.T) {
		m.sign(layout.Version, "", old)
		m.reeve("--yes update").Exits(0).Says("+ cache key old", "can supply any program").Omits("does not bring it")
		m.edit(`environment.etc.signed.text = builtins.storePath "` + m.Must("cat", "/root/old.path") + `";`)
		if !substitutes(m, "old") {
			t.Fatal("the old key's path is refused")
		}
		m.reeve("--yes install hello").Exits(0)
		if substitutes(m, "new") || substitutes(m, "new", "--option", "extra-trusted-public-keys", next) {
			t.Fatal("the new key's path came before the update")
		}

		m.sign(layout.Version, "", next)
		m.reeve("--yes update").Exits(0).Says("+ cache key new", strings.TrimPrefix(next, "new:"), "- cache key old")
		if !substitutes(m, "new") || substitutes(m, "unknown") {
			t.Error("the new key's path is refused, or the unknown key's is not")
		}
		m.Run("nix", "config", "show", "trusted-public-keys").Says(next).Omits(old)
		if got := m.Sh(`nix-store --gc >&2; nix-store --verify --check-contents; cat "$(cat /run/current-system/etc/signed)"`); got != "old" {
			t.Errorf("the old key's path holds %q", got)
		}

		m.reeve("undo --yes").Exits(0).Says("- cache key new", "+ cache key old")
		if substitutes(m, "new") {
			t.Error("the new key is still trusted after the undo")
		}
	})

	m.try("a channel moves only to the revision that was signed", func(m machine, t *testing.T) {
		named, other := strings.Repeat("a", 40), strings.Repeat("b", 40)
		was := m.standing()
		m.Write("/srv/nixos/release.nix", nextRelease)
		m.publish(other)
		m.sign(layout.Version, named, next)
		m.reeve("--yes update").Exits(1).Says("its source offers only " + other)
		m.publish(named)
		m.Must("cp", "/etc/nixos/hardware-configuration.nix", "/root")
		m.Write("/etc/nixos/hardware-configuration.nix", `{ system.nixos.forcedRevision = "`+other+`"; }`)
		m.reeve("--yes update").Exits(1).Says("built from another nixpkgs")
		m.Must("cp", "/root/hardware-configuration.nix", "/etc/nixos")
		m.isAsIt(was)
		m.reeve("--yes update").Exits(0).Says("1.0 → 2.0", named, "+ cache key new", "counts only once this change is active")
		m.command("hello").Says("hello 2.0")
	})

	m.try("an export holds the configuration, and a sync returns to its system", exportsAndSyncs)
	m.try("changes that the first release recorded can be undone", takesOverFormat1)
}
