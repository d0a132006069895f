package kind

import (
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// packageSources are the sources that have a name: components, backports, vendors, Flathub, and the machine's own.
type packageSources struct{}

func (packageSources) Actions() []action.Kind         { return []action.Kind{"source"} }
func (packageSources) Sections() []string             { return []string{"package_sources"} }
func (packageSources) Root(action.Action) policy.Root { return "" }

// Edit takes an entry out where the action is its opposite, which leaves the source as the owner had it.
func (packageSources) Edit(asked action.Action, g *genome.Genome, _ Caller) error {
	a := asked.(action.Source)
	was, listed := g.PackageSources[a.Source]
	if listed && was.Off != a.Off {
		delete(g.PackageSources, a.Source)
		return nil
	}
	packages := slices.SortedFunc(slices.Values(slices.Concat(was.Packages, a.Packages)), action.Package.Compare)
	g.PackageSources[a.Source] = genome.PackageSource{Off: a.Off, Packages: slices.Compact(packages)}
	return nil
}

func (packageSources) Word(asked action.Action, _ Plan) Wording {
	a := asked.(action.Source)
	name, state := string(a.Source), map[bool]string{true: "off", false: "on"}[a.Off]
	if !a.Source.Official() {
		name = "the source " + name
	}
	return Wording{Name: "Turn " + state + " " + name, Nothing: "The source " + string(a.Source) + " is already " + state + "."}
}

func (packageSources) Describe(d genome.Difference, in Plan) Description {
	line := Description{Mark: "=", Name: "source " + d.Name, Detail: "recorded; nothing changes on this machine", Always: true}
	if slices.ContainsFunc(in.Facts.Sources, func(s host.SourceChange) bool { return string(s.Name) == d.Name }) {
		return Description{}
	} else if d.Goes() {
		line.Detail = "no longer managed by reeve"
	}
	return line
}

func (packageSources) Judge(d genome.Difference, _ Caller) (policy.Effect, error) {
	e, err := granted(d, map[string]bool{"it trusts the source " + d.Name: !d.Goes() && !entry[genome.PackageSource](d.After).Off})
	e.OwnerOnly = "it changes where packages come from"
	return e, err
}
