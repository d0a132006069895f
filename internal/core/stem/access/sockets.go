package access

import (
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

	"reeve/internal/core/ident"
	"reeve/internal/core/stem/observe"
)

// A socket is a line of one of the tables that proc_net(5) describes.
type socket struct {
	protocol    string
	local, peer netip.AddrPort
	state       string
	inode       string
}

// The kernel's states. An unconnected UDP socket is "closed".
const (
	established = "01"
	unconnected = "07"
	listening   = "0A"
)

// sockets reads the tables of the network that a process is in.
func sockets(process string) (all []socket, err error) {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, err := os.ReadFile("/proc/" + process + "/net/" + table)
		if err != nil && (table == "tcp" || !errors.Is(err, fs.ErrNotExist)) { // a kernel may lack IPv6
			return nil, fmt.Errorf("cannot list the sockets: %w", err)
		}
		all = append(all, parseSockets(table[:3], string(data))...)
	}
	return all, nil
}

func parseSockets(protocol, table string) (found []socket) {
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) >= 10 && endpoint(f[1]).IsValid() {
			found = append(found, socket{protocol, endpoint(f[1]), endpoint(f[2]), f[3], f[9]})
		}
	}
	return found
}

func endpoint(text string) netip.AddrPort {
	digits, hexPort, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(digits)
	for i := 0; i+4 <= len(raw); i += 4 { // each word is printed as a number
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	port, _ := strconv.ParseUint(hexPort, 16, 16)
	address, _ := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

// held returns the inodes of a process's sockets.
func held(pid int) (inodes []string) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		if inode, ok := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:["); ok {
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

// A Listener is a port on which a program waits for other machines.
type Listener struct {
	Port    ident.Port `json:"port"`
	Program string     `json:"program,omitempty"`
}

func listeners() (all []Listener, err error) {
	table, err := sockets("self")
	var ports []ident.Port
	var waiting observe.Sockets
	for _, s := range table {
		port, err := ident.NewPort(int(s.local.Port()), s.protocol)
		inode, _ := strconv.ParseUint(s.inode, 10, 64)
		if waits := s.state == listening || s.protocol == "udp" && s.state == unconnected; err == nil && waits && !s.local.Addr().IsLoopback() {
			ports, waiting.Inodes = append(ports, port), append(waiting.Inodes, inode)
		}
	}
	for i, pid := range waiting.Holders().PIDs {
		if l := (Listener{ports[i], readTask(pid).name}); !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	slices.SortStableFunc(all, func(a, b Listener) int { return a.Port.Number() - b.Port.Number() })
	return all, err
}
