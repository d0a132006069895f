package kind

import (
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// flatpaks are Flatpak's applications, their holds, and Flathub. A review has the title of the action that was recast.
type flatpaks struct{}

func (flatpaks) Actions() []action.Kind           { return []action.Kind{"flatpak"} }
func (flatpaks) Sections() []string               { return []string{"flatpaks", "flatpak_holds", "flatpak_sources"} }
func (flatpaks) Word(action.Action, Plan) Wording { return Wording{} }

// Edit leaves all to the driver, since only a remote can say which application a word means.
func (flatpaks) Edit(action.Action, *genome.Genome, Caller) error { return nil }

func (flatpaks) Root(a action.Action) policy.Root {
	if a.(action.Flatpak).Verb == "source" {
		return ""
	}
	return "packages"
}

func (flatpaks) Describe(d genome.Difference, in Plan) Description {
	line := func(detail string) Description { return Description{Mark: "=", Name: d.Name, Detail: detail} }
	switched := slices.ContainsFunc(in.Facts.Sources, func(s host.SourceChange) bool { return string(s.Name) == d.Name })
	switch {
	case d.Section == "flatpak_sources" && switched,
		d.Section == "flatpak_holds" && slices.Contains(in.Facts.Marks, host.HoldMark(d.Name, !d.Goes())):
		return Description{}
	case d.Goes():
		return line("no longer managed by reeve")
	case d.Section == "flatpak_holds":
		return line("held at its version")
	case slices.Contains(in.Facts.Later, d.Name), slices.Contains(in.Facts.LeftOut, d.Name):
		return line("wanted, and left for later")
	}
	return line("already as asked; managed by reeve from now on")
}

func (flatpaks) Judge(d genome.Difference, _ Caller) (policy.Effect, error) {
	e, err := granted(d, map[string]bool{"it releases a hold": d.Section == "flatpak_holds" && d.Goes()})
	if d.Section == "flatpak_sources" {
		e.OwnerOnly = "it changes where applications come from"
	}
	return e, err
}
