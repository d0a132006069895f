// Package trust tests keys, locks, exports and the seal through the real programs.
package trust

import (
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
	"reeve/test/swtpm"
)

const git = "git -C /var/lib/reeve/genome -c user.name=alice -c user.email=alice@localhost -c gpg.format=ssh "

func reeve(b *bed.Bed, words string) product.Result {
	return b.Run(append([]string{"reeve"}, strings.Fields(words)...)...)
}

// agentMayInstall asks the keeper, as systemd's own Varlink client, what the policy makes of the agent's request.
func agentMayInstall(b *bed.Bed) bool {
	return !strings.Contains(b.Must("varlinkctl", "call", "/run/reeve/keeper.sock", "org.reeve.keeper.Plan",
		`{"principal":"agent","action":{"action":"install","packages":["third"]}}`), "locked file packages.toml")
}

func steps(t *testing.T, b *bed.Bed) func(string, func(*testing.T, *bed.Bed)) {
	return func(name string, run func(*testing.T, *bed.Bed)) {
		t.Run(name, func(t *testing.T) { run(t, b.For(t)) })
	}
}

func TestInvariant6OnlyTheOwnersKeyLocksReleasesAndVouches(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"}, aptrepo.Package{Name: "second"}, aptrepo.Package{Name: "third"})
	tpm, carried := swtpm.Start(t), t.TempDir()
	flags := []string{repo.Flag(), "--bind=" + carried + ":/mnt"}
	b := installed.Boot(t, bed.Options{Flags: append([]string{"--bind=" + filepath.Dir(tpm) + ":/srv/tpm"}, flags...)})
	repo.Use(b)
	b.Sh(`systemctl stop reeve-keeper.service; echo 'tpm = "/srv/tpm/socket"' >/etc/reeve/policy.toml
		for k in owner other; do ssh-keygen -q -t ed25519 -N '' -f /root/$k; done; cp /root/owner.pub /mnt`)
	step := steps(t, b)

	step("setup runs twice, and git accepts the signatures", func(t *testing.T, b *bed.Bed) {
		reeve(b, "lock packages").Exits(1).Says("sudo reeve setup")
		reeve(b, "--yes --json setup --owner-key /root/owner").Exits(0).Says(`"changed":true`)
		reeve(b, "--yes --json setup --owner-key /root/owner.pub").Exits(0).Says(`"changed":false`)
		reeve(b, "--yes setup --owner-key /root/other").Exits(3).Says("--rotate")
		b.Sh("echo plumtree-lantern | reeve secret add")
		b.Sh(`call() { varlinkctl call /run/reeve/keeper.sock org.reeve.keeper.$1 "$2"; }
			token=$(call Propose '{"words":"for plumtree-lantern","action":{"action":"install","packages":["hello"]}}' | grep -o '"token":"[^"]*"')
			call Apply "{$token,\"confirmed\":true}"`)
		b.Run("sh", "-c", "cat /var/lib/reeve/journal.jsonl /var/lib/reeve/changes/*; "+git+"log").Says("Request: for ").Omits("plumtree")
		b.Run("sh", "-c", git+"verify-commit HEAD").Exits(0).Says(`Good "git" signature for agent`)
		reeve(b, "lock packages --key /root/other").Exits(3).Says("the owner's key is")
		if !agentMayInstall(b) {
			t.Error("another key locked it")
		}
		reeve(b, "lock packages").Exits(0)
		b.Run("sh", "-c", git+"verify-commit HEAD").Exits(0).Says(`Good "git" signature for owner`)
	})
	step("nothing else lifts the lock", func(t *testing.T, b *bed.Bed) {
		reeve(b, "--yes install second").Exits(0)
		reeve(b, "unlock packages --key /root/other").Exits(3)
		const release = ` -q --allow-empty -m 'Release packages.toml' -m 'Locked:'; `
		b.Sh(git + "commit" + release + git + "-c user.signingkey=/root/other commit -S" + release +
			git + "mv packages.toml x; " + git + "commit" + release + git + "mv x packages.toml; " + git + "commit" + release +
			git + "merge -q --no-ff -m Locked: $(" + git + "commit-tree -p HEAD~1 -m side HEAD^{tree})")
		if agentMayInstall(b) {
			t.Error("the lock was lifted")
		}
		reeve(b, "verify").Exits(0).Says("sealed to the TPM", "2 signed by the agent key, 1 by the owner, 6 by neither")
		b.Sh(git + "update-ref HEAD $(" + git + "cat-file commit HEAD~5 | sed s/second/third/ | " + git + "hash-object -t commit -w --stdin)")
		reeve(b, "verify").Exits(1).Says("not what the agent key signed")
		b.Sh(git + "update-ref HEAD HEAD@{1}")
	})
	step("an export brings a fresh machine to the genome", func(t *testing.T, b *bed.Bed) {
		reeve(b, "export /mnt/signed").Exits(0).Says("signed with SHA256:")
		reeve(b, "export /mnt/signed").Exits(1).Says("it exists")
		b.Sh(`cd /mnt/signed; sha256sum --check manifest; git clone -q history.bundle /root/clone; ! grep -r 'PRIVATE KEY' .
			cp -a . ../edited; echo 'third = {}' >>../edited/genome/packages.toml; cp -a . ../redated; sed -i '1s/ 20/ 21/' ../redated/manifest
			cp -a . ../unsigned; rm ../unsigned/manifest.sig
			printf '[themes]\ncarol = { scheme = "dark" }\n' >>../unsigned/genome/desktop.toml
			reeve export /mnt/foreign --key /root/other`)
		fresh := bed.Boot(t, bed.Options{Flags: flags})
		repo.Use(fresh)
		reeve(fresh, "--yes sync /mnt/unsigned").Exits(4).Says("no owner key", "no such account", "carol")
		fresh.Answer([]string{"Apply?", "y"}, "reeve", "sync", "/mnt/unsigned").Exits(0)
		reeve(fresh, "--yes remove second").Exits(0)
		fresh.Write("/srv/ollama/api/tags", `{"models":[{"name":"far:cloud","remote_host":"https://example.org"},{"name":"near:4b"}]}`)
		fresh.Must("systemd-run", "python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory", "/srv/ollama", "11434")
		fresh.Eventually("the stand-in for Ollama listens", func() bool { return fresh.Run("bash", "-c", ": </dev/tcp/127.0.0.1/11434").Code == 0 })
		reeve(fresh, "--yes setup --owner-key /mnt/owner.pub").Exits(0).Says("Wrote the policy", "Set the model to near:4b")
		reeve(fresh, "--yes sync /mnt/unsigned").Exits(3).Says("not signed")
		reeve(fresh, "--yes sync /mnt/edited").Exits(3).Says("not what the owner signed")
		reeve(fresh, "--yes sync /mnt/redated").Exits(3).Says("not what the owner signed")
		reeve(fresh, "--yes sync /mnt/foreign").Exits(3).Says("the owner's key is")
		reeve(fresh, "--yes --json sync /mnt/signed").Exits(0).Says(`"outcome":"applied"`)
		reeve(fresh, "--yes --json sync /mnt/signed").Exits(0).Says(`"nothing_to_do":true`)
		fresh.Sh("hello; second")
		reeve(fresh, "verify").Exits(0).Says("not sealed")
		fresh.Run("/opt/reeve/reeve-keeper", "verify").Exits(0).Says("not sealed")
	})
	step("rotation and recovery keep the lock", func(t *testing.T, b *bed.Bed) {
		reeve(b, "--yes setup --rotate --owner-key /root/other --key /root/other").Exits(3)
		reeve(b, "--yes setup --rotate --owner-key /root/other").Exits(0)
		reeve(b, "unlock packages --key /root/owner").Exits(3)
		reeve(b, "--yes sync /mnt/signed").Exits(3)
		b.Sh("rm /root/other")
		reeve(b, "unlock packages").Exits(1).Says("cannot sign", "neither ~/.ssh nor ssh-agent")
		b.Answer([]string{"Which one?", "1", "passphrase", "open sesame", "again", "open sesame"},
			"runuser", "-u", "root", "--", "env", "SUDO_UID=1000", "reeve", "setup", "--recover").Exits(0).Says("Recorded")
		if agentMayInstall(b) {
			t.Error("the lock was lifted")
		}
		b.Answer([]string{"passphrase", "open sesame", "Password:", "alice"}, "runuser", "-u", "alice", "--", "reeve", "unlock", "packages").Exits(0)
		if !agentMayInstall(b) {
			t.Error("the owner could not release it")
		}
		b.Sh(`mv /root/owner /root/held; reeve --yes setup --recover --owner-key /root/owner.pub
			ssh-agent sh -ec 'ssh-add -q /root/held; reeve lock dev'
			mkdir -p /root/.ssh; cp /root/held /root/.ssh/id; cp /root/owner.pub /root/.ssh/id.pub; reeve unlock dev; rm -r /root/.ssh`)
		reeve(b, "verify").Exits(0)
	})
	step("a key that the TPM made signs as git expects", func(t *testing.T, b *bed.Bed) {
		b.Answer([]string{"Which one?", "2", "passphrase for", "sesame", "again", "sesame"}, "reeve", "setup", "--recover").Exits(0).Says("Recorded")
		b.Answer([]string{"passphrase:", "barley"}, "reeve", "lock", "user").Exits(1).Says("the passphrase is wrong")
		b.Answer([]string{"passphrase:", "sesame"}, "reeve", "lock", "user").Exits(0)
		b.Run("sh", "-c", git+"verify-commit HEAD").Exits(0).Says("for owner with ECDSA key")
	})
	step("a cut journal stays in view until it is acknowledged", func(t *testing.T, b *bed.Bed) {
		witness := b.Must("journalctl", "--output=cat", "--output-fields=REEVE_WITNESS", "--lines=1", "REEVE_KIND=outcome")
		b.Run("reeve", "witness", witness).Exits(0)
		b.Sh(`systemctl stop reeve-keeper.service; echo 'h /var/lib/reeve/journal.jsonl - - - - -a' | systemd-tmpfiles --create - || true
			sed -i '/"kind":"outcome"/,$d' /var/lib/reeve/journal.jsonl`)
		reeve(b, "verify").Exits(1).Says("lost records")
		b.Run("/usr/libexec/reeve/reeve-keeper", "verify").Exits(1).Says("lost records")
		b.Run("journalctl", "--unit=reeve-keeper").Says("seal is broken")
		b.Run("reeve", "witness", witness).Exits(1)
		b.As("bob", "reeve", "verify", "--acknowledge").Exits(3)
		reeve(b, "verify --acknowledge").Exits(0)
		reeve(b, "verify").Exits(0).Says("sealed to the TPM")
	})
}

func TestConfigurationIsRestoredOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t, aptrepo.Package{Name: "tuned", Files: map[string]string{"/etc/tuned.conf": "stock\n"}})
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Sh("reeve --yes install tuned; echo mine >/etc/tuned.conf; reeve --yes remove tuned; echo later >/etc/tuned.conf")
	reeve(b, "--yes restore 1").Exits(1).Says("no package")
	reeve(b, "restore 2").Exits(4).Says("files of tuned")
	reeve(b, "--yes restore 2").Exits(0).Says("Restored /etc/tuned.conf")
	if got := b.Sh("cat /etc/tuned.conf /etc/tuned.conf.reeve-old"); got != "mine\nlater" {
		t.Errorf("got %q", got)
	}
}
