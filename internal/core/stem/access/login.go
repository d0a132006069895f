package access

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/observe"
)

// A Login is how a process came to be on the machine. All of it is the kernel's
// word or logind's: nothing comes from the process's environment.
type Login struct {
	Remote bool   `json:"remote,omitzero"`
	SSH    bool   `json:"ssh,omitzero"` // OpenSSH let it in
	UID    uint32 `json:"uid"`          // who logged in, whatever sudo has made of them since
	// Since is when a remote login's connection was made, and zero where that is not known.
	Since time.Time `json:"since,omitzero"`
	// Peer and Local are the ends of that connection, if it is still there.
	Peer  netip.AddrPort `json:"peer,omitzero"`
	Local netip.AddrPort `json:"local,omitzero"`
}

// Looped reports whether the connection came from the machine itself.
func (l Login) Looped() bool {
	return l.Peer.IsValid() && (l.Peer.Addr().IsLoopback() || l.Peer.Addr() == l.Local.Addr())
}

// IsSSHServer reports whether a program is one of OpenSSH's server.
func IsSSHServer(program string) bool { return program == "sshd" || program == "sshd-session" }

// lets reports whether a program lets people in from elsewhere.
func lets(program string) bool {
	return IsSSHServer(program) || slices.Contains([]string{"dropbear", "tinysshd", "mosh-server", "tailscaled", "telnetd", "in.telnetd"}, program)
}

// loginOf goes by a process's ancestors, which needs no logind; then by its session,
// which tmux and nohup keep; and for a user's service, by that user's sessions.
func loginOf(ctx context.Context, pid int) Login {
	caller := readTask(pid)
	var child task
	for t, depth := caller, 0; t.pid > 1 && depth < 256; child, t, depth = t, readTask(t.parent), depth+1 {
		if t.name == "tailscaled" {
			// The daemon holds every connection itself, and starts a child for each login, which may keep its name.
			if readTask(t.parent).name == t.name {
				continue
			}
			return Login{Remote: true, UID: account.Behind(caller.uid, pid), Since: child.since()}
		} else if lets(t.name) {
			return connectionOf(t, Login{Remote: true, SSH: IsSSHServer(t.name) || t.name == "mosh-server", UID: t.uid})
		}
	}
	local := Login{UID: account.Behind(caller.uid, pid)}
	own := readSession(ctx, sessionOf(pid))
	if own["Remote"] == "yes" {
		leader, _ := strconv.Atoi(own["Leader"])
		if sessionOf(leader) != own["Id"] { // it has ended, and its number may be another's
			return own.login()
		}
		return connectionOf(readTask(leader), own.login())
	}
	if own["Seat"] != "" || !strings.Contains(cgroupOf(pid), "/user.slice/") {
		return local
	}
	found := local
	for _, id := range strings.Fields(loginctl(ctx, "show-user", fmt.Sprint(local.UID))["Sessions"]) {
		if s := readSession(ctx, id); s["Seat"] != "" && s["Active"] == "yes" {
			return local
		} else if s["Remote"] == "yes" && s["State"] != "closing" {
			found = s.login()
		}
	}
	return found
}

// connectionOf adds what is known of the connection that a server's process holds. It is as old as
// the first process that held it: a second shell over a shared connection is no new connection.
func connectionOf(t task, l Login) Login {
	table, _ := observe.Network(fmt.Sprint(t.pid))
	if way, found := wayIn(table, held(t.pid), held(t.parent)); found {
		l.Peer, l.Local = way.Peer, way.Local
		for t.parent > 1 && slices.Contains(held(t.parent), way.Inode) {
			t = readTask(t.parent)
		}
	}
	l.Since = t.since()
	return l
}

// A task is a process. That of one which has ended is zero.
type task struct {
	pid, parent int
	uid         uint32
	name        string
	started     time.Duration // after boot
}

// since returns when the process started, or zero.
func (t task) since() time.Time {
	var uptime unix.Timespec
	if t.pid == 0 || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Time{}
	}
	return time.Now().Add(t.started - time.Duration(uptime.Nano())).UTC()
}

func readTask(pid int) task {
	dir := fmt.Sprintf("/proc/%d/", pid)
	stat, _ := os.ReadFile(dir + "stat")
	t := parseStat(string(stat))
	// A process chooses its own short name, but only root may see the program of another's.
	if program, err := os.Readlink(dir + "exe"); err == nil && (lets(t.name) || strings.HasPrefix(t.name, "mosh-server")) {
		t.name = filepath.Base(strings.TrimSuffix(program, " (deleted)"))
		t.name = strings.TrimSuffix(strings.TrimPrefix(t.name, "."), "-wrapped") // as NixOS wraps some
	}
	status, _ := os.ReadFile(dir + "status")
	if _, rest, found := strings.Cut(string(status), "\nUid:"); found {
		fmt.Sscan(rest, &t.uid)
	}
	return t
}

// parseStat reads proc_pid_stat(5), whose times are in hundredths of a second.
func parseStat(stat string) (t task) {
	first, last := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[last+1:])
	if first < 0 || last < first || len(fields) < 20 {
		return t
	}
	ticks, _ := strconv.ParseInt(fields[19], 10, 64)
	t.pid, _ = strconv.Atoi(strings.TrimSpace(stat[:first]))
	t.parent, _ = strconv.Atoi(fields[1])
	t.name, t.started = stat[first+1:last], time.Duration(ticks)*10*time.Millisecond
	return t
}

func cgroupOf(pid int) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return string(data)
}

// sessionOf names a process's session: by its scope or, where it has moved
// to another, by the kernel's audit number, from which logind takes the name.
func sessionOf(pid int) string {
	if _, rest, found := strings.Cut(cgroupOf(pid), "/session-"); found {
		id, _, _ := strings.Cut(rest, ".scope")
		return id
	}
	id, _ := os.ReadFile(fmt.Sprintf("/proc/%d/sessionid", pid))
	if string(id) == "4294967295" { // none
		return ""
	}
	return string(id)
}

// A session is logind's properties of one. It is empty where there is no logind.
type session map[string]string

func readSession(ctx context.Context, id string) session {
	if id == "" {
		return nil
	}
	return loginctl(ctx, "show-session", id)
}

func (s session) login() Login {
	uid, _ := strconv.ParseUint(s["User"], 10, 32)
	return Login{Remote: true, SSH: s["Service"] == "sshd", UID: uint32(uid)}
}

func loginctl(ctx context.Context, verb, subject string) map[string]string {
	out, _ := process.Command{Program: "loginctl", Args: []string{verb, "--", subject}, Timeout: 10 * time.Second}.Output(ctx)
	return assignments(string(out))
}

// assignments reads lines of NAME=VALUE, of which the last counts.
func assignments(text string) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found {
			all[name] = strings.Trim(value, `"' `)
		}
	}
	return all
}
