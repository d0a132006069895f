package nixos

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/core/capability"
)

//go:embed use.nix
var describeUse string

// A Use is what a package needs, beyond a place on the system's path.
type Use struct {
	Font     bool   `json:"font,omitzero"`
	Language string `json:"language,omitempty"` // of which it is a library
	Option   string `json:"option,omitempty"`   // that turns its module on, if that is off; or the module's own name
}

// idleness says why installing a package will not do what its name promises, or returns "".
func (m Managed) idleness() string {
	option, library := Sentence(m.Option), m.Attribute[strings.LastIndexByte(m.Attribute, '.')+1:]
	if language, ok := map[string][2]string{"python": {"Python", "python3"}, "perl": {"Perl", "perl"}, "lua": {"Lua", "lua"}}[m.Language]; ok {
		return fmt.Sprintf("%s will not import %s: on NixOS an interpreter sees only the libraries that it was built with. "+
			"Put (pkgs.%s.withPackages (p: [ p.%s ])) in your configuration's packages, or in a `nix-shell -p`.",
			language[0], m.Attribute, language[1], library)
	}
	const alone = "This installs only the files of %s. Its service or its privileges come with its NixOS module: "
	for _, row := range capability.All() {
		if slices.Index(row.NixOS.Options, option) == 0 {
			return fmt.Sprintf(alone+"`reeve set up %s` turns on %s.", m.Attribute, row.Name, option)
		}
	}
	switch {
	case option == "":
		return ""
	case strings.HasSuffix(option, ".enable"):
		return fmt.Sprintf(alone+"put `%s = true;` in your configuration, and run `reeve rebuild`.", m.Attribute, option)
	}
	return fmt.Sprintf(alone+"see `reeve show option %s`.", m.Attribute, option)
}

// idle returns a sentence for each package that was asked for and is of no use alone.
func (s State) idle(managed []Managed) (sentences []string) {
	for _, m := range managed {
		for name := range s.Packages { // and not a capability's own
			if name.String() == m.Attribute && m.idleness() != "" {
				sentences = append(sentences, m.idleness())
			}
		}
	}
	return sentences
}

// fontLines are the module's assignment for the fonts. Fontconfig does not look on the system's path.
func (s State) fontLines() string {
	if len(s.Fonts) == 0 {
		return ""
	}
	lines := "\n  fonts.packages = [\n"
	for _, name := range s.Fonts {
		lines += "    pkgs." + quoteAll(strings.Split(name.String(), "."), ".") + "\n"
	}
	return lines + "  ];\n"
}
