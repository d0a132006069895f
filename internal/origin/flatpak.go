package origin

import (
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/machine"
)

// IsFlatpaks reports whether a name is that of one of Flatpak's sources.
func (*Finder) IsFlatpaks(name action.SourceName) bool {
	return name == action.Flathub || slices.ContainsFunc(machine.Remotes(), func(s machine.Source) bool { return s.Suite == string(name) })
}
