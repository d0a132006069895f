package nixos

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/sets"
	"reeve/internal/core/genome/entry"
	"reeve/internal/core/ident"
)

// A Firewall is what networking.firewall comes to, with all of the modules' definitions.
type Firewall struct {
	On   bool `json:"on"`
	Open map[string][]struct {
		From int `json:"from"`
		To   int `json:"to"`
	} `json:"open"` // by protocol
	// Definers are the files that list each port.
	Definers []struct {
		Port string `json:"port"`
		File string `json:"file"`
	} `json:"definers"`
	SSH []int `json:"ssh"` // the ports of services.openssh, if that is on
}

// Firewall is zero for an evaluation that failed.
func (e Evaluation) Firewall() (f Firewall) {
	json.Unmarshal([]byte(e.Options["networking.firewall"]), &f)
	return f
}

// Opens reports whether the rules let everyone reach a port.
func (f Firewall) Opens(port ident.Port) bool {
	for _, span := range f.Open[port.Protocol()] {
		if span.From <= port.Number() && port.Number() <= span.To {
			return true
		}
	}
	return false
}

// portLines are the module's assignments for the ports. Lists are merged, so a closed port can only be left out.
func portLines(ports map[ident.Port]entry.Opening) (lines string) {
	for _, protocol := range [][2]string{{"tcp", "TCP"}, {"udp", "UDP"}} {
		var numbers []any
		for _, port := range sets.Keys(ports) {
			if port.Protocol() == protocol[0] && !ports[port].Closed {
				numbers = append(numbers, port.Number())
			}
		}
		if len(numbers) > 0 {
			lines += fmt.Sprintf("  networking.firewall.allowed%sPorts = %s;\n", protocol[1], literal(numbers))
		}
	}
	return lines
}
