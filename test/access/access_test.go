package access

import (
	"fmt"
	"strings"
	"testing"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/product"
)

func TestALockOutRevertsByItself(t *testing.T) {
	t.Parallel()
	m := boot(t, false)
	m.listen(8080)

	m.step("the firewall comes on with SSH open, and only a new connection keeps it", func(m machine) {
		old := m.connect("root")
		old("reeve --yes enable ufw").Exits(0).Says("+ ufw", "off → on", "open for SSH", "8080/tcp (python3)", "from a new connection")
		m.ended(protocol.OnTrial)
		m.reaches(8080, false)
		old("env -u SSH_CONNECTION -u SSH_CLIENT reeve keep").Exits(3).Says("older than the change")
		m.Run("env", "SSH_CONNECTION=10.77.0.2 4000 "+server+" 22", "reeve", "keep").Exits(3).Says("not a remote login")
		old("ssh 127.0.0.1 reeve keep").Exits(3).Says("from the machine itself")
		// What a login forwards to the machine's own loopback is not the way that it came.
		m.ssh("root", `for i in $(seq 20); do exec {fd}<>/dev/tcp/10.77.0.2/7000; read -n1 <&$fd; done; reeve keep`,
			"-L", "10.77.0.2:7000:127.0.0.1:8080").Exits(0)
		m.ended(protocol.Applied)
	})

	m.step("closing SSH's port shuts the client out until the trial ends", func(m machine) {
		m.Sh("ufw deny 22") // which decides nothing while it comes after reeve's rule
		was := m.rules()
		m.ssh("root", "reeve --yes --trial 6s close port 22").Exits(0).Says("shuts out new SSH logins")
		m.reaches(22, false)
		m.reaches(22, true) // nothing but the service is at work meanwhile
		m.Eventually("the rollback is on record", func() bool { return m.last().Outcome == protocol.RolledBack })
		if now := m.rules(); now != was {
			m.t.Errorf("the rules are\n%s\nand were\n%s", now, was)
		}
	})

	m.step("the only way in stays", func(m machine) {
		m.ssh("alice", "sudo reeve --yes disable ssh password login").Exits(3).Says("only way in", "alice has no authorized key")
		m.ssh("root", "reeve --yes disable ssh root login").Exits(3).Says("the way that you came in")
		m.ssh("root", "reeve --yes stop ssh").Exits(3).Says("logged in through it")
		m.sshd("passwordauthentication", "yes")
	})

	m.step("nobody else may ask", func(m machine) {
		m.refusesOthers(`{"action":"port","port":8080}`, `{"action":"set","setting":"ssh-root-login","value":"on"}`,
			`{"action":"service","unit":"ufw","verb":"stop"}`, `{"action":"service","unit":"ssh","verb":"stop"}`, `{"action":"undo"}`)
		m.reeve("--yes how to open port 8080").Exits(4).Says("it is a guess")
		m.reaches(8080, false)
	})
}

func (m machine) refusesOthers(actions ...string) {
	m.t.Helper()
	for _, a := range actions {
		r := m.Run("varlinkctl", "call", "/run/reeve/keeper.sock", protocol.Interface+".Propose", `{"principal":"agent","action":`+a+`}`)
		if r.Code == 0 || !strings.Contains(r.Stdout+r.Stderr, "the policy refuses") {
			m.t.Errorf("the agent's %s is not refused: %s", a, r)
		}
	}
}

