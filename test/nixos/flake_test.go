package nixos_test

import (
	"strings"
	"testing"

	"reeve/test/installed"
)

const flake = `{
  inputs.nixpkgs.url = "git+file:///srv/nixos";
  outputs = { nixpkgs, ... }: { nixosConfigurations.bed = nixpkgs.lib.nixosSystem { modules = [ ./configuration.nix ]; }; };
}
`

// withFlake boots a machine whose /etc/nixos is a link to a git checkout in alice's closed home.
// It has reeve's service installed, whose keeper cannot see that home.
func withFlake(t *testing.T) machine {
	m := boot(t, installed.Flag(t))
	m.Must("dpkg", "--install", installed.Package)
	m.Write("/etc/nixos/flake.nix", flake)
	m.Sh(`git config --system safe.directory /srv/nixos
		cd /srv/nixos; git init -q; git add .; git commit -qm first
		mv /etc/nixos /home/alice/nixos; ln -s /home/alice/nixos /etc/nixos; chown -R alice: /home/alice; chmod 700 /home/alice
		cd /home/alice/nixos; runuser -u alice -- sh -ec 'git init -q; git add .; nix flake lock; git add .; git commit -qm first'`)
	m.rebuild()
	return m
}

func (m machine) git(args ...string) string {
	return strings.TrimRight(m.As("alice", append([]string{"git", "-C", "/etc/nixos"}, args...)...).Exits(0).Stdout, "\n")
}

func TestChangesWithAFlakeInAHome(t *testing.T) {
	m := withFlake(t)

	m.try("the module must be imported and tracked, and reeve commits nothing", func(m machine, t *testing.T) {
		m.reeve("--yes install hello").Exits(1).Says("does not import .reeve/managed.nix", "reeve setup")
		m.connect().Says("add ./.reeve/managed.nix to the imports", "have git track")
		if got := m.git("status", "--short"); got != " A .reeve/managed.nix\n M configuration.nix" {
			t.Errorf("git says\n%s", got)
		}
		m.git("rm", "--cached", "-q", ".reeve/managed.nix")
		m.reeve("--yes install hello").Exits(1).Says("git add .reeve/managed.nix")
		m.reeve("doctor").Says("git does not track .reeve/managed.nix")
		m.connect().Omits("imports")
		m.reeve("doctor").Says("configuration names .reeve/managed.nix", "Nix daemon answers")
	})

	m.try("an option is set in the owner's folder, which a stranger cannot read", func(m machine, t *testing.T) {
		const option = "users.users.alice.isNormalUser"
		m.As("alice", "reeve", "show", "option", option).Exits(0).Says("true", "/home/alice/nixos/configuration.nix")
		m.As("bob", "reeve", "show", "option", option).Exits(1).Says("permission denied")
	})

	m.try("install leaves files of the owner's, from which nixos-rebuild builds the same system", func(m machine, t *testing.T) {
		m.reeve("--yes install hello").Exits(0).Omits("Your own edits")
		if system := m.Must("readlink", "/run/current-system"); m.rebuild() != system {
			t.Error("nixos-rebuild builds another system")
		}
		if others := m.Sh(`find /home/alice/nixos ! -user alice`); others != "" || m.git("rev-list", "--count", "HEAD") != "1" {
			t.Errorf("there is a commit, or files that are not alice's: %s", others)
		}
	})

	m.try("only an upgrade moves the lock, and undo moves it back", func(m machine, t *testing.T) {
		m.Write("/srv/nixos/release.nix", nextRelease)
		m.Sh(`git -C /srv/nixos commit -qam second`)
		was := m.standing()
		m.reeve("plan install cowsay").Exits(0).Omits("2.0")
		m.reeve("plan upgrade").Exits(0).Says("1.0 → 2.0", "move nixpkgs from")
		m.isAsIt(was)
		m.reeve("--yes upgrade").Exits(0)
		m.command("hello").Says("hello 2.0")
		m.Run("cat", "/etc/nixos/flake.lock").Says(m.Sh(`git -C /srv/nixos rev-parse HEAD`))
		m.Must("nix-store", "--gc")
		m.reeve("undo --yes").Exits(0)
		m.isAsIt(was)
	})

	m.try("an update locks the revision that was signed, and undo moves it back", updatesAFlake)

	m.try("root writes through no link that the folder's owner plants", func(m machine, t *testing.T) {
		state := map[string]any{"format": 1}
		write := func(want string) {
			t.Helper()
			_, failure := m.stem("nixos.write", map[string]any{"from": state, "to": state})
			if (failure == nil) != (want == "") || failure != nil && !strings.Contains(failure.Message, want) {
				t.Errorf("want %q, got %v", want, failure)
			}
			if got := m.Sh(`cat /root/target/.reeve/*`); got != "root's" {
				t.Fatalf("root's file now holds %s", got)
			}
		}
		asAlice := func(script string) { m.As("alice", "sh", "-ec", "cd /home/alice; "+script).Exits(0) }
		m.Write("/root/target/.reeve/managed.nix", "root's")
		m.Write("/root/target/flake.nix", flake)
		asAlice(`ln -sf /root/target/.reeve/managed.nix nixos/.reeve/managed.nix`)
		write("")
		asAlice(`rm -r nixos/.reeve; ln -s /root/target/.reeve nixos/.reeve`)
		write("follows no link")
		asAlice(`ln -sf /root/target/flake.nix nixos/flake.nix`)
		write("a link that belongs to UID 1000")
		asAlice(`mv nixos old; ln -s /root/target nixos`)
		write("a link that belongs to UID 1000")
	})
}
