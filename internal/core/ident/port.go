package ident

import (
	"fmt"
	"strconv"
	"strings"
)

// A Port is one TCP or UDP port, spelt "443/tcp". The zero value is none.
type Port struct {
	number   uint16
	protocol string
}

// NewPort checks a port.
func NewPort(number int, protocol string) (Port, error) {
	if number < 1 || number > 65535 {
		return Port{}, fmt.Errorf("there is no port %d: they go from 1 to 65535", number)
	} else if protocol != "tcp" && protocol != "udp" {
		return Port{}, fmt.Errorf("%.20q is neither tcp nor udp", protocol)
	}
	return Port{uint16(number), protocol}, nil
}

// ParsePort reads what String returns.
func ParsePort(s string) (Port, error) {
	digits, protocol, found := strings.Cut(s, "/")
	number, err := strconv.Atoi(digits)
	if err != nil || !found || strconv.Itoa(number) != digits {
		return Port{}, fmt.Errorf("%.40q is not a port such as 443/tcp", s)
	}
	return NewPort(number, protocol)
}

// Number is from 1 to 65535.
func (p Port) Number() int { return int(p.number) }

// Protocol is "tcp" or "udp".
func (p Port) Protocol() string { return p.protocol }

func (p Port) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

// MarshalText implements encoding.TextMarshaler.
func (p Port) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is ParsePort.
func (p *Port) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePort(string(text))
	return err
}

// The settings that say who can reach the machine. Each is On or Off.
const (
	Firewall      SystemSetting = "firewall"
	PasswordLogin SystemSetting = "ssh-password-login"
	RootLogin     SystemSetting = "ssh-root-login"
)