func TestTheFirewall(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := boot(t, false)
	m.listen(8080)
	m.listen(9090)

	m.step("an undo takes ufw away again, and the undo of a trial brings it back on", func(m machine) {
		m.reeve("--yes close port 8080").Exits(1).Says("the firewall is off")
		m.reeve("--yes open port 8080").Exits(0).Says("every port can be reached")
		m.reeve("--yes turn on the firewall").Exits(0).Says("9090/tcp").Omits("trial", "8080/tcp (")
		m.reaches(8080, true)
		m.reaches(9090, false)
		m.reeve("--yes --trial 1h remove ufw").Exits(0).Says("on → off")
		m.reaches(9090, true)
		m.reeve("--yes undo").Exits(0)
		m.reaches(9090, false)
		m.reeve("--yes undo").Exits(0)
		m.reaches(9090, true)
		m.Sh("! command -v ufw")
		m.reeve("--yes undo").Exits(0)
	})

	m.step("ufw's unit stands for the firewall", func(m machine) {
		m.Sh("apt-get -qq install ufw >/dev/null; systemctl start ufw")
		m.reeve("--yes sudo systemctl enable ufw").Exits(0).Says("off → on")
		m.reaches(9090, false)
		m.reeve("--yes enable ufw").Exits(0).Says("already on")
		m.reeve("show setting firewall").Exits(0).Says("is on")
	})

	m.step("the owner's rules come back exactly", func(m machine) {
		m.Sh(`ufw limit 8080/tcp comment 'my app'; ufw allow 9000:9100/tcp; ufw allow 9090/tcp; ufw insert 1 allow from 10.9.0.0/16 to any port 8080`)
		was := m.rules()
		m.reeve("--yes close ports 8080 and 9090").Exits(0).Says("9090/tcp (python3)", "open for 10.9.0.0/16")
		m.reaches(8080, false)
		m.reaches(9090, false)
		m.reeve("--yes open port 9090").Exits(0)
		m.reaches(9090, true)
		m.reeve("--yes undo").Exits(0)
		m.reaches(9090, false)
		m.reeve("--yes undo").Exits(0)
		if now := m.rules(); now != was {
			m.t.Errorf("the rules are\n%s\nand were\n%s", now, was)
		}
	})

	m.step("drift is seen, and mended", func(m machine) {
		m.Sh("ufw delete allow 22/tcp; systemctl stop ufw")
		m.reeve("status").Says("Port 22/tcp is no longer open", "has been stopped")
		m.reeve("--yes sync").Exits(0).Says("off → on")
		m.reeve("status").Omits("no longer", "stopped")
		m.reaches(22, true)
	})

	m.step("SSH stays open on another port, and the owner's narrower rule is not widened", func(m machine) {
		m.reeve("--yes turn off the firewall").Exits(0).Says("every program that listens")
		m.Write("/etc/ssh/sshd_config.d/port.conf", "Port 2222\nPort 2223\n")
		m.Sh("systemctl restart ssh; ufw allow from 10.77.0.0/24 to any port 2223; touch /run/docker.sock")
		m.reeve("--yes enable the firewall").Exits(0).Says("port 2222/tcp", "Docker publishes").Omits("2223")
		m.reaches(2222, true)
		m.reaches(2223, true)
		m.reeve("--yes undo").Exits(0)
	})

	m.step("another firewall is left in charge", func(m machine) {
		was := m.rules()
		for _, rival := range [][3]string{
			{"nft 'add table inet mine; add chain inet mine in { type filter hook input priority 0; }; add rule inet mine in tcp dport 23 drop'", "table inet mine", "nft delete table inet mine"},
			{"iptables -A INPUT -p tcp --dport 23 -j REJECT", "iptables rules", "iptables -D INPUT -p tcp --dport 23 -j REJECT"},
			{"systemctl enable nftables", "/etc/nftables.conf", "systemctl disable nftables"},
			{"systemd-run --unit=firewalld sleep infinity", "firewalld is in charge", "systemctl stop firewalld"},
		} {
			m.Sh(rival[0])
			m.reeve("--yes enable ufw").Exits(1).Says(rival[1], "Nothing was changed")
			m.reeve("--yes open port 81").Exits(1).Says(rival[1])
			m.Sh(rival[2])
		}
		if m.rules() != was {
			m.t.Error("the rules have changed")
		}
		m.Sh("nft 'add table inet f2b-table; add chain inet f2b-table in { type filter hook input priority 0; }; add rule inet f2b-table in ip saddr 10.9.9.9 drop'")
		m.reeve("plan enable ufw").Exits(0)
	})

	m.step("nobody else may ask, in any wrapping", func(m machine) {
		m.refusesOthers(`{"action":"several","actions":[{"action":"install","packages":["hello"]},{"action":"port","port":81}]}`,
			`{"action":"setup","capability":"ssh-server"}`, `{"action":"remove","packages":["ufw"]}`, `{"action":"set","setting":"firewall","value":"on"}`)
	})
}

