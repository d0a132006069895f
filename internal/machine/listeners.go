package machine

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"reeve/internal/core/stem/observe"
)

// A Listener is a socket that waits for others.
type Listener struct {
	Protocol string     `json:"protocol"` // "tcp" or "udp"
	Address  netip.Addr `json:"address"`
	Port     int        `json:"port"`
	Account  string     `json:"account"` // that opened it
	// The rest is empty where this account may not look into the process.
	PID     int    `json:"pid,omitzero"`
	Program string `json:"program,omitempty"`
	Unit    string `json:"unit,omitempty"`

	inode uint64
}

// Listeners returns the TCP and UDP sockets that listen, by port, with the programs that this account can see.
func Listeners() ([]Listener, error) {
	all, err := new(Sight).Listeners(context.Background(), func(Listener) bool { return true })
	if IsClosed(err) {
		err = nil
	}
	return all, err
}

func sockets() (all []Listener, err error) {
	names := accounts{}
	table, err := observe.Network("self")
	for _, s := range table {
		if s.Waits() {
			all = append(all, Listener{
				Protocol: s.Protocol, Address: s.Local.Addr(), Port: int(s.Local.Port()), Account: names.name(int64(s.UID)), inode: s.Inode,
			})
		}
	}
	return all, err
}

// withPrograms adds the process of each socket, and sorts them.
func withPrograms(all []Listener, pids []int) []Listener {
	names := accounts{}
	for i := range all {
		if i < len(pids) && pids[i] != 0 {
			p := readProcess(pids[i], names)
			all[i].PID, all[i].Program, all[i].Unit = p.PID, cmp.Or(p.Name, "a hidden program"), p.Unit
		}
		all[i].inode = 0
	}
	slices.SortFunc(all, func(a, b Listener) int {
		return cmp.Or(a.Port-b.Port, strings.Compare(a.Protocol, b.Protocol), a.Address.Compare(b.Address), a.PID-b.PID)
	})
	return slices.Compact(all)
}
