package apt

import (
	"context"
	"maps"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/genome"
	"reeve/internal/core/host/systemd"
)

// settingsOf lists what a genome wants on, in the order in which to turn it on.
func settingsOf(g genome.Genome, packages map[string]*pkg) []setting {
	all := holdsOn(holdsOf(g, packages))
	for _, c := range slices.Sorted(maps.Keys(g.Capabilities)) {
		for _, s := range capabilitySettings(c.Row(), g.Capabilities[c]) {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}

func capabilitySettings(row capability.Row, grant genome.Grant) (all []setting) {
	for _, group := range row.Debian.Groups {
		if _, asked := questionFor(group); asked {
			all = append(all, setting{Kind: opened, Name: group})
		}
		for _, account := range grant.Accounts {
			all = append(all, setting{member, group, account})
		}
	}
	for _, unit := range row.Debian.Units {
		all = append(all, setting{Kind: enabled, Name: unit}, setting{Kind: running, Name: unit})
	}
	return all
}

// settle works out the settings to flip. One that the genome stops wanting
// goes off only if reeve turned it on, or the person asks for just that.
func (d *draft) settle(ctx context.Context) error {
	packages := maps.Clone(d.db.installed)
	maps.Copy(packages, d.arriving)
	before, after := settingsOf(d.Before, d.db.installed), settingsOf(d.After, packages)
	var raise, lower []setting
	if d.syncing() {
		raise = after
	} else {
		raise = holdsOn(withParts(namedBy[action.Hold](d.Action), packages))
	}
	for _, s := range holdsOn(withParts(namedBy[action.Release](d.Action), d.db.installed)) {
		if slices.Contains(after, s) {
			d.warn("%s stays held, by a hold of its own or of another package. `reeve release %[1]s` lifts that.", s.Name)
		} else {
			lower = append(lower, s)
		}
	}
	for _, a := range partsOf[action.Setup](d.Action) {
		if grant, on := d.After.Capabilities[a.Capability]; on {
			for _, s := range capabilitySettings(a.Capability.Row(), grant) {
				if !slices.Contains(raise, s) {
					raise = append(raise, s)
				}
			}
		}
	}
	for _, s := range after {
		if !slices.Contains(before, s) && !slices.Contains(raise, s) {
			raise = append(raise, s)
		}
	}
	var foreign []setting // on before reeve, and turned off by the change that is being undone
	for _, f := range d.undone.Work.Settings {
		if !f.On && !slices.Contains(d.undone.Unmade, f.setting) {
			if foreign = append(foreign, f.setting); !slices.Contains(raise, f.setting) {
				raise = append(raise, f.setting)
			}
		}
	}
	for _, s := range slices.Backward(d.record.Made) {
		if !slices.Contains(after, s) {
			lower, d.detail.Unmade = append(lower, s), append(d.detail.Unmade, s)
		}
	}
	d.record.Made = slices.DeleteFunc(d.record.Made, func(s setting) bool { return !slices.Contains(after, s) })

	for _, s := range lower {
		on, err := s.on(ctx, d.db)
		if err != nil {
			return err
		}
		if f := (flip{s, false}); on && !slices.Contains(d.detail.Work.Settings, f) {
			d.detail.Work.Settings = append(d.detail.Work.Settings, f)
		}
	}
	for _, s := range raise {
		needed, ours, err := d.needsRaising(ctx, s)
		if err != nil {
			return err
		}
		if needed {
			d.detail.Work.Settings = append(d.detail.Work.Settings, flip{s, true})
		}
		if needed && ours && !slices.Contains(foreign, s) && !slices.Contains(d.record.Made, s) {
			d.record.Made = append(d.record.Made, s)
		}
	}
	return nil
}

func holdsOn(ids []string) (holds []setting) {
	for _, id := range ids {
		holds = append(holds, setting{Kind: held, Name: id})
	}
	return holds
}

// needsRaising reports whether a setting is off and can be turned on, and
// whether that would be reeve's doing: a new package starts its own units.
func (d *draft) needsRaising(ctx context.Context, s setting) (needed, ours bool, err error) {
	if on, err := s.on(ctx, d.db); on || err != nil {
		return false, false, err
	}
	switch s.Kind {
	case held:
		version := d.db.version(s.Name)
		if p := d.arriving[s.Name]; p != nil {
			version = p.Version
		}
		if version == "" || d.leaving[s.Name] {
			d.warn("%s cannot be held, because it is not installed.", s.Name)
			return false, false, nil
		}
		if wanted := d.After.Holds[key(s.Name)].Version; wanted != "" && wanted != version {
			d.warn("%s is held at %s, and not at the genome's %s.", s.Name, version, wanted)
		}
	case member:
		if !normal(s.Account) {
			d.warn("No person here has the account %s, so it does not join %s.", s.Account, s.Name)
			return false, false, nil
		}
	case enabled, running:
		unit, err := showUnit(ctx, s.Name)
		switch {
		case err != nil:
			return false, false, err
		case !systemd.Running() || unit.Load == "masked":
			if s.Kind == running {
				d.warn("%s is not started, because %s.", s.Name, either(systemd.Running(), "it is masked", "systemd does not run on this machine"))
			}
			return false, false, nil
		case !unit.Exists():
			return true, false, nil
		case s.Kind == enabled && unit.File != "disabled": // static, or generated
			return false, false, nil
		}
	}
	return true, true, nil
}
