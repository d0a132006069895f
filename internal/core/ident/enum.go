package ident

import "reeve/internal/core/capability"

// A Verb is something to do to a unit.
type Verb string

// The verbs. Enable and Disable concern the next boot only.
const (
	Start   Verb = "start"
	Stop    Verb = "stop"
	Restart Verb = "restart"
	Reload  Verb = "reload"
	Enable  Verb = "enable"
	Disable Verb = "disable"
)

// Values lists the verbs.
func (Verb) Values() []string {
	return []string{"start", "stop", "restart", "enable", "disable", "reload"}
}

// A Target is a place from which disk space can be had.
type Target string

// The targets.
const (
	Downloads   Target = "downloads" // apt's cache of packages
	Orphans     Target = "orphans"
	Kernels     Target = "kernels"
	Logs        Target = "logs" // the systemd journal
	Generations Target = "generations"
	Store       Target = "store"
	Runtimes    Target = "runtimes" // those of Flatpak's that nothing uses
)

// Values lists the targets.
func (Target) Values() []string {
	return []string{"downloads", "orphans", "kernels", "logs", "generations", "store", "runtimes"}
}

// A Capability names a row of the capability table.
type Capability string

// Values lists the capabilities.
func (Capability) Values() []string {
	var names []string
	for _, row := range capability.All() {
		names = append(names, row.Name)
	}
	return names
}

// Row returns what the capability stands for. It is zero for an unknown name.
func (c Capability) Row() capability.Row {
	row, _ := capability.Lookup(string(c))
	return row
}
