package access

import (
	"fmt"
	"os"
	"slices"

	"reeve/internal/core/ident"
	"reeve/internal/core/stem/observe"
)

// held returns the inodes of a process's sockets.
func held(pid int) (inodes []uint64) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		var inode uint64
		if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

// wayIn picks the connection by which a login came from those that its server's process holds, which include what it
// forwards. It is the one that the parent holds too. Where the server forks only once, it is the one that came to
// another process's listener. Of equals, one from the machine itself is taken, as that proves the least.
func wayIn(table []observe.Socket, own, parents []uint64) (way observe.Socket, found bool) {
	best := -1
	for _, s := range table {
		if !s.Connected() || !slices.Contains(own, s.Inode) {
			continue
		}
		rank := 0
		if slices.Contains(parents, s.Inode) {
			rank = 2
		} else if slices.ContainsFunc(table, func(l observe.Socket) bool {
			return l.Waits() && l.Protocol == "tcp" && l.Local.Port() == s.Local.Port() && !slices.Contains(own, l.Inode) &&
				(l.Local.Addr().IsUnspecified() || l.Local.Addr() == s.Local.Addr())
		}) {
			rank = 1
		}
		if rank > best || rank == best && (Login{Peer: s.Peer, Local: s.Local}).Looped() {
			way, best = s, rank
		}
	}
	return way, best >= 0
}

// A Listener is a port on which a program waits for other machines.
type Listener struct {
	Port    ident.Port `json:"port"`
	Program string     `json:"program,omitempty"`
	Root    bool       `json:"root,omitzero"` // root opened it and runs the program. Any account can give a program any name.
}

// Is reports whether the listener is root's, and one of the programs.
func (l Listener) Is(programs ...string) bool { return l.Root && slices.Contains(programs, l.Program) }

func listeners() (all []Listener, err error) {
	table, err := observe.Network("self")
	var found []Listener
	var waiting observe.Sockets
	for _, s := range table {
		if port, err := ident.NewPort(int(s.Local.Port()), s.Protocol); err == nil && s.Waits() && !s.Local.Addr().IsLoopback() {
			found, waiting.Inodes = append(found, Listener{Port: port, Root: s.UID == 0}), append(waiting.Inodes, s.Inode)
		}
	}
	for i, pid := range waiting.Holders().PIDs {
		t := readTask(pid)
		if l := (Listener{found[i].Port, t.name, found[i].Root && t.uid == 0}); !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	slices.SortStableFunc(all, func(a, b Listener) int { return a.Port.Number() - b.Port.Number() })
	return all, err
}
