// Package access tests SSH and the firewall with the real sshd and ufw. The server is a bed, which has a network
// of its own, and the client is a second network namespace inside it, at the other end of a veth pair.
package access

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

const server = "10.77.0.1"

type machine struct {
	*bed.Bed
	t *testing.T
}

// boot gives root a key, and alice only her password. The service is installed unless standalone is set.
func boot(t *testing.T, standalone bool) machine {
	start := installed.Boot
	if standalone {
		start = bed.Boot
	}
	m := machine{start(t, bed.Options{Flags: []string{archive.Flag(t)}}), t}
	if own, _ := os.Readlink("/proc/self/ns/net"); m.Must("readlink", "/proc/self/ns/net") == own {
		t.Fatal("the bed shares this machine's network")
	}
	archive.Use(m.Bed)
	m.Write("/etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: ALL\n")
	m.Write("/root/askpass", "#!/bin/sh\necho alice\n")
	m.Write("/root/.ssh/config", "StrictHostKeyChecking no\nLogLevel error\nConnectTimeout 30\nNumberOfPasswordPrompts 1\n")
	m.Sh(`apt-get -qq install --no-install-recommends iproute2 >/dev/null
		ip netns add far
		ip link add near type veth peer name far netns far
		ip address add ` + server + `/24 dev near; ip link set near up
		nsenter --net=/run/netns/far sh -ec 'ip address add 10.77.0.2/24 dev far; ip link set far up'
		chmod +x /root/askpass
		ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519; cp /root/.ssh/id_ed25519.pub /root/.ssh/authorized_keys
		systemctl start ssh`)
	return m
}

func (m machine) step(name string, run func(m machine)) {
	if !m.t.Run(name, func(t *testing.T) { run(machine{m.For(t), t}) }) {
		m.t.FailNow() // the next would start from the wrong state
	}
}

func (m machine) reeve(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"reeve"}, strings.Fields(words)...)...)
}

func (m machine) far(args ...string) product.Result {
	m.t.Helper()
	return m.Run(slices.Concat([]string{"nsenter", "--net=/run/netns/far", "env", "SSH_ASKPASS=/root/askpass", "SSH_ASKPASS_REQUIRE=force"}, args)...)
}

// ssh runs a command over a new connection.
func (m machine) ssh(account, command string, options ...string) product.Result {
	m.t.Helper()
	return m.far(slices.Concat([]string{"ssh"}, options, []string{account + "@" + server, command})...)
}

// connect opens a connection that stays, and returns the way to run commands over it.
func (m machine) connect(account string) func(command string) product.Result {
	socket := "/run/master-" + account + "-" + strings.ReplaceAll(m.t.Name(), "/", "-")[max(len(m.t.Name())-30, 0):]
	m.far("sh", "-c", fmt.Sprintf("ssh -fNM -S %s %s@%s >/dev/null 2>&1", socket, account, server)).Exits(0)
	return func(command string) product.Result { return m.ssh(account, command, "-S", socket) }
}

// reaches checks whether the client can connect to a port. A firewall drops the attempt, so only time tells that it cannot.
func (m machine) reaches(port int, want bool) {
	m.t.Helper()
	wait := map[bool]string{true: "30", false: "0.5"}[want]
	if r := m.far("timeout", wait, "bash", "-c", fmt.Sprintf("exec 3<>/dev/tcp/%s/%d", server, port)); r.Code != map[bool]int{false: 124}[want] {
		m.t.Fatalf("port %d should be reached: %v\n%s\n%s", port, want, r, m.Run("ufw", "status"))
	}
}

func (m machine) listen(port int) { m.listenAs("root", "python3", port) }

// listenAs starts a server that greets each client with one byte, and hangs up when the client does.
func (m machine) listenAs(account, python string, port int) {
	m.Must("systemd-run", "--quiet", "--uid", account, python, "-c", fmt.Sprintf(`import socket, threading
def serve(c):
  with c: c.send(b'.'); c.recv(1)
s = socket.create_server(('', %d))
while True: threading.Thread(target=serve, args=s.accept()[:1]).start()`, port))
	m.Eventually("it listens", func() bool { return m.Must("ss", "-Hltn", fmt.Sprint("sport = ", port)) != "" })
}

func (m machine) last() protocol.Change {
	m.t.Helper()
	var changes []protocol.Change
	if err := json.Unmarshal([]byte(m.Must("reeve", "history", "--json")), &changes); err != nil {
		m.t.Fatal(err)
	}
	return slices.MaxFunc(changes, func(a, b protocol.Change) int { return a.ID - b.ID })
}

func (m machine) ended(want protocol.Outcome) {
	m.t.Helper()
	if c := m.last(); c.Outcome != want {
		m.t.Fatalf("the last change should be %s: %+v", want, c)
	}
}

func (m machine) rules() string {
	return m.Sh("grep -h '^### tuple' /etc/ufw/user.rules /etc/ufw/user6.rules || true")
}

func (m machine) sshd(keyword, want string) {
	m.t.Helper()
	if got := m.Sh("sshd -T | grep '^" + keyword + " '"); got != keyword+" "+want {
		m.t.Fatalf("sshd -T says %q, not %s", got, want)
	}
}
