package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/language/pasted/apterror"
	"reeve/internal/machine"
)

// pasted is the origin of evidence that the person brought.
const pasted = "what you pasted"

// A sense is what a complaint of apt's means.
type sense struct {
	findings string // the codes of those that bear it out
	// cause and remedy make a finding of it where none does. In both, {} is its subject.
	code, cause, remedy string
	// past says that the checks would have seen it, so without a finding it is over.
	past bool
}

func senseOf(code apterror.Code) sense {
	const update = "`sudo apt-get update`"
	return map[apterror.Code]sense{
		apterror.Interrupted: {findings: "dpkg-interrupted unmet-dependencies apt-busy", past: true},
		apterror.Locked:      {findings: "apt-busy", past: true},
		apterror.Database:    {findings: "dpkg-database", past: true},
		apterror.Malformed:   {findings: "source-malformed apt-setting-malformed", past: true},
		apterror.Duplicate:   {findings: "source-duplicate", past: true},
		apterror.Disc:        {findings: "source-cdrom", past: true},
		apterror.KeptBack:    {findings: "packages-kept-back", past: true},
		apterror.NeedsRoot:   {code: "apt-needs-root", cause: "apt was run without root.", remedy: "Put `sudo` before the command, or ask reeve for the same."},
		apterror.Full: {"disk-*", "apt-no-room", "apt ran out of room on a disk.",
			"`reeve diagnose disk` shows what takes it up, and `reeve free up space` what can go.", false},
		apterror.Clash: {code: "file-clash", cause: "A new package has a file that belongs to {}, which is installed.",
			remedy: "The two do not fit together. Remove {}, or do without the new one; then run `reeve repair`."},
		apterror.Script: {"dpkg-interrupted unmet-dependencies", "dpkg-failed", "dpkg failed on {}, and has left nothing half done.",
			"The lines above that error give the reason, and /var/log/apt/term.log has them all.", false},
		apterror.Unmet: {"unmet-dependencies dpkg-interrupted", "cannot-install",
			"What is installed is in order, but what was asked for needs a version of {} that apt cannot have.",
			"It was made for another release, or a source is missing. `reeve show package {}` lists the versions on offer.", false},
		apterror.Lists: {"dpkg-database", "lists-damaged", "apt's copy of a package list is damaged, as by a network's log-in page.",
			"Delete the file that it names in /var/lib/apt/lists, then run " + update + ".", false},
		apterror.KeyExpired: {"source-key-expired", "source-key-expired", "The key of {} has expired.",
			"Fetch the key again from the source's maker, or take the source out. Then run " + update + ".", false},
		apterror.Key: {"source-key source-key-expired", "source-key", "apt lacks the key that {} is signed with.",
			"Fetch the key from the source's maker, or take the source out. Then run " + update + ".", false},
		apterror.Early: {"clock-wrong", "clock-wrong", "This machine's clock was behind, so apt took {} for not valid yet.",
			"`sudo timedatectl set-ntp true` keeps the clock right. Then run " + update + ".", false},
		apterror.Expired: {"source-expired", "source-expired", "The lists of {} have expired: it is no longer kept up, or this machine's clock is ahead.",
			"If the clock is right, change to another mirror or take the source out.", false},
		apterror.Renamed: {code: "source-renamed", cause: "The release information of {} has changed, as it does when a new release comes out.",
			remedy: "If you expect that, accept it with `sudo apt-get update --allow-releaseinfo-change`."},
		apterror.Unreachable: {code: "source-unreachable", cause: "apt could not reach {}.",
			remedy: "`reeve diagnose network` checks this machine's side. If that is well, the server is down, or apt's proxy is wrong."},
		apterror.Stale: {code: "lists-stale", cause: "apt's lists no longer match what {} has.",
			remedy: "Run " + update + " and try again. If it stays so, the mirror is in the middle of an update."},
		apterror.Dead: {"source-dead", "source-dead", "The server has nothing at {}: the source is gone, or has nothing for this release.",
			"Correct the source or take it out, then run " + update + ".", false},
		apterror.Unknown: {code: "unknown-package", cause: "No source that apt has fetched offers {}.",
			remedy: "`reeve search {}` looks for it under other names. It may be in a component or a source that this machine lacks."},
	}[code]
}

