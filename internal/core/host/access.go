package host

import "reeve/internal/core/ident"

// A PortChange is a port that the firewall's rules come to open, or to close.
type PortChange struct {
	Port ident.Port `json:"port"`
	Open bool       `json:"open"`
	Why  string     `json:"why,omitempty"` // where the request did not name it: "for SSH"
}

// OpenOrClosed is the state of a port, as a word.
func OpenOrClosed(open bool) string { return map[bool]string{true: "open", false: "closed"}[open] }

// A Route is the way by which a remote login reached the machine. It is empty for any other.
type Route string

// The routes.
const (
	Network  Route = "network"
	Loopback Route = "loopback" // from the machine itself, as through a tunnel; the firewall has no say in it
)
