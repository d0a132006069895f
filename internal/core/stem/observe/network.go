package observe

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// A Socket is a line of one of the tables that proc_net(5) describes.
type Socket struct {
	Protocol    string // "tcp" or "udp"
	Local, Peer netip.AddrPort
	UID         uint32 // that opened it
	Inode       uint64

	state string
}

// Waits reports whether the socket listens. To the kernel, a UDP socket that is not connected is TCP_CLOSE.
func (s Socket) Waits() bool { return s.state == "0A" || s.Protocol == "udp" && s.state == "07" }

// Connected reports whether the socket is an established TCP connection.
func (s Socket) Connected() bool { return s.Protocol == "tcp" && s.state == "01" }

// Network returns the sockets of the network that a process is in. The process is a number, or "self".
func Network(process string) (all []Socket, err error) {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, err := os.ReadFile("/proc/" + process + "/net/" + table)
		if err != nil && (table == "tcp" || !errors.Is(err, fs.ErrNotExist)) { // a kernel may lack IPv6
			return nil, fmt.Errorf("cannot list the sockets: %w", err)
		}
		all = append(all, ParseSockets(table[:3], string(data))...)
	}
	return all, nil
}

// ParseSockets reads one table.
func ParseSockets(protocol, table string) (found []Socket) {
	for line := range strings.Lines(table) {
		f := strings.Fields(line)
		if len(f) < 10 {
			continue
		}
		uid, err := strconv.ParseUint(f[7], 10, 32)
		inode, _ := strconv.ParseUint(f[9], 10, 64)
		if local := endpoint(f[1]); err == nil && local.IsValid() {
			found = append(found, Socket{protocol, local, endpoint(f[2]), uint32(uid), inode, f[3]})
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
