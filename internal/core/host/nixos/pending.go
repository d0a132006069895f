package nixos

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/sets"
	stem "reeve/internal/core/stem/nixos"
)

// maxPending bounds the list: after the owner has updated a channel, everything differs.
const maxPending = 24

// pending says how the configuration differs from the running system even
// without this change. NixOS builds all of it, so those edits go live too.
func (c comparison) pending(ctx context.Context, present map[string][]string) ([]string, error) {
	switch c.base.System {
	case c.system:
		return nil, nil
	case "":
		return []string{"any edits of yours: the configuration does not evaluate without this change, so they cannot be listed"}, nil
	}
	linked, err := stem.Related(ctx, "--references", stem.Behind(c.system.File("sw")))
	if err != nil {
		return nil, err
	}
	var edits []string
	declared, onPath := installed(c.base), versionsOf(linked)
	for _, name := range sets.Keys(declared) {
		p := declared[name][0]
		switch {
		case slices.Contains(present[name], p.Version):
		case len(onPath[name]) > 0:
			edits = append(edits, fmt.Sprintf("change %s from %s to %s", name, onPath[name][0], p.Version))
		case p.Version != "": // one without is made by a module, and may leave no trace in the system
			edits = append(edits, fmt.Sprintf("add %s %s", name, p.Version))
		}
	}
	for _, path := range linked {
		if name, version := path.Release(); declared[name] == nil && version != "" && durable.Exists(path.File("bin")) {
			edits = append(edits, fmt.Sprintf("remove %s %s", name, version))
		}
	}
	packages, units := len(edits), unitsIn(c.system)
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(units), sets.Keys(c.base.Units))) {
		if verb := difference(string(units[name]), string(c.base.Units[name])); verb != "" {
			edits = append(edits, verb+" the unit "+stem.Sentence(name))
		}
	}
	for _, name := range sets.Keys(c.base.Etc) {
		source := c.base.Etc[name]
		now, _ := os.Readlink(c.system.File("etc/" + name))
		if verb := difference(now, source); verb != "" && name != "systemd/system" && !strings.Contains(source, "*") {
			edits = append(edits, verb+" /etc/"+stem.Sentence(name))
		}
	}
	// Packages come last, so that a long list of them hides no unit and nothing in /etc.
	if edits = slices.Concat(edits[packages:], edits[:packages]); len(edits) > maxPending {
		edits = append(edits[:maxPending], fmt.Sprintf("and %d more", len(edits)-maxPending))
	}
	if len(edits) == 0 {
		return []string{"change settings outside packages, units and /etc, such as accounts or boot"}, nil
	}
	return append(edits, "perhaps settings that cannot be listed, such as accounts or boot"), nil
}

func difference(now, next string) string {
	switch {
	case now == next:
		return ""
	case now == "":
		return "add"
	case next == "":
		return "remove"
	}
	return "change"
}
