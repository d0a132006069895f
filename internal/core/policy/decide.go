package policy

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
)

// A Principal is who composed a request: Owner, Agent, or an MCP client.
// The kernel cannot tell them apart, so a claim to be one only lowers rights.
type Principal string

// The principals that every machine has.
const (
	Owner Principal = "owner" // a person's own words, read by the parser
	Agent Principal = "agent" // anything that a model composed
)

// Client is the principal of another agent that calls `reeve mcp`.
func Client(name string) Principal { return Principal("mcp:" + name) }

// Server is the principal of an MCP server that the owner configured.
func Server(name string) Principal { return Principal("server:" + name) }

// Valid reports whether p has one of the known forms.
func (p Principal) Valid() bool {
	kind, name, _ := strings.Cut(string(p), ":")
	return p == Owner || p == Agent || (kind == "mcp" || kind == "server") && validName(name)
}

func validName(name string) bool {
	return name != "" && len(name) <= 32 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// A Reach is how far an effect goes. Its value is the autonomy level at which
// the agent may have that effect without asking.
type Reach int

// The reaches.
const (
	Read      Reach = 0 // nothing changes, and nothing leaves
	Outward   Reach = 1 // a web fetch or an MCP call, which can carry data out
	Own       Reach = 2 // a reversible change in the person's own space
	System    Reach = 3 // a change to option roots, behind the health gate
	Permanent Reach = 4 // a change that no snapshot or undo covers
)

// An Effect is what a request would really do, whatever its verb.
type Effect struct {
	Reach Reach
	// Roots are the option roots that it changes.
	Roots []Root
	// OwnerOnly, if set, says why no other principal may have this effect:
	// "it moves a source".
	OwnerOnly string
	// Asks says why it needs a confirmation at every level: "it adds you to docker".
	Asks []string
}

// A Verdict is the answer to a request.
type Verdict string

// The verdicts.
const (
	Allow   Verdict = "allow"
	Confirm Verdict = "confirm"
	Refuse  Verdict = "refuse"
)

// A Decision is a verdict and its reason, which finishes "because …".
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
}

// Decide is the whole of the autonomy rules. It is pure.
func (p Policy) Decide(who Principal, tainted bool, effect Effect) Decision {
	switch {
	case !who.Valid():
		return Decision{Refuse, "the principal is not known"}
	case who == Owner && tainted:
		return Decision{Refuse, "content cannot speak as the owner"}
	case effect.Reach == Read && effect.OwnerOnly == "" && len(effect.Roots)+len(effect.Asks) == 0:
		return Decision{Verdict: Allow}
	case who == Owner:
		return Decision{Verdict: Confirm}
	case effect.OwnerOnly != "":
		return Decision{Refuse, effect.OwnerOnly + ", which only the owner may ask for"}
	}
	level, granted := p.Autonomy, p.OptionRoots
	if who != Agent {
		level, granted, tainted = min(level, 1), p.rootsOf(who), true
	}
	if level == 0 {
		return Decision{Refuse, "autonomy is 0, at which every side effect is refused"}
	}
	for _, root := range effect.Roots {
		if !root.Valid() || !slices.Contains(granted, root) {
			return Decision{Refuse, fmt.Sprintf("the option root %q is not granted to %s", root, who)}
		}
	}
	switch {
	case tainted:
		return Decision{Confirm, "untrusted content has been read"}
	case len(effect.Asks) > 0:
		return Decision{Confirm, plain.List(effect.Asks)}
	case level < int(effect.Reach) || len(effect.Roots) > 0 && level < int(Own):
		return Decision{Confirm, fmt.Sprintf("autonomy is %d", level)}
	}
	return Decision{Verdict: Allow}
}

// rootsOf returns the roots that an MCP client may propose changes to. They
// are never more than the agent's. A server has none.
func (p Policy) rootsOf(who Principal) []Root {
	name, isClient := strings.CutPrefix(string(who), "mcp:")
	if !isClient {
		return nil
	}
	granted := []Root{"packages"}
	if entry, ok := p.MCP.Clients[name]; ok {
		granted = entry.OptionRoots
	}
	return slices.DeleteFunc(slices.Clone(granted), func(r Root) bool { return !slices.Contains(p.OptionRoots, r) })
}
