// Package policy holds the owner's rules and the one function that applies
// them. It does no I/O: package policyfile reads the file.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Policy is the content of the policy file.
type Policy struct {
	Autonomy        int      `toml:"autonomy" json:"autonomy"`
	KeepTraces      bool     `toml:"keep_traces" json:"keep_traces"`
	ProtectedPaths  []string `toml:"protected_paths" json:"protected_paths"` // added to the built-in list
	FilesystemRead  []string `toml:"filesystem_read" json:"filesystem_read"`
	FilesystemWrite []string `toml:"filesystem_write" json:"filesystem_write"`
	OptionRoots     []Root   `toml:"option_roots" json:"option_roots"`
	CloudClasses    []Class  `toml:"cloud_classes" json:"cloud_classes"` // those that go unasked
	TPM             string   `toml:"tpm" json:"tpm"`                     // a device, or a simulator's socket

	Budgets  Budgets       `toml:"budgets" json:"budgets"`
	Commands []CommandRule `toml:"commands" json:"commands"`
	MCP      MCP           `toml:"mcp" json:"mcp"`
	NixOS    NixOS         `toml:"nixos" json:"nixos"`
}

// Budgets bound what may be spent.
type Budgets struct {
	EgressMiBPerDay int64 `toml:"egress_mib_per_day" json:"egress_mib_per_day"`
}

// A CommandRule lets one destructive operation go unasked on one exact target.
type CommandRule struct {
	Operation string `toml:"operation" json:"operation"`
	Target    string `toml:"target" json:"target"`
}

// MCP holds the entries of other agents, and of the servers that reeve's agent may use.
type MCP struct {
	Clients map[string]MCPClient `toml:"clients" json:"clients"`
	Servers map[string]MCPServer `toml:"servers" json:"servers"`
}

// An MCPClient is what another agent may propose. Without an entry, that is packages.
type MCPClient struct {
	OptionRoots []Root `toml:"option_roots" json:"option_roots"`
}

// An MCPServer is a program that offers tools.
type MCPServer struct {
	Command []string `toml:"command" json:"command"`
	Tools   []string `toml:"tools" json:"tools"` // the only ones that may be called
	Read    []string `toml:"read" json:"read"`   // paths that its sandbox shows
}

// NixOS says where the system's configuration is, where that is not the usual place.
type NixOS struct {
	Configuration string `toml:"configuration" json:"configuration"` // a folder
	Name          string `toml:"name" json:"name"`                   // under a flake's nixosConfigurations
	Impure        bool   `toml:"impure" json:"impure"`               // the flake is evaluated with --impure
}

// A Root is a part of the genome that the agent can be granted.
type Root string

// Roots lists them all. Owner, policy, sources, gate and airgap have none.
func Roots() []Root { return []Root{"packages", "services", "hardware", "desktop", "dev", "user"} }

// Valid reports whether r is one of Roots.
func (r Root) Valid() bool { return slices.Contains(Roots(), r) }

// A Class says how private the data in an exchange is.
type Class string

// The classes, from the least private to the most.
const (
	Public   Class = "public"
	Request  Class = "request"
	Machine  Class = "machine"
	Personal Class = "personal"
)

func (c Class) rank() int { return slices.Index([]Class{Public, Request, Machine, Personal}, c) }

// Valid reports whether c is one of the classes.
func (c Class) Valid() bool { return c.rank() >= 0 }

// With returns the class of an exchange that holds both c and d.
func (c Class) With(d Class) Class {
	if d.rank() > c.rank() {
		return d
	}
	return c
}

// Default is the policy of a machine with no policy file.
func Default() Policy {
	return Policy{
		Autonomy:        1,
		FilesystemRead:  []string{"~"},
		FilesystemWrite: []string{"~/projects"},
		OptionRoots:     Roots(),
		CloudClasses:    []Class{Request, Public},
		TPM:             "/dev/tpmrm0",
		Budgets:         Budgets{EgressMiBPerDay: 256},
	}
}

// Validate names the first key whose value is out of bounds.
func (p Policy) Validate() error {
	if p.Autonomy < 0 || p.Autonomy > 4 {
		return fmt.Errorf("autonomy is %d, and must be from 0 to 4", p.Autonomy)
	}
	if p.Budgets.EgressMiBPerDay < 0 || p.Budgets.EgressMiBPerDay > 1<<30 {
		return errors.New("egress_mib_per_day is out of range")
	}
	roots := slices.Clone(p.OptionRoots)
	paths := slices.Concat(p.ProtectedPaths, p.FilesystemRead, p.FilesystemWrite)
	for name, client := range p.MCP.Clients {
		if !validName(name) {
			return fmt.Errorf("mcp.clients: %q is not a name of lower-case letters, digits, - and _", name)
		}
		roots = append(roots, client.OptionRoots...)
	}
	for name, server := range p.MCP.Servers {
		if !validName(name) {
			return fmt.Errorf("mcp.servers: %q is not a name of lower-case letters, digits, - and _", name)
		}
		if len(server.Command) == 0 || !strings.HasPrefix(server.Command[0], "/") {
			return fmt.Errorf("mcp.servers.%s: command must start with an absolute path", name)
		}
		paths = append(paths, server.Read...)
	}
	for _, root := range roots {
		if !root.Valid() {
			return fmt.Errorf("option_roots: %q is not one of %v", root, Roots())
		}
	}
	for _, path := range paths {
		if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "/") {
			return fmt.Errorf("the path %q must start with / or ~/", path)
		}
	}
	for _, class := range p.CloudClasses {
		if !class.Valid() {
			return fmt.Errorf("cloud_classes: %q is not one of public, request, machine, personal", class)
		}
	}
	for _, rule := range p.Commands {
		if rule.Operation == "" || rule.Target == "" || strings.ContainsAny(rule.Target, "*?") {
			return errors.New("commands: a rule names one operation and one exact target")
		}
	}
	return nil
}
