package action

import "reeve/internal/core/capability"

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
