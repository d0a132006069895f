package installed

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestOnlyAnAdministratorWhoGivesAPasswordChangesTheMachine(t *testing.T) {
	t.Parallel()
	r := boot(t, named("alpha", "beta", "gamma", "console", "remote", "never", "calm", "rooted")...)
	r.Sh("useradd -G sudo carol; useradd -G sudo dave")
	r.Write("/etc/polkit-1/rules.d/01-admin.rules", `polkit.addAdminRule(function() { return ["unix-user:alice"]; });`)
	client := []string{"runuser", "-u", "alice", "--", "python3", "-B", "/srv/test/client.py", "prompted"}

	r.part("the prompt names the change", func(r rig) {
		AsAlice(r.Bed, "--yes", "install", "alpha").Exits(0).Says("approval: Install alpha")
		if c := r.last(); !r.has("alpha") || c.Account != "alice" {
			r.t.Errorf("got %+v", c)
		}
	})
	r.part("one process is asked again for each change", func(r rig) {
		r.Must("systemd-run", "-u", "monitor", "-p", "StandardOutput=file:/run/monitor",
			"busctl", "monitor", "--json=short", "--match", "member=CheckAuthorization")
		r.Eventually("the bus is watched", func() bool {
			return r.Run("sh", "-c", "pkcheck -a org.reeve.change -p $$; test -s /run/monitor").Code == 0
		})
		out := r.Answer([]string{"Password:", "alice", "Password:", "alice"}, append(client, "beta,gamma")...).Exits(0).
			Says("approval: Install beta", "approval: Install gamma", "first: applied").Omits("second: applied")
		process := regexp.MustCompile(`pid=(\d+) start=(\d+);`).FindStringSubmatch(out.Stdout)
		r.Must("systemctl", "stop", "monitor")
		r.Run("cat", "/run/monitor").Says(`"unix-process"`, `"uid":{"type":"i","data":1000}`,
			fmt.Sprintf(`"pid":{"type":"u","data":%s}`, process[1]), fmt.Sprintf(`"start-time":{"type":"t","data":%s}`, process[2]))
	})
	r.part("a dismissed prompt uses the proposal up", func(r rig) {
		r.Answer([]string{"Password:", "\x04"}, append(client, "never")...).Exits(0).Says("second: cannot use that review").Omits("applied")
	})
	r.part("a wrong password is a refusal", func(r rig) {
		r.Answer([]string{"Password:", "bob"}, "runuser", "-u", "alice", "--", "reeve", "--yes", "install", "never").Exits(3).Says("Nothing was changed")
	})
	r.part("Ctrl-C at the prompt cancels", func(r rig) {
		r.Answer([]string{"Password:", "\x03"}, "setpriv", "--reuid=alice", "--regid=alice", "--init-groups", "--reset-env",
			"reeve", "--yes", "install", "never").Exits(4).Says("Nothing was changed")
	})
	r.part("--yes is no password", func(r rig) {
		r.As("alice", "reeve", "--yes", "install", "never").Exits(3).Says("nowhere to ask", "sudo")
	})
	r.part("on a console", func(r rig) {
		r.Answer([]string{"Password:", "alice", "$ ", "echo in $XDG_SESSION_TYPE; exec reeve install console", "Apply?", "y", "Password:", "alice"},
			"systemd-run", "-q", "--pty", "--wait", "agetty", "--noissue", "--skip-login", "--login-options", "alice", "-", "dumb").Says("in tty", "Done")
	})
	r.part("over SSH", func(r rig) {
		r.Must("systemctl", "start", "ssh")
		r.Answer([]string{"password:", "alice", "Apply?", "y", "Password:", "alice"},
			"ssh", "-t", "-o", "StrictHostKeyChecking=no", "alice@127.0.0.1", "reeve", "install", "remote").Exits(0).Says("approval: Install remote", "Done")
	})
	r.part("an ordinary account cannot open the socket", func(r rig) {
		r.Run("stat", "-c", "%a %U %G", "/run/reeve/keeper.sock").Says("660 root sudo")
		r.As("bob", "reeve", "--yes", "install", "never").Exits(3).Says("not an administrator")
		r.As("bob", "reeve", "search", "never").Exits(0).Says("never")
	})
	r.part("the totals bind every account but root", func(r rig) {
		r.Sh("for uid in $(seq 2000 2008); do echo u$uid:x:$uid:100::/:/bin/sh; done >>/etc/passwd; systemctl restart reeve-keeper")
		r.script("root", "crowd").Exits(0).Says("connection 16: done", "connection 17: reeve's service already has 16",
			"root's connection: done", "after 64 proposals: too many")
		r.Must("systemctl", "restart", "reeve-keeper")
	})
	r.part("varlinkctl introspects and calls", func(r rig) {
		const socket = "/run/reeve/keeper.sock"
		r.As("alice", "varlinkctl", "introspect", socket).Exits(0).Says("method Apply", "method GetInfo")
		r.As("alice", "varlinkctl", "call", socket, "org.reeve.keeper.Plan", `{"action":{"action":"install","packages":["never"]}}`).Exits(0).Says("Install never")
		r.As("alice", "varlinkctl", "call", socket, "org.reeve.keeper.Plan", `{"action":{"action":"install","packages":["never"]},"uid":0}`).Exits(1).Says("invalid parameters")
	})
	r.part("even where polkit says yes to all", func(r rig) {
		r.trust()
		r.part("an account that only the name service knows is served", func(r rig) {
			r.Write("/etc/userdb/erin.user", `{"userName":"erin","uid":60100,"gid":100,"homeDirectory":"/home/érin b","shell":"/bin/sh"}`)
			r.Sh(`cd /etc/userdb; ln -s erin.user 60100.user; gpasswd -a erin sudo; install -d -o erin '/home/érin b'`)
			r.As("erin", "env", "-i", "/usr/bin/reeve", "--yes", "set", "up", "serial").Exits(0).Says("for erin")
			r.Run("id", "erin").Says("dialout")
			if c := r.last(); c.Account != "erin" {
				r.t.Errorf("got %+v", c)
			}
			r.As("erin", "reeve", "--yes", "undo").Exits(0)
			r.Run("id", "erin").Omits("dialout")
			r.Must("env", "SUDO_UID=60100", "reeve", "provider", "set", "ollama", "--model", "m")
			r.Run("find", "/home/érin b", "-type", "f", "-user", "erin").Says(".config/reeve/")
		})
		r.part("a token is its own account's", func(r rig) {
			token := strings.TrimSpace(r.script("alice", "propose", "never").Exits(0).Stdout)
			for _, other := range []string{"carol", "root"} {
				r.script(other, "use", "Apply", token).Says("not yours")
				r.script(other, "use", "Cancel", token).Says("not yours")
			}
			r.script("alice", "use", "Cancel", token).Says("Cancel: done")
		})
		r.part("a connection does not outlive its process", func(r rig) {
			r.script("alice", "orphan", "never").Says("the one that made the connection has ended")
		})
		r.part("a flood stops only its sender", func(r rig) {
			r.script("carol", "limits", "never").Says("ninth proposal: too many", "fifth connection: your account already has 4",
				"large message: the request is larger than the limit of 1 MiB", "by call 121: your account has made more than 120")
			r.Write("/run/flood", "")
			flood := r.start("runuser", "-u", "dave", "--", "python3", "-B", "/srv/test/client.py", "flood", "never", "/run/flood")
			r.Eventually("the flood has begun", func() bool { return r.exists("/tmp/flooding") })
			// Where plans are slow, she is told to try again, and the flood then gives way to her.
			r.As("alice", "sh", "-c", "for try in 1 2 3 4 5; do reeve --yes install calm && exit; done; exit 1").Exits(0)
			r.Must("rm", "/run/flood")
			if code, out := flood(); code != 0 {
				r.t.Errorf("the flood ended early: %s", out)
			}
		})
	})
	r.part("without polkit only root gets through", func(r rig) {
		r.Must("systemctl", "mask", "--now", "polkit")
		r.As("alice", "reeve", "--yes", "install", "never").Exits(3).Says("cannot ask polkit", "sudo")
		r.reeve("--yes", "install", "rooted").Exits(0)
	})
	if r.has("never") {
		t.Error("a change went through unauthorized")
	}
}
