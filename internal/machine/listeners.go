package machine

import (
	"cmp"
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

	inode string
}

// Listeners returns the TCP and UDP sockets that listen, by port.
func Listeners() (all []Listener, err error) {
	names := accounts{}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, err := os.ReadFile("/proc/net/" + table)
		if err != nil && (table == "tcp" || !errors.Is(err, fs.ErrNotExist)) { // a kernel may lack IPv6
			return nil, fmt.Errorf("cannot list the sockets: %w", err)
		}
		all = append(all, parseSockets(table[:3], string(data), names)...)
	}
	holders := socketHolders()
	for i := range all {
		if pid := holders[all[i].inode]; pid != 0 {
			p := readProcess(pid, names)
			all[i].PID, all[i].Program, all[i].Unit = pid, p.Name, p.Unit
		}
		all[i].inode = ""
	}
	slices.SortFunc(all, func(a, b Listener) int {
		return cmp.Or(a.Port-b.Port, strings.Compare(a.Protocol, b.Protocol), a.Address.Compare(b.Address), a.PID-b.PID)
	})
	return slices.Compact(all), nil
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
			found = append(found, Listener{Protocol: protocol, Address: address.Unmap(), Port: int(port), Account: names.name(number(f[7])), inode: f[9]})
		}
	}
	return found
}

// socketHolders returns the first process that holds each socket, but a daemon before the systemd that handed it over.
func socketHolders() map[string]int {
	holders := map[string]int{}
	for _, pid := range pids() {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			target, _ := os.Readlink(dir + entry.Name())
			inode, socket := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
			if socket && holders[inode] <= 1 {
				holders[inode] = pid
			}
		}
	}
	return holders
}
