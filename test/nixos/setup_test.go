package nixos_test

import (
	"strings"
	"testing"

	"reeve/test/product"
)

// setsUp runs on a machine whose configuration does not import the module yet.
func setsUp(m machine, t *testing.T) {
	was := m.standing()
	guided := func(consent string) string {
		return m.Answer([]string{"Which one?", "2", "Go ahead?", consent}, "env", "SUDO_UID=1000", "reeve", "setup").Exits(0).
			Says("add ./.reeve/managed.nix to the imports of /etc/nixos/configuration.nix").Stdout
	}
	m.reeve("setup").Exits(4).Says("--yes")
	if said := guided("n"); !strings.Contains(said, "can change nothing until") {
		t.Errorf("declined, it said %s", said)
	}
	m.isAsIt(was)
	guided("y")
	connected := m.standing()
	m.Run("cat", "/etc/nixos/configuration.nix").Says("      ./.reeve/managed.nix\n      ./hardware-configuration.nix")

	m.Write("/etc/nixos/configuration.nix", configuration)
	m.Sh(`rm -r /etc/nixos/.reeve; ssh-keygen -q -t ed25519 -N '' -f /root/owner`)
	const unattended = "--yes --json setup --owner-key /root/owner --provider openai --provider-model small --provider-url http://127.0.0.1:8081/v1"
	m.reeve("--yes setup --provider-model small").Exits(2).Says("provider")
	m.reeve("--yes setup --provider openia --provider-model small").Exits(2).Says("openia")
	m.Run("test", "-e", "/etc/nixos/.reeve").Exits(1)
	m.reeve(unattended).Exits(0).Says(`"changed":true`, "Put reeve's module", "Set the model to small", `"left":[]`)
	m.reeve(unattended).Exits(0).Says(`"changed":false`)
	m.isAsIt(connected)
	m.As("alice", "env", "HOME=/home/alice", "reeve", "provider", "show").Exits(0).Says("openai", "small", "http://127.0.0.1:8081/v1")
}

// exportsAndSyncs runs on a machine that has an owner key, hello and a cache key.
func exportsAndSyncs(m machine, t *testing.T) {
	const dir = "/home/alice/mon dépôt"
	system := m.Must("readlink", "/run/current-system")
	m.Sh(`cp /root/owner /etc/nixos/deploy-key; ln -s ` + system + ` /etc/nixos/result`)
	m.Run("env", "-u", "HOME", "LANG=fr_FR.UTF-8", "SUDO_UID=1000", "reeve", "export", dir).Exits(0).
		Says("signed with SHA256:", "nixos/deploy-key, a private key", "nixos/result, a link to a build")
	m.Must("rm", "/etc/nixos/deploy-key", "/etc/nixos/result")
	m.Must("diff", "--recursive", "/etc/nixos", dir+"/nixos")
	m.As("alice", "env", "-C", dir, "sha256sum", "--check", "--strict", "manifest").Exits(0)

	m.Sh(`(echo [packages]; seq -f 'package-%g = {}' 3000) >/var/lib/reeve/genome/packages.toml`)
	product.Run(t, product.Capped(m.Command("reeve", "--yes", "sync"))).Exits(1).Says("cannot manage 3000 packages", "limit of 128 KiB")
	m.Write("/var/lib/reeve/genome/packages.toml", "\ufeff[packages]\r\ncowsay\t= { }\r\n")
	m.Write("/var/lib/reeve/genome/sources.toml", "")
	m.reeve("--yes sync").Exits(0).Says("- hello", "+ cowsay", "- cache key", "This machine keeps its own")
	m.Run("reeve", "--yes", "sync", dir).Exits(0).Says("+ hello", "- cowsay", "+ cache key")
	m.Run("reeve", "--yes", "--json", "sync", dir).Exits(0).Says(`"nothing_to_do":true`)
	if now := m.Must("readlink", "/run/current-system"); now != system {
		t.Errorf("the export is of %s, and gave %s", system, now)
	}
}
