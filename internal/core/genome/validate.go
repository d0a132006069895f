package genome

import (
	"fmt"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
)

// MaxEntries is the limit on a genome's entries, in all.
const MaxEntries = 20000

// Validate checks what the types of the fields do not. A genome that comes
// from a file or a message passes it before any host sees it.
func (g Genome) Validate() error {
	if n := len(g.Packages) + len(g.Holds) + len(g.AppImages) + len(g.Capabilities) + len(g.Units) + len(g.Themes) + len(g.Ports) + len(g.Sources); n > MaxEntries {
		return fmt.Errorf("it has %d entries, and the limit is %d", n, MaxEntries)
	}
	errs := []error{CheckCacheKeys(g.CacheKeys), g.checkFlatpaks()}
	for p, want := range g.Packages {
		errs = append(errs, want.Form.check(p))
		for _, name := range want.Unfree {
			errs = append(errs, checkWord("unfree package", name))
		}
	}
	for _, hold := range g.Holds {
		if hold.Version != "" {
			errs = append(errs, checkWord("version", hold.Version))
		}
	}
	for capability, grant := range g.Capabilities {
		errs = append(errs, action.Validate(action.Setup{Capability: capability}))
		for _, name := range grant.Accounts {
			errs = append(errs, checkAccount(name))
		}
	}
	for name, theme := range g.Themes {
		errs = append(errs, checkAccount(name), action.Validate(action.Theme(theme)))
	}
	for name, setting := range g.Settings {
		errs = append(errs, name.CheckEntry(setting.Value))
	}
	for name, source := range g.PackageSources {
		errs = append(errs, source.validate(name))
	}
	for name, source := range g.Sources {
		errs = append(errs, checkWord("source", name), checkWord("revision", source.Revision))
	}
	for repository, image := range g.AppImages {
		errs = append(errs, image.Validate(repository))
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkWord(what, word string) error {
	if word == "" || len(word) > 512 || strings.ContainsFunc(word, plain.Hidden) || word[0] == '-' {
		return fmt.Errorf("%.60q is not a %s", word, what)
	}
	return nil
}

func checkAccount(name string) error {
	if checkWord("", name) != nil || len(name) > 64 || strings.ContainsAny(name, " :,/\\\"'") {
		return fmt.Errorf("%.60q is not an account's name", name)
	}
	return nil
}
