package nixos_test

import "testing"

// takesOverFormat1 puts the first release's records and module in place of the machine's own.
func takesOverFormat1(m machine, t *testing.T) {
	m.Sh(`rm -r /var/lib/reeve; cp -r /srv/samples/state /var/lib/reeve; cp -r /srv/samples/export/nixos /etc
		git clone -q /srv/samples/export/history.bundle /var/lib/reeve/genome`)
	m.Must("cmp", m.rebuild()+"/etc/reeve-managed.json", "/srv/samples/reeve-managed.json")
	m.reeve("verify").Exits(0).Says("each following from the last", "6 signed by the agent key, 2 by the owner, 0 by neither")
	m.reeve("status").Exits(0).Says("cowsay", "studio").Omits("not as reeve would", "lacks")

	m.Run("reeve", "--yes", "undo").Exits(0).Says("Undo change 8", "- cowsay", "Done: change 9")
	m.command("cowsay").Exits(127)
	m.reeve("--yes undo 7").Exits(1).Says("cannot undo change 7: nixpkgs has moved again")
	m.reeve("--yes undo 2").Exits(0).Says("- group docker")
	m.Run("cat", "/etc/nixos/.reeve/managed.nix").Says(`pkgs."studio"`, "cache.example.org-1:").Omits("docker", "cowsay")
	m.reeve("verify").Exits(0).Says("8 signed by the agent key")
}
