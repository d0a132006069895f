package broken_test

import (
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

// Alice is in sudo and not in adm, and has no terminal on which to give a password.
func TestAnAdministratorSeesThroughTheServiceAndOthersAreToldWhatTheyMiss(t *testing.T) {
	b := installed.Boot(t, bed.Options{})
	m := machine{b, t}
	as := func(who, words string) product.Result {
		t.Helper()
		return b.As(who, append([]string{"reeve"}, strings.Fields(words)...)...).Exits(0)
	}
	token := "ghp_" + strings.Repeat("a1B2", 9)
	b.Write("/srv/leak", `printf 'fatal: \033]0;title\007 bad token `+token+` plover-owl-42\n'; sleep .2; exit 3`)
	m.sh(`echo plover-owl-42 | reeve secret add pin; unit 'ExecStart=/bin/sh /srv/leak'; systemctl start ssh`)
	b.As("alice", "journalctl", "--unit=app").Omits("bad token")

	// The log.
	for _, words := range []string{"show logs app", "show service app", "diagnose service app"} {
		as("alice", words).Says("bad token", "secret://pin").Omits(token, "plover", "\x1b", "own part")
		as("bob", words).Says("only its own part of the log").Omits("bad token")
	}
	b.As("alice", "varlinkctl", "call", "/run/reeve/keeper.sock", "org.reeve.keeper.ReadLog", `{"unit":"app.service","lines":50}`).
		Exits(0).Says("bad token").Omits(token, "plover", "_CMDLINE")
	as("alice", "diagnose boot").Says("no earlier boot").Omits("could not look")

	// Who listens, and what a daemon says of its configuration.
	as("alice", "show ports 22").Says("sshd", "ssh.service").Omits("cannot see")
	as("bob", "show ports 22").Says("a program of root's", "cannot see which programs")
	as("alice", "diagnose service ssh").Says("`sshd -t` passes")
	m.sh("umask 077; echo 'Prot 22' >/etc/ssh/sshd_config.d/app.conf")
	as("alice", "diagnose service ssh").Says("app.conf:1", "Prot")
	as("bob", "diagnose service ssh").Says("needs root").Omits("Prot")
	m.sh("rm /etc/ssh/sshd_config.d/app.conf; unit 'ExecStart=/usr/bin/systemd-socket-activate -l 22 /bin/cat'")
	as("alice", "diagnose service app").Says("port 22 is in use by ssh")

	// A log file of its own, and a deleted file.
	m.sh(`mkdir -m 700 /var/log/app; unit 'ExecStart=/bin/sh -c "echo fatal: no licence plover-owl-42 >/var/log/app/error.log; exit 1"'`)
	as("alice", "diagnose service app").Says("/var/log/app/error.log", "no licence").Omits("plover")
	as("bob", "diagnose service app").Omits("no licence")
	m.sh(`mkdir /srv/small; mount -t tmpfs -o size=4m tmpfs /srv/small; cd /srv/small; head -c 3M /dev/zero >log
		write app StandardOutput=append:/srv/small/log Type=exec 'ExecStart=/bin/sleep 1d'; again app; rm log`)
	as("alice", "diagnose disk /srv/small").Says("sleep holds open")
	as("bob", "diagnose disk /srv/small").Says("cannot see the deleted files")

	// A question does not wait for the stem.
	m.sh("systemd-run --unit=turn flock /run/reeve/stem/turn.lock sleep 1d; until_ sh -c '! flock -n /run/reeve/stem/turn.lock true'")
	as("alice", "show ports 22").Says("a program of root's", "busy with another request")
	as("alice", "show logs app").Says("bad token")
}
