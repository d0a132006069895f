package action

import (
	"errors"

	"reeve/internal/core/ident"
)

// Port opens a port in the firewall, or closes it.
type Port struct {
	Port     int      `json:"port"`
	Protocol Protocol `json:"protocol,omitempty"` // TCP when empty
	Off      bool     `json:"off,omitzero"`
}

// A Protocol is TCP, UDP or both.
type Protocol string

// Values lists the protocols.
func (Protocol) Values() []string { return []string{"tcp", "udp", "any"} }

func (Port) Kind() Kind          { return "port" }
func (Port) ownersAlone() string { return "it changes the firewall" }

func (a Port) check() error {
	_, err := ident.NewPort(a.Port, "tcp")
	if a.Protocol != "" {
		err = errors.Join(err, ident.CheckEnum("protocol", a.Protocol))
	}
	return err
}

// Ports returns the one or two ports of a valid action.
func (a Port) Ports() (ports []ident.Port) {
	for _, protocol := range map[Protocol][]string{"": {"tcp"}, "tcp": {"tcp"}, "udp": {"udp"}, "any": {"tcp", "udp"}}[a.Protocol] {
		port, _ := ident.NewPort(a.Port, protocol)
		ports = append(ports, port)
	}
	return ports
}

// An SSH server is the one capability that belongs to no option root.
func (a Setup) ownersAlone() string {
	if row := a.Capability.Row(); row.Name != "" && row.Root == "" {
		return "it changes who can log in"
	}
	return ""
}
