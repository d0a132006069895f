package installed

import (
	"os/exec"
	"strings"
	"testing"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestThePackageTakesOverUpgradesItselfAndLeavesTheRecords(t *testing.T) {
	product.Long(t)
	t.Parallel()
	repo := aptrepo.New(t, append(named("before", "after"), withPostinst("restarter", "systemctl restart reeve-keeper"))...)
	b := bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{repo.Flag(), Flag(t)}})
	repo.Use(b)
	r := rig{b, t}
	r.Sh(`reeve --yes install before; reeve ledger; echo a-value-from-before-the-service | reeve secret add early
		rm /usr/local/bin/reeve; apt-get install -qq ` + Package)

	r.part("what was made standalone carries over", func(r rig) {
		r.As("alice", "reeve", "why", "before").Exits(0).Says("Install before")
		r.As("reeve-egress", "test", "-r", "/run/reeve/secrets/registry.json").Exits(0)
		r.As("alice", "reeve", "ledger").Exits(0)
		r.As("reeve-egress", "test", "-w", "/var/lib/reeve/ledger/ledger.jsonl").Exits(0)
		AsAlice(r.Bed, "--yes", "undo").Exits(0)
		if r.has("before") {
			r.t.Error("the undo did nothing")
		}
	})
	r.part("a stopped service is no way round it", func(r rig) {
		r.Must("systemctl", "stop", "reeve-keeper.socket")
		r.reeve("--yes", "install", "after").Exits(1).Says("not listening")
		r.Must("systemctl", "start", "reeve-keeper")
	})
	r.part("it has its manual and completions", func(r rig) {
		r.Run("zcat", "/usr/share/man/man1/reeve-undo.1.gz").Exits(0).Says("reeve undo")
		r.Sh(`bash -n /usr/share/bash-completion/completions/reeve; dpkg --verify reeve
			ls /usr/share/zsh/vendor-completions/_reeve /usr/share/fish/vendor_completions.d/reeve.fish /etc/xdg/autostart/reeve-theme.desktop`)
	})
	r.part("a change that restarts the keeper completes", func(r rig) {
		r.reeve("--yes", "install", "restarter").Exits(0).Says("Done")
		r.ends([]string{"restarter"}, protocol.Applied)
	})
	r.part("reeve upgrades reeve", func(r rig) {
		r.Sh(`mkdir /srv/own; cd /srv/own; cp ` + Package + ` old.deb
			dpkg-deb -R old.deb /tmp/new; sed -i 's/^Version: .*/Version: 99/' /tmp/new/DEBIAN/control; dpkg-deb -Znone -b /tmp/new new.deb
			for deb in *.deb; do
				dpkg-deb -f $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $deb $(stat -c %s $deb) $(sha256sum $deb | cut -d' ' -f1)
			done >Packages
			echo 'deb [trusted=yes] copy:/srv/own ./' >/etc/apt/sources.list.d/own.list; apt-get -qq update`)
		before := r.show("reeve-keeper", "InvocationID")
		r.reeve("--yes", "upgrade").Exits(0).Says("Done")
		r.Run("dpkg-query", "-W", "reeve").Says("\t99")
		if r.show("reeve-keeper", "InvocationID") == before || r.last().Outcome != protocol.Applied {
			r.t.Error("the new keeper did not finish the change")
		}
	})
	r.part("removing it keeps the genome and the journal", func(r rig) {
		const sum = "cd /var/lib/reeve; cat journal.jsonl genome/*.* | sha256sum"
		before := r.Sh(sum)
		r.Sh("dpkg --remove reeve; dpkg --install " + Package + "; reeve doctor | grep 'the service answers'; dpkg --purge reeve")
		if left := r.Sh("pgrep -l reeve || true; find /run/reeve /etc/systemd -type s -o -name 'reeve-*'"); left != "" || r.Sh(sum) != before {
			r.t.Errorf("the records have changed, or this is left: %s", left)
		}
		r.Run("/opt/reeve/reeve", "--yes", "install", "after").Exits(0)
		r.Run("/opt/reeve/reeve", "verify").Exits(0)
	})
}

func TestMakeInstallNeedsNothingOfTheCheckoutAfterwards(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t, named("hello")...)
	env := strings.Fields(product.Run(t, exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE")).Exits(0).Stdout)
	b := bed.Boot(t, bed.Options{Bare: true, Flags: []string{
		repo.Flag(), "--bind-ro=" + product.Root(t) + ":/srv/origin", "--bind-ro=" + product.Need(t, "make") + ":/usr/local/bin/make",
		"--bind-ro=" + product.Dir(t) + ":/srv/built",
		"--bind-ro=" + env[0] + ":/usr/local/go", "--bind-ro=" + env[1] + ":/root/go/pkg/mod", "--bind=" + env[2] + ":/root/.cache/go-build",
	}})
	repo.Use(b)
	// go finds the programs up to date, which spares linking each of them again.
	b.Sh(`mkdir /root/clone; tar -C /srv/origin --exclude=./.git --exclude=./bin --exclude=./dist -c . | tar -C /root/clone -x
		cd /root/clone; umask 077; cp -r /srv/built bin; make install; cp -r Makefile make /root; cd; rm -r clone`)
	AsAlice(b, "--yes", "install", "hello").Exits(0).Says("approval: Install hello")
	b.Run("systemctl", "cat", "reeve-stem").Says("/usr/local/libexec/reeve/reeve-stem")

	b.Must("make", "-C", "/root", "uninstall")
	if left := b.Sh("find /usr/local/bin /usr/local/lib /usr/local/libexec /usr/local/share /usr/share/polkit-1 /etc/systemd /run/reeve/*.sock ! -type d -path '*reeve*' 2>/dev/null || true"); left != "" {
		t.Errorf("this is left: %s", left)
	}
}
