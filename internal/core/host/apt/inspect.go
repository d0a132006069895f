package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/process"
)

func (b *backend) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	db, err := readDatabase()
	if err != nil {
		return nil, err
	}
	status, wanted := &host.Status{Reboot: rebootDue(db)}, db.wants(inquiry.Genome)
	state := func(id string) host.Installed {
		return host.Installed{Name: id, Installed: db.installed[id] != nil, Version: db.version(id), Managed: wanted[id]}
	}
	asked, scope := action.Names(inquiry.Packages), sorted(db.installed)
	if len(asked) == 0 {
		asked = sorted(wanted)
	} else {
		scope = slices.DeleteFunc(scope, func(id string) bool { return !slices.Contains(asked, id) })
	}
	for _, choice := range asked {
		id, _, _ := strings.Cut(choice, "|")
		wanted[id] = wanted[choice]
		status.Packages = append(status.Packages, state(id))
	}
	managed := holdsOf(inquiry.Genome, db.installed)
	for _, id := range sorted(db.installed) {
		if db.installed[id].held() {
			hold := state(id)
			hold.Managed = slices.Contains(managed, id)
			status.Holds = append(status.Holds, hold)
		}
	}
	if status.Drift, err = drift(ctx, db, inquiry.Genome); err != nil {
		return nil, err
	}
	if listsDir(b.cacheDir) != "" {
		apt := oracle{db, sourced(b.cacheDir)}
		status.Updates, err = apt.updates(ctx, scope, action.Upgrade{Packages: inquiry.Packages}, func(id string) bool { return db.installed[id].held() })
	}
	return status, cannot("list the updates", err)
}

func drift(ctx context.Context, db *database, g genome.Genome) (sentences []string, err error) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, id := range sorted(db.wants(g)) {
		if p := db.installed[id]; p == nil {
			say("%s is not installed, though the genome wants it.", strings.ReplaceAll(id, "|", " or "))
		} else if !p.sound() {
			say("%s is only partly installed.", id)
		}
	}
	for _, id := range sorted(db.installed) {
		if g.Packages[key(id)].Absent {
			say("%s is installed again, though reeve removed it.", id)
		}
		if at := g.Holds[key(id)].Version; at != "" && at != db.version(id) {
			say("%s is at %s, though it was held at %s.", id, db.version(id), at)
		}
	}
	for _, s := range settingsOf(g, db.installed) {
		on, err := s.on(ctx, db)
		switch {
		case err != nil:
			return nil, err
		case on:
		case s.Kind == held:
			say("%s is not held, though the genome holds it.", s.Name)
		case s.Kind == member && normal(s.Account):
			say("%s is not in the group %s, though the genome puts them there.", s.Account, s.Name)
		case s.Kind == enabled && systemd.Running():
			unit, _ := action.ParseUnit(s.Name)
			if _, ownChoice := g.Units[unit]; !ownChoice {
				if state, _ := showUnit(ctx, s.Name); state.File == "disabled" {
					say("%s does not start with the machine, though a capability needs it.", s.Name)
				}
			}
		}
	}
	return sentences, nil
}

func (b *backend) Check(ctx context.Context) (findings []host.Finding) {
	note := func(code string, level host.Level, err error, good string) {
		finding := host.Finding{Code: code, Level: host.Good, Message: good}
		if err != nil {
			f := fault.From(err)
			finding.Level, finding.Message, finding.Remedy = level, f.Message, f.Remedy
		}
		findings = append(findings, finding)
	}
	db, err := readDatabase()
	for _, program := range []string{"apt-get", "apt-cache", "apt-mark", "dpkg", "dpkg-deb"} {
		if err == nil {
			_, err = process.Find(program)
		}
	}
	if err != nil {
		note("apt-missing", host.Problem, fault.From(err).Then("reeve needs Debian or Ubuntu with apt and dpkg, or NixOS."), "")
		return findings
	}
	if holder := lockHolder(); holder != "" {
		note(codeBusy, host.Notice, inUse(holder), "")
		return findings
	}
	note(codeInterrupted, host.Problem, db.unfinished(), "dpkg has finished with every package")
	if db.unfinished() == nil {
		local := oracle{db, append(sourceless(), options("Debug::NoLocking=true")...)}
		_, err := local.ask(ctx, "apt-get", "check")
		note(codeUnmet, host.Problem, err, "every installed package has what it depends on")
	}
	err = nil
	if dir := listsDir(b.cacheDir); dir == "" {
		err = fault.Failed("there are no package lists yet").Then("reeve fetches them at the first install. To do it now, run `sudo apt-get update`.")
	} else if days := int(time.Since(durable.Modified(dir)).Hours() / 24); days > 14 {
		err = fault.Failed("the package lists are %d days old", days).Then("`reeve upgrade` refreshes them.")
	}
	note(codeStale, host.Notice, err, "the package lists are recent")
	if err = room("/usr", 256<<20); err == nil {
		err = room(dpkgDir, 256<<20)
	}
	note(codeFull, host.Notice, err, "there is room for packages")
	return findings
}
