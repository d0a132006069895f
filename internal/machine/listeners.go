package machine

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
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
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, err := os.ReadFile("/proc/net/" + table)
		if err != nil && (table == "tcp" || !errors.Is(err, fs.ErrNotExist)) { // a kernel may lack IPv6
			return nil, fmt.Errorf("cannot list the sockets: %w", err)
		}
		all = append(all, parseSockets(table[:3], string(data), names)...)
	}
	return all, nil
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

// parseSockets reads one of the tables that proc_net(5) describes.
func parseSockets(protocol, table string, names accounts) (found []Listener) {
	waiting := map[string]string{"tcp": "0A", "udp": "07"}[protocol] // TCP_LISTEN, and TCP_CLOSE for one that is not connected
	for line := range strings.Lines(table) {
		f := strings.Fields(line)
		if len(f) < 10 || f[3] != waiting {
			continue
		}
		digits, hexPort, _ := strings.Cut(f[1], ":")
		raw, _ := hex.DecodeString(digits)
		for i := 0; i+4 <= len(raw); i += 4 { // each word is printed as a number
			binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
		}
		port, _ := strconv.ParseUint(hexPort, 16, 16)
		if address, ok := netip.AddrFromSlice(raw); ok {
			found = append(found, Listener{Protocol: protocol, Address: address.Unmap(), Port: int(port), Account: names.name(number(f[7])), inode: uint64(number(f[9]))})
		}
	}
	return found
}