// weighPrinted holds a pasted error against the findings. Those that it bears out come first, with its lines as
// evidence. What no check can see, such as a server's answer, is a finding on its word alone.
func (s *survey) weighPrinted(r *Report) {
	if s.apt == nil || s.Printed == "" {
		return
	}
	var told []Finding
	var unexplained []string
	complaints := apterror.Read(s.Printed)
	said := func(code apterror.Code) bool {
		return slices.ContainsFunc(complaints, func(c apterror.Complaint) bool { return c.Code == code })
	}
	for _, c := range complaints {
		// One cause takes several lines, of which not all name the subject.
		for _, other := range complaints {
			if other.Code == c.Code && c.Subject == "" {
				c.Subject, c.Suite = other.Subject, other.Suite
			}
		}
		if c.Code == apterror.Key && slices.ContainsFunc(complaints, func(other apterror.Complaint) bool {
			return other.Code == apterror.KeyExpired && cmp.Or(other.Subject, c.Subject) == c.Subject
		}) {
			c.Code = apterror.KeyExpired // apt goes on to call the source unsigned
		}
		means, place := senseOf(c.Code), s.placeOf(c.Subject, c.Suite)
		bears := func(f Finding) bool {
			return sets.Matches(f.Code, strings.Fields(means.findings)...) &&
				(place.Origin == "" || slices.ContainsFunc(f.Evidence, func(e Evidence) bool { return e.Origin == place.Origin }))
		}
		at := slices.IndexFunc(told, bears)
		if i := slices.IndexFunc(r.Findings, bears); at < 0 && i >= 0 {
			at, told, r.Findings = len(told), append(told, r.Findings[i]), slices.Delete(r.Findings, i, i+1)
		}
		switch {
		case at >= 0:
		case c.Code == apterror.Other, c.Code == apterror.Locked && said(apterror.NeedsRoot),
			c.Code == apterror.Script && len(told) > 0, c.Code == apterror.Stale && said(apterror.Unreachable):
			unexplained = append(unexplained, c.Line) // it follows from another
			continue
		default:
			f := s.fromPrinted(c, means, place)
			if at = slices.IndexFunc(told, func(other Finding) bool { return other.Cause == f.Cause }); at < 0 {
				at, told = len(told), append(told, f)
			}
		}
		if len(told[at].Evidence) < 12 {
			told[at] = told[at].seen(pasted, c.Line)
		}
	}
	if len(told) == 0 && len(unexplained) > 0 {
		r.Unseen = append(r.Unseen, "reeve does not know the cause of this error: "+unexplained[0])
	}
	r.Findings = append(told, r.Findings...)
}

// placeOf returns the entry in apt's sources that an address belongs to, if one does.
func (s *survey) placeOf(address, suite string) (place Evidence) {
	if !strings.Contains(address, ":/") {
		return place
	}
	all, _ := s.apt.Definitions(s.ctx)
	best := 0
	for _, d := range all {
		base := strings.TrimSuffix(machine.Anonymous(d.Address), "/")
		fits := strings.HasPrefix(machine.Anonymous(address)+"/", base+"/") && (suite == "" || strings.Trim(suite, "/") == strings.Trim(d.Suite, "/"))
		if fits && len(base) > best {
			best, place = len(base), Evidence{fmt.Sprintf("%s:%d", d.File, d.Line), base + " " + d.Suite}
		}
	}
	return place
}

// fromPrinted makes a finding of a complaint that no check has borne out.
func (s *survey) fromPrinted(c apterror.Complaint, means sense, place Evidence) (f Finding) {
	defer func() { f.Area = "packages" }()
	over := warning("apt-error-over", "What apt complained of is no longer so on this machine.").then("Try the command again.")
	if means.past {
		return over
	}
	address := strings.Contains(c.Subject, ":/")
	if address && place.Origin == "" {
		return over.seen(strings.TrimSpace(machine.Anonymous(c.Subject)+" "+c.Suite), "is not among apt's sources")
	}
	subject := cmp.Or(place.Text, c.Subject, plain.Either(strings.HasPrefix(means.code, "source-") || means.code == "lists-stale", "a source", "a package"))
	fill := strings.NewReplacer("{}", subject)
	f = problem(means.code, "%s", fill.Replace(means.cause)).then("%s", fill.Replace(means.remedy)).seen(place.Origin, place.Text)
	if file, _, _ := strings.Cut(place.Origin, ":"); file != "" {
		return f.on(files(file))
	} else if c.Subject == "" {
		return f.then("%s", strings.ReplaceAll(means.remedy, "{}", "NAME"))
	}
	f = f.on(about{packages: []string{c.Subject}})
	standings, _ := s.standings()
	switch named, err := action.ParsePackages(c.Subject); {
	case err != nil:
	case c.Code == apterror.Unmet && standings[c.Subject].Held:
		f = f.seen(c.Subject, "is held").then("`reeve release %s` lifts the hold.", c.Subject).fix(action.Release{Packages: named})
	case c.Code == apterror.Unknown:
		if p, _ := s.Packages.Describe(s.ctx, c.Subject); p.Installed {
			return over.seen(c.Subject, "is installed")
		} else if p.Candidate != "" {
			return over.seen(c.Subject, "is on offer, as "+p.Candidate).then("`reeve install %s` brings it.", c.Subject).fix(install(c.Subject))
		} else if len(s.glob("/var/lib/apt/lists/*_Packages*")) == 0 {
			f.Cause = "apt has not fetched its lists of packages, so it knows none."
			f = f.then("Run `sudo apt-get update`, or `reeve install %s`, which fetches them itself.", c.Subject).fix(install(c.Subject))
		}
	}
	return f
}
