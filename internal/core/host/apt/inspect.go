package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

func (b *backend) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	read := time.Now()
	db, err := stem.ReadDatabase()
	if err != nil {
		return nil, err
	}
	status, wanted := &host.Status{Reboot: rebootDue(db)}, wantedBy(db, inquiry.Genome)
	state := func(id string) host.Installed {
		return host.Installed{Name: id, Installed: db.Installed[id] != nil, Version: db.Version(id), Managed: wanted[id]}
	}
	asked := action.Names(inquiry.Packages)
	if len(asked) == 0 {
		asked = sorted(wanted)
	}
	for _, choice := range asked {
		id, _, _ := strings.Cut(choice, "|")
		wanted[id] = wanted[choice]
		status.Packages = append(status.Packages, state(id))
	}
	managed := holdsOf(inquiry.Genome, db.Installed)
	for _, id := range sorted(db.Installed) {
		if db.Installed[id].Held() {
			hold := state(id)
			hold.Managed = slices.Contains(managed, id)
			status.Holds = append(status.Holds, hold)
		}
	}
	status.Drift = drift(db, inquiry.Genome)
	status.Updates, err = b.pending(ctx, db, read, inquiry.Packages)
	return status, cannot("list the updates", err)
}

func drift(db *stem.Database, g genome.Genome) (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, id := range sorted(wantedBy(db, g)) {
		if p := db.Installed[id]; p == nil {
			say("%s is no longer installed. `reeve sync` brings it back.", strings.ReplaceAll(id, "|", " or "))
		} else if !p.Sound() {
			say("%s is only partly installed. `reeve repair` finishes that.", id)
		}
	}
	for _, id := range sorted(db.Installed) {
		if g.Packages[key(id)].Absent {
			say("%s is installed again, though reeve removed it. `reeve sync` removes it; `reeve install %[1]s` keeps it.", id)
		}
		if at := g.Holds[key(id)].Version; at != "" && at != db.Version(id) {
			say("%s is at %s, though it was held at %s. `reeve release %[1]s` lets go of that version.", id, db.Version(id), at)
		}
	}
	for _, id := range holdsOf(g, db.Installed) {
		if !db.Installed[id].Held() {
			say("%s is no longer held. `reeve sync` holds it again.", id)
		}
	}
	return sentences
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
	db, err := stem.ReadDatabase()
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
		note(stem.CodeBusy, host.Notice, stem.InUse(holder), "")
		return findings
	}
	note(stem.CodeInterrupted, host.Problem, db.Unfinished(), "dpkg has finished with every package")
	if db.Unfinished() == nil {
		local := advisor{db, append(stem.Sourceless(), stem.Options("Debug::NoLocking=true")...)}
		_, err := local.ask(ctx, "apt-get", "check")
		note(stem.CodeUnmet, host.Problem, err, "every installed package has what it depends on")
	}
	err = nil
	if dir := stem.ListsDir(b.cacheDir); dir == "" {
		err = fault.Failed("there are no package lists yet").Then("reeve fetches them at the first install. To do it now, run `sudo apt-get update`.")
	} else if days := int(time.Since(durable.Modified(dir)).Hours() / 24); days > 14 {
		err = fault.Failed("the package lists are %d days old", days).Then("`reeve upgrade` refreshes them.")
	}
	note(stem.CodeStale, host.Notice, err, "the package lists are recent")
	if err = stem.Room("/usr", 256<<20); err == nil {
		err = stem.Room(stem.DpkgDir, 256<<20)
	}
	note(stem.CodeFull, host.Notice, err, "there is room for packages")
	return findings
}
