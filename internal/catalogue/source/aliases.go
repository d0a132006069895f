package source

import (
	"regexp"
	"strings"
)

// parseAliases reads the one-line entries of nixpkgs' aliases.nix. Evaluating
// the file would not do: Nix can catch a throw, but cannot return its message.
func parseAliases(file string) (aliases []Alias) {
	const attribute = `([\w+-]+(?:\.[\w+-]+)*)`
	entry := regexp.MustCompile(`(?m)^  ` + attribute + ` = (?:throw "((?:[^"\\\n]|\\.)*)"|(?:warnAlias "(?:[^"\\\n]|\\.)*" )?` + attribute + `);`)
	advice := regexp.MustCompile(`(?i)(?:renamed to|replaced (?:by|with)|in favou?r of|use|using) ['` + "`" + `](?:pkgs\.)?` + attribute)
	_, file, _ = strings.Cut(file, "\nmapAliases {")
	for _, m := range entry.FindAllStringSubmatch(file, -1) {
		alias := Alias{Name: m[1], Target: m[3]}
		if message := strings.ReplaceAll(m[2], `\"`, `"`); message != "" {
			alias.Removed, alias.Note = true, "nixpkgs says: "+strings.TrimSuffix(message, ".")+"."
			if target := advice.FindStringSubmatch(message); target != nil {
				alias.Target = target[1]
			}
		}
		aliases = append(aliases, alias)
	}
	return aliases
}