func TestTheWayBack(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := boot(t, false)
	m.listen(8080)

	m.step("a program of another account's is no SSH server, whatever its name", func(m machine) {
		m.Sh(`cp "$(readlink -f /usr/bin/python3)" /usr/local/bin/dropbear`)
		m.listenAs("alice", "/usr/local/bin/dropbear", 4444)
		m.listenAs("root", "/usr/local/bin/dropbear", 4445)
		m.reeve("--yes enable ufw").Exits(0).Says("no longer reach 4444/tcp (dropbear)")
		m.reaches(4444, false)
		m.reaches(4445, true)
	})

	m.step("a deleted rule comes back to its place in each family", func(m machine) {
		m.Write("/etc/ufw/applications.d/two", "[Two]\ntitle=Two\ndescription=Two\nports=70/tcp|71/udp|72/tcp|73/udp\n")
		m.Sh("ufw allow Two; ufw allow from fd00::1 to any port 9")
		m.reeve("--yes open port 8080").Exits(0)
		m.Sh("ufw deny from 10.9.0.0/16; ufw deny 8080")
		was := m.rules()
		for _, words := range []string{"close port 8080", "undo"} {
			m.reeve("--yes --trial 1h " + words).Exits(0)
			m.reaches(8080, false)
			m.reeve("--yes undo").Exits(0)
			m.reaches(8080, true)
			if now := m.rules(); now != was {
				m.t.Errorf("after %s, the rules are\n%s\nand were\n%s", words, now, was)
			}
		}
		m.reeve("--yes close port 8080").Exits(0)
		m.reeve("--yes undo").Exits(0)
		if now := m.rules(); now != was {
			m.t.Errorf("the rules are\n%s\nand were\n%s", now, was)
		}
	})

	m.step("a way back that leaves the port shut says so", func(m machine) {
		m.reeve("--yes --trial 1h close port 8080").Exits(0)
		m.Sh("ufw prepend deny 8000:8100/tcp")
		m.reeve("--yes undo").Says("port 8080/tcp is not open again")
		m.ended(protocol.Broken)
	})

	m.step("so does one that the running SSH server has not taken", func(m machine) {
		m.reeve("--yes --trial 1h disable ssh root login").Exits(0)
		m.Write("/etc/ssh/sshd_config.d/slip.conf", "Prot 22\n")
		m.reeve("--yes undo").Says("the running SSH server still goes by it", "Bad configuration option: Prot")
		m.ended(protocol.Broken)
		m.Sh("rm /etc/ssh/sshd_config.d/slip.conf; systemctl reload ssh")
		m.Eventually("root gets in", func() bool { return m.ssh("root", "true").Code == 0 })
	})

	m.step("a way back to reeve's earlier value stays too", func(m machine) {
		m.reeve("--yes disable ssh root login").Exits(0)
		m.reeve("--yes enable ssh root login").Exits(0)
		const dropIns = "cat /etc/ssh/sshd_config.d/00-reeve-*"
		was := m.Sh(dropIns)
		m.reeve("--yes --trial 1h disable ssh root login").Exits(0)
		m.Write("/etc/ssh/sshd_config.d/slip.conf", "Prot 22\n")
		m.reeve("--yes undo").Says("the running SSH server still goes by it")
		if now := m.Sh(dropIns); now != was {
			m.t.Errorf("reeve's files say\n%s\nand said\n%s", now, was)
		}
		m.Sh("rm /etc/ssh/sshd_config.d/slip.conf; systemctl reload ssh")
	})

	m.step("a way back that ufw fails leaves nothing that passes for a rule", func(m machine) {
		m.reeve("--yes open port 7070").Exits(0)
		m.reeve("--yes --trial 1h close port 7070").Exits(0)
		m.Write("/usr/local/sbin/ufw", "#!/bin/sh\n[ $1 != allow ] || exit 1\nexec /usr/sbin/ufw \"$@\"\n")
		m.Sh("chmod +x /usr/local/sbin/ufw")
		m.reeve("--yes undo").Says("cannot change the firewall's rule")
		m.Run("sh", "-c", "rm /usr/local/sbin/ufw; cat /etc/ufw/user.rules /etc/ufw/user6.rules").Omits("7070")
	})

	m.step("a stem that is killed over a stopped firewall does not leave it off", func(m machine) {
		m.Write("/usr/local/sbin/ufw", "#!/bin/sh\n[ $1 != allow ] || { rm $0; kill -9 $PPID; exit 1; }\nexec /usr/sbin/ufw \"$@\"\n")
		was := m.Sh("chmod +x /usr/local/sbin/ufw; systemctl stop ufw; cat /etc/ufw/ufw.conf")
		m.reeve("--yes open port 6060")
		if now := m.Sh("test ! -e /usr/local/sbin/ufw; cat /etc/ufw/ufw.conf; systemctl start ufw"); now != was {
			m.t.Errorf("ufw's file is\n%s", now)
		}
	})

	m.step("another firewall's package is the owner's, and on trial", func(m machine) {
		m.Sh("apt-get -qq install nftables >/dev/null")
		m.refusesOthers(`{"action":"remove","packages":["nftables"]}`)
		m.ssh("root", "reeve plan remove nftables").Exits(0).Says("from a new connection")
		m.Write("/srv/bringer/DEBIAN/control", "Package: bringer\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\nDepends: nftables\n")
		m.Sh("apt-get -qq remove nftables >/dev/null; dpkg-deb -b /srv/bringer")
		const brings = "reeve plan install /srv/bringer.deb"
		m.ssh("root", brings).Exits(0).Says("nftables").Omits("from a new connection")
		m.Sh("apt-get -qq install nftables >/dev/null; systemctl enable nftables; apt-get -qq remove nftables >/dev/null")
		m.ssh("root", brings).Exits(0).Says("from a new connection") // its old rules would load at the next boot
	})
}

