package genome

import (
	"errors"
	"fmt"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
)

// A Flatpak is an application, by its ID. Its commit is true of one machine only, and so is not here.
type Flatpak struct {
	Remote string `json:"remote"`
	Branch string `json:"branch,omitempty"`
}

// A FlatpakSource is a remote that reeve has switched. Only Flathub can be one: a genome holds no address or key.
type FlatpakSource struct {
	Off bool `json:"off,omitzero"`
}

const maxFlatpaks = 1000

func (g Genome) checkFlatpaks() (err error) {
	if n := len(g.Flatpaks) + len(g.FlatpakHolds); n > maxFlatpaks {
		return fmt.Errorf("it has %d entries for Flatpak, and the limit is %d", n, maxFlatpaks)
	}
	for id, app := range g.Flatpaks {
		if app.Remote == "" {
			return fmt.Errorf(`%.60s needs its source, as in { remote = "flathub" }`, id)
		}
		if err = errors.Join(ident.CheckFlatpakID(id), ident.CheckFlatpakWord(app.Remote)); err == nil && app.Branch != "" {
			err = ident.CheckFlatpakWord(app.Branch)
		}
		if err != nil {
			return err
		}
	}
	for id := range g.FlatpakHolds {
		if err := ident.CheckFlatpakID(id); err != nil {
			return err
		}
	}
	for name := range g.FlatpakSources {
		if name != "flathub" {
			return fmt.Errorf("reeve knows no Flatpak source named %.60q, only flathub", name)
		}
	}
	return nil
}

// FlatpakID returns the genome's spelling of an application that it wants or holds, in whatever letter case that is given, or "".
func (g Genome) FlatpakID(word string) string {
	for _, id := range append(sets.Keys(g.Flatpaks), sets.Keys(g.FlatpakHolds)...) {
		if strings.EqualFold(id, word) {
			return id
		}
	}
	return ""
}
