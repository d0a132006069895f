package catalogue

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/action"
)

// Consult asks apt itself about names before anyone is told that there is no such
// package: those that were not found and, where the catalogue may lack packages,
// those for which another was guessed. It reports whether apt knew any. From
// then on Resolve and Search know them too.
func (c *Catalogue) Consult(ctx context.Context, missing, guessed []string) bool {
	if c.consult == nil {
		return false
	}
	if c.MayLackPackages() {
		missing = slices.Concat(missing, guessed)
	}
	names := slices.DeleteFunc(slices.Clone(missing), func(name string) bool {
		_, err := action.ParsePackage(name)
		_, known := c.Lookup(name)
		return err != nil || known
	})
	if len(names) == 0 {
		return false
	}
	matches := map[string]Match{}
	for name, known := range c.consult(ctx, names[:min(len(names), action.MaxPackages)]) {
		if !slices.Contains(names, name) {
			continue
		}
		if known.version != "" {
			matches[name] = Match{Entry: Entry{Name: name, Version: known.version}, Found: true, Exact: true, How: ByName}
			continue
		}
		var providers []Entry
		for _, provider := range known.providers[:min(len(known.providers), maxOthers+1)] {
			entry, _ := c.Lookup(provider)
			entry.Name = provider
			providers = append(providers, entry)
		}
		if len(providers) > 0 {
			matches[name] = Match{Entry: providers[0], Found: true, Exact: len(providers) == 1, How: ByAlias, Others: providers[1:]}
		}
	}
	for name, match := range matches {
		c.consulted.Store(name, match)
	}
	return len(matches) > 0
}

// MayLackPackages reports whether apt may know a package that the catalogue does not.
func (c *Catalogue) MayLackPackages() bool {
	return ask(c, func(x index) bool { return x.Get(keyUnseen) != nil }) ||
		slices.ContainsFunc(c.Gaps(), func(g Gap) bool { return g.Lack == LacksPackages })
}

// told returns what Consult has learnt of a name.
func (c *Catalogue) told(name string) (Match, bool) {
	value, _ := c.consulted.Load(strings.ToLower(name))
	match, ok := value.(Match)
	return match, ok
}

// A knownName is what apt has for a name: a version, or the packages that provide it.
type knownName struct {
	version   string
	providers []string
}

// askApt returns nothing where apt fails: the catalogue's own answer then stands.
func askApt(ctx context.Context, names []string) map[string]knownName {
	// Without Pattern-Only, a name that apt lacks is taken for a regular expression.
	args := append([]string{"-o", "APT::Cmd::Pattern-Only=true", "showpkg", "--"}, names...)
	out, _ := process.Command{Program: "apt-cache", Args: args}.Output(ctx)
	return parseShowpkg(string(out))
}

func parseShowpkg(text string) map[string]knownName {
	names := map[string]knownName{}
	var name, heading string
	for line := range strings.Lines(text) {
		words, known := strings.Fields(line), names[name]
		switch {
		case len(words) == 0 || line[0] == ' ':
			continue
		case words[0] == "Package:" && len(words) == 2:
			name, heading = words[1], ""
			continue
		case strings.HasSuffix(words[len(words)-1], ":"):
			heading = strings.TrimSpace(line)
		case heading == "Versions:" && known.version == "":
			known.version = plain.Clip(words[0], 100)
		case heading == "Reverse Provides:" && !slices.Contains(known.providers, words[0]):
			if _, err := action.ParsePackage(words[0]); err == nil {
				known.providers = append(known.providers, words[0])
			}
		}
		names[name] = known
	}
	return names
}
