package apt

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/apt"
)

// describeUnits lists the running units that a removal stops, and those that an upgrade is expected to restart.
func (d *draft) describeUnits(ctx context.Context) error {
	var changed []owner
	for _, m := range d.detail.Work.Moves {
		if m.Removes() || m.Replaces() {
			if o := d.ownerOf(m); len(o.own)+len(o.shared) > 0 {
				changed = append(changed, o)
			}
		}
	}
	if len(changed) == 0 || !systemd.Running() {
		return nil
	}
	all, err := systemd.List(ctx)
	for _, unit := range all {
		if !unit.Up() {
			continue
		}
		if slices.ContainsFunc(changed, func(o owner) bool { return o.removed && (among(o.own, unit) || o.runsIn(unit)) }) {
			dependents, err := systemd.Dependents(ctx, unit)
			if err != nil {
				return err
			}
			change := host.UnitChange{Unit: unit.Name, Verb: action.Stop}
			// The end of a try was agreed to when it began.
			change.Sensitive = !d.tryIsOver() && slices.ContainsFunc(append(dependents, unit), systemd.Unit.Protects)
			for _, dependent := range dependents {
				change.Dependents = append(change.Dependents, dependent.Name)
			}
			d.facts.Units = append(d.facts.Units, change)
		} else if slices.ContainsFunc(changed, func(o owner) bool { return !o.removed && o.restarts(unit) }) {
			d.facts.Units = append(d.facts.Units, host.UnitChange{Unit: unit.Name, Verb: action.Restart, Expected: true})
		}
	}
	return err
}

// An owner is an installed package that goes or changes, with the units that it bears on.
type owner struct {
	*stem.Package
	removed bool
	own     []string // by a unit file or an init script
	shared  []string // those of what it depends on, which may run its programs, as postgresql-common's do
	daemons []string // its programs
}

func (d *draft) ownerOf(m stem.Move) owner {
	p := d.db.Installed[m.ID]
	files := p.Files()
	o := owner{Package: p, removed: m.Removes(), own: units(files)}
	o.daemons = slices.DeleteFunc(files, func(file string) bool { return !strings.HasSuffix(path.Dir(file), "bin") })
	family, _, _ := strings.Cut(p.Name, "-")
	for _, relation := range stem.Relations(p.Depends) {
		for _, wanted := range relation.Possibilities {
			if base := d.db.Installed[wanted.Name]; base != nil && len(o.daemons) > 0 && strings.HasPrefix(base.Name, family) {
				o.shared = append(o.shared, units(base.Files())...)
			}
		}
	}
	return o
}

// among goes by a unit's real name. A package that has only another name for it, as procps has for systemd-sysctl, has no say.
func among(names []string, unit systemd.Unit) bool {
	template, instance, isInstance := strings.Cut(unit.Name, "@")
	return slices.Contains(names, unit.Name) || isInstance && slices.Contains(names, template+"@"+path.Ext(instance))
}

// runsIn reports whether a shared unit's main process is one of the package's programs.
func (o owner) runsIn(unit systemd.Unit) bool {
	if !among(o.shared, unit) || unit.MainPID == 0 {
		return false
	}
	// The link to the program is only for those who may trace it. Some daemons put a title before their command.
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", unit.MainPID))
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(string(command), "\x00", " ")), func(word string) bool {
		return slices.Contains(o.daemons, word)
	})
}

// restarts reports whether an upgrade is expected to restart a unit. The new version's
// scripts decide, and the present ones are the best sign of what those will do.
func (o owner) restarts(unit systemd.Unit) bool {
	shared := o.runsIn(unit)
	if !shared && !among(o.own, unit) {
		return false
	}
	postinst, _ := os.ReadFile(o.Info("postinst"))
	preinst, _ := os.ReadFile(o.Info("preinst"))
	return shared && len(postinst) > 0 || commands(string(postinst), unit.Name, "restart", "try-restart", "$_dh_action") ||
		commands(string(preinst), unit.Name, "stop")
}

// commands reports whether a script has a line that gives one of the verbs to a unit, or to one that a variable names.
func commands(script, unit string, verbs ...string) bool {
	for line := range strings.Lines(strings.NewReplacer("\\\n", " ", `'`, "", `"`, "", ";", "\n", "||", "\n", "&&", "\n").Replace(script)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		at := slices.IndexFunc(words, func(word string) bool {
			return slices.Contains([]string{"systemctl", "deb-systemd-invoke", "invoke-rc.d", "service"}, strings.TrimPrefix(path.Base(word), "_"))
		})
		if at < 0 || !slices.ContainsFunc(words[at:], func(word string) bool { return slices.Contains(verbs, word) }) {
			continue
		}
		for _, word := range words[at+1:] {
			matches, _ := path.Match(word, unit)
			if matches || word+".service" == unit || word[0] == '$' && !slices.Contains(verbs, word) && path.Ext(unit) == ".service" {
				return true
			}
		}
	}
	return false
}