func TestAnSSHServerFromNothing(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := boot(t, false)
	m.Sh("systemctl stop ssh; apt-get -qq purge openssh-server openssh-sftp-server >/dev/null; ! command -v sshd")
	m.ssh("root", "true").Exits(255)
	m.reeve("--yes set up an ssh server").Exits(0).Says("+ openssh-server")
	m.ssh("root", "true").Exits(0)
	m.reeve("--yes undo").Exits(0)
	m.ssh("root", "true").Exits(255)
	m.Sh("! command -v sshd")
}

// This one runs without the service, whose keeper then sees a trial out by itself.
func TestSSHLogins(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := boot(t, true)
	config := func() string { return m.Sh("cd /etc/ssh; grep -r '' sshd_config sshd_config.d | sort") }
	m.Write("/etc/ssh/sshd_config.d/50-cloud-init.conf", "PasswordAuthentication yes\nKbdInteractiveAuthentication yes\n")
	was := config()

	m.step("password login goes off before cloud-init's file, and comes back", func(m machine) {
		m.reeve("--yes disable ssh password login").Exits(0).Says("on → off").Omits("trial")
		m.sshd("kbdinteractiveauthentication", "no")
		m.Eventually("sshd is back", func() bool { return m.ssh("root", "true").Code == 0 })
		m.ssh("alice", "true").Exits(255).Says("Permission denied (publickey)")
		m.Sh("rm /etc/ssh/sshd_config.d/00-reeve*")
		m.reeve("status").Says("SSH password login is no longer off")
		m.reeve("--yes sync").Exits(0)
		m.reeve("--yes undo 1").Exits(0).Says("off → on")
		m.Eventually("alice gets in", func() bool { return m.ssh("alice", "true").Code == 0 })
		if now := config(); now != was {
			m.t.Errorf("the configuration is\n%s", now)
		}
	})

	m.step("a drop-in that is not in force is taken back", func(m machine) {
		m.Sh("cp /etc/ssh/sshd_config /root/config")
		for edit, says := range map[string]string{
			"1i PermitRootLogin yes": "/etc/ssh/sshd_config:1 sets it first", "/^Include/d": "does not read its drop-ins", "1i Prot 22": "Bad configuration option: Prot",
		} {
			m.Must("sed", "-i", edit, "/etc/ssh/sshd_config")
			if r := m.reeve("--yes disable ssh root login").Says(says); r.Code == 0 {
				m.t.Error(r)
			}
			if m.Sh("cp /root/config /etc/ssh/sshd_config"); config() != was {
				m.t.Errorf("after %s, the configuration is\n%s", edit, config())
			}
		}
		m.Write("/etc/ssh/sshd_config.d/match.conf", "Match User bob\n\tPasswordAuthentication yes\n")
		m.reeve("plan disable ssh password login").Exits(0).Says("match.conf:2")
		m.Sh("rm /etc/ssh/sshd_config.d/match.conf; systemctl reload ssh")
	})

	m.step("a key that sshd would ignore is no way in", func(m machine) {
		m.Sh("install -D -o alice -m 666 /root/.ssh/authorized_keys /home/alice/.ssh/authorized_keys")
		m.ssh("alice", "sudo reeve --yes disable ssh password login").Exits(3).Says("others can write")
		m.Sh("chmod 600 /home/alice/.ssh/authorized_keys")
	})

	m.step("a program that has left its login is still remote", func(m machine) {
		old := m.connect("alice")
		detached := func(words string) {
			old(fmt.Sprintf(`rm -f out; setsid -f sh -c 'sleep 0.2; sudo reeve %s >new 2>&1; mv new out' >/dev/null 2>&1`, words)).Exits(0)
			m.Eventually("it has run", func() bool { return m.Run("test", "-e", "/home/alice/out").Code == 0 })
		}
		detached("--yes disable root login over ssh")
		m.Run("cat", "/home/alice/out").Says("keys-only → off", "from a new connection")
		m.ssh("root", "true").Exits(255)
		detached("keep")
		m.Run("cat", "/home/alice/out").Says("older than the change")
		m.ssh("alice", "sudo reeve keep").Exits(0)
		m.ssh("alice", "sudo reeve --yes --trial 3s undo").Exits(0).Says("off → keys-only")
		m.Eventually("the undo is reverted", func() bool { return m.Run("sh", "-c", "sshd -T | grep -qx 'permitrootlogin no'").Code == 0 })
		m.Eventually("that is on record", func() bool { return m.last().Outcome == protocol.RolledBack })
	})

	m.step("the server goes off and on", func(m machine) {
		m.ssh("alice", "sudo reeve --yes turn off the ssh server").Exits(3).Says("logged in through it")
		m.reeve("--yes turn off the ssh server").Exits(0)
		m.ssh("alice", "true").Exits(255)
		m.reeve("--yes set up the ssh server").Exits(0)
		m.ssh("alice", "true").Exits(0)
		m.Sh("systemctl disable --now ssh; systemctl enable --now ssh.socket") // as on Ubuntu
		m.reeve("--yes turn off the ssh server").Exits(0)
		m.ssh("alice", "true").Exits(255)
		m.Sh("apt-get -qq purge openssh-server >/dev/null")
		m.reeve("--yes disable ssh root login").Exits(1).Says("no SSH server")
	})
}
