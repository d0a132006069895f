package nixos

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/sets"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// maxEdits bounds the list of what comes and changes: after the owner has updated a channel, everything differs.
const maxEdits = 24

// edits are the differences between two systems, each a phrase.
type edits struct {
	removals, others []string
	rights           []string // additions and changes that bear on who can get in, or do what
	access           bool     // SSH or the firewall is among them
}

// admits reports whether a unit, or a file in /etc, says who can get in.
func admits(name string) bool {
	return slices.Contains(strings.Fields("sshd.service sshd.socket sshd@.service firewall.service nftables.service firewalld.service ssh/sshd_config"), name) ||
		strings.HasPrefix(name, "ssh/authorized_keys.d/") || strings.HasPrefix(name, "firewalld/")
}

// empowers reports whether a file in /etc says who may act as root, or through reeve.
func empowers(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return name == "reeve/policy.toml" || slices.Contains(strings.Fields("sudoers sudoers.d sudoers-rs doas.conf polkit-1 pam.d"), top)
}

// note adds a thing that is, and will be, made from something or from nothing.
func (e *edits) note(noun, name, now, next string) {
	thing := noun + stem.Sentence(name)
	e.access = e.access || now != next && admits(name)
	list := &e.others
	if admits(name) || empowers(name) {
		list = &e.rights
	}
	switch {
	case now == next:
	case next == "":
		e.removals = append(e.removals, "remove "+thing)
	case now == "":
		*list = append(*list, "add "+thing)
	default:
		*list = append(*list, "change "+thing)
	}
}

func (e *edits) units(now, next map[string]stem.StorePath) {
	source := func(unit stem.StorePath) string {
		if strings.HasSuffix(unit.Name(), "-disabled") {
			return ""
		}
		return string(unit)
	}
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(now), sets.Keys(next))) {
		e.note("the unit ", name, source(now[name]), source(next[name]))
	}
}

func (e *edits) files(now, next map[string]string) {
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(now), sets.Keys(next))) {
		if name+"/" != strings.TrimPrefix(unitFolder, "etc/") && name != stem.StateName && !strings.Contains(next[name], "*") {
			e.note("/etc/", name, now[name], next[name])
		}
	}
}

// list has the removals and what bears on rights first, and never cuts those short.
func (e *edits) list() []string {
	if len(e.others) > maxEdits {
		return slices.Concat(e.removals, e.rights, e.others[:maxEdits], []string{fmt.Sprintf("and %d more that add or change", len(e.others)-maxEdits)})
	}
	return slices.Concat(e.removals, e.rights, e.others)
}

// pending says how the configuration differs from the running system even
// without this change. NixOS builds all of it, so those edits go live too.
func (c comparison) pending(ctx context.Context, facts *host.Facts, present map[string][]string) error {
	if c.base.System == c.system {
		return nil
	}
	own := c.base
	if own.System == "" {
		own = c.next
	}
	var e edits
	for _, name := range sets.Without(accountsIn(ctx, c.system), own.Accounts) {
		e.removals = append(e.removals, "remove the account "+stem.Sentence(name))
	}
	// Packages come last, so that a long list of them hides no unit and nothing in /etc.
	e.units(unitsIn(c.system), own.Units)
	files := etcIn(c.system)
	maps.DeleteFunc(files, func(name, _ string) bool { return !admits(name) }) // any other may have come by a pattern
	for name := range own.Etc {
		files[name], _ = os.Readlink(c.system.File("etc/" + name))
	}
	e.files(files, own.Etc)
	if err := e.packages(ctx, c.system, own, present); err != nil {
		return err
	}
	if c.base.System == "" { // then what this change takes away is among them
		asked := sets.Without(c.before.Declarations().Units, c.after.Declarations().Units)
		for _, p := range facts.Remove {
			asked = append(asked, p.Name[strings.LastIndexByte(p.Name, '.')+1:])
		}
		e.removals = slices.DeleteFunc(e.removals, func(removal string) bool {
			return slices.Contains(asked, strings.Fields(strings.Replace(removal, "the unit ", "", 1))[1])
		})
	}
	facts.Access = facts.Access || e.access
	for _, removal := range e.removals {
		facts.Drops = append(facts.Drops, strings.TrimPrefix(removal, "remove "))
	}
	switch facts.Pending = e.list(); {
	case c.base.System == "":
		facts.Pending = append(e.removals, "any edits of yours: the configuration does not evaluate without this change, so they cannot be told from it")
	case len(facts.Pending) == 0:
		facts.Pending = []string{"change settings outside packages, units and /etc, such as accounts or boot"}
	default:
		facts.Pending = append(facts.Pending, "perhaps settings that cannot be listed, such as accounts or boot")
	}
	return nil
}

// packages compares what is on the paths of a built system with what an evaluation declares.
func (e *edits) packages(ctx context.Context, system stem.StorePath, own stem.Evaluation, present map[string][]string) error {
	linked, err := stem.Chosen(ctx, system)
	if err != nil {
		return err
	}
	own.Packages = slices.Concat(own.Packages, own.Personal)
	declared, onPath := installed(own), versionsOf(linked)
	for _, name := range sets.Keys(declared) {
		p := declared[name][0]
		switch {
		case slices.Contains(present[name], p.Version):
		case len(onPath[name]) > 0:
			e.others = append(e.others, fmt.Sprintf("change %s from %s to %s", name, onPath[name][0], p.Version))
		case p.Version != "": // one without is made by a module, and may leave no trace in the system
			e.others = append(e.others, fmt.Sprintf("add %s %s", name, p.Version))
		}
	}
	var brought []string // a package can put others on the path, which nothing declares
	for _, path := range linked {
		text, _ := os.ReadFile(path.File("nix-support/propagated-user-env-packages"))
		brought = append(brought, strings.Fields(string(text))...)
	}
	for _, path := range linked {
		if name, version := path.Release(); declared[name] == nil && durable.Exists(path.File("bin")) && !slices.Contains(brought, string(path)) {
			e.removals = sets.Distinct(e.removals, []string{strings.TrimSpace("remove " + name + " " + version)})
		}
	}
	return nil
}
