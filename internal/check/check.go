// Package check is what reeve can find wrong. A check changes nothing, and
// sends nothing off the machine unless it is Probing. It has its caller's rights, and those of a machine.Sight.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/client"
	"reeve/internal/core/secret"
	"reeve/internal/machine"
)

// A Finding is one thing that is wrong.
type Finding struct {
	Code     string     `json:"code"` // stable
	Area     string     `json:"area"`
	Level    host.Level `json:"level"`
	Cause    string     `json:"cause"` // one sentence
	Evidence []Evidence `json:"evidence"`
	Remedy   string     `json:"remedy"`
	// Fix, if set, would mend it. It is a suggestion, and goes through a review like any other action.
	Fix    *action.Box `json:"fix,omitzero"`
	Recent []Change    `json:"recent"` // the changes that touched the thing, latest first

	about `json:"-"`
	lacks wanted.Thing // what a package could bring
}

// about is what a finding or a diagnosis concerns, by which changes are matched to it.
type about struct {
	packages, files, units []string
	own                    []string // those of the files that are the thing itself, and not what hinders it
}

// Evidence is something that was seen, and where.
type Evidence struct {
	Origin string `json:"origin"` // a file and line, a unit, a log or a command
	Text   string `json:"text"`
}

// A Ruled is a sort of trouble that a check looked for and did not find.
type Ruled struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// A Report is a diagnosis. All of its text is scrubbed, and safe to show.
type Report struct {
	Area     action.Area `json:"area,omitempty"`
	Subject  string      `json:"subject,omitempty"`
	Findings []Finding   `json:"findings"` // problems before warnings
	RuledOut []Ruled     `json:"ruled_out"`
	Unseen   []string    `json:"unseen"` // a sentence for each thing that could not be looked at
	// Recent is the changes that touched the subject or the area, where nothing was found.
	Recent []Change `json:"recent"`
	// Traced says that the history was read, so that an empty Recent means that no change touched the thing.
	Traced bool `json:"traced"`
	// Untested is what a probe of the network would send packets to.
	Untested []string `json:"untested,omitempty"`
}

// A Machine is what the checks look at.
type Machine struct {
	// Root is "/", or a recording of a machine's hardware: its /sys, /boot, modules and the like.
	Root     string
	Output   func(context.Context, process.Command) ([]byte, error) // runs a program that only reports
	Packages machine.Packages
	Now      time.Time
	Progress host.Report
	// Printed is the lines of an error of apt's that the person has pasted, if they have.
	Printed string
	// Discreet is for a reader other than the person, who is not told the names of their files.
	Discreet bool
	// Probing says that the person has agreed to packets being sent off the machine.
	Probing bool

	// Keeper, if set, shows an administrator what is closed to their account. It and
	// the functions are never called at the same time as one another.
	Keeper    *client.Client
	Scrub     func(text string) string // takes out the registered secrets
	Changes   func() ([]Change, error) // oldest first
	Updates   func() ([]host.Package, error)
	Cleanable func() ([]host.Deletion, error)
	Supply    func(wanted.Thing) (pkg string, err error)
}

// Diagnose runs the checks of an area or, with none, all of them. Then it leaves out what is only a matter for
// someone who has the symptom, such as a busy processor, or a server's lack of a sound card.
func (m Machine) Diagnose(ctx context.Context, area action.Area, subject string) Report {
	s := newSurvey(ctx, m, string(area), subject)
	var looks []*look
	var running sync.WaitGroup
	for _, c := range table() {
		if area == "" || slices.Contains(strings.Fields(c.areas), string(area)) {
			l := &look{survey: s, check: c}
			looks = append(looks, l)
			running.Go(func() { c.run(l) })
		}
	}
	running.Wait()
	r := Report{Area: area, Subject: subject}
	if len(looks) == 0 {
		r.Unseen = []string{fmt.Sprintf("reeve has no checks for %s.", area)}
	}
	concerns := about{packages: packagesOf(string(area))}
	for _, l := range looks {
		if len(l.findings)+len(l.unseen) == 0 && l.well != "" {
			r.RuledOut = append(r.RuledOut, Ruled{l.code, l.well})
		}
		for _, f := range l.findings {
			if !slices.ContainsFunc(r.Findings, func(other Finding) bool { return other.Cause == f.Cause }) {
				r.Findings = append(r.Findings, f)
			}
		}
		r.Unseen, concerns = slices.Concat(r.Unseen, l.unseen, l.limits), concerns.and(l.about)
		r.Untested = append(r.Untested, l.untested...)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(a.Level, b.Level) })
	s.weighPrinted(&r)
	for i := range r.Findings {
		r.Unseen = append(r.Unseen, s.supply(&r.Findings[i])...)
	}
	s.trace(&r, concerns)
	s.cleanReport(&r)
	return r
}

// clean makes outside text fit to show. It cuts only once no secret can be cut in two.
func (s *survey) clean(text string) string { return plain.Clip(s.scrub(text), 600) }

func (s *survey) scrub(text string) string {
	s.alone.Lock()
	defer s.alone.Unlock()
	return secret.Scrub(s.Scrub(text))
}

// cleanReport scrubs all of the texts at once: each scrub may be a call to the service, and those are counted.
func (s *survey) cleanReport(r *Report) {
	var texts []*string
	for i := range r.Findings {
		f := &r.Findings[i]
		texts, f.Evidence = append(texts, &f.Cause, &f.Remedy), slices.Clone(f.Evidence)
		for j := range f.Evidence {
			texts = append(texts, &f.Evidence[j].Origin, &f.Evidence[j].Text)
		}
	}
	for i := range r.RuledOut {
		texts = append(texts, &r.RuledOut[i].Text)
	}
	for i := range r.Unseen {
		texts = append(texts, &r.Unseen[i])
	}
	for i := range r.Untested {
		texts = append(texts, &r.Untested[i])
	}
	var joined strings.Builder
	for _, text := range texts {
		joined.WriteString(strings.ReplaceAll(*text, "\x00", "\uFFFD") + "\x00")
	}
	s.alone.Lock()
	rest := s.Scrub(joined.String())
	s.alone.Unlock()
	for _, text := range texts {
		*text, rest, _ = strings.Cut(rest, "\x00")
		*text = plain.Clip(secret.Scrub(*text), 600)
	}
	var unseen []string
	for _, sentence := range r.Unseen {
		if !slices.Contains(unseen, sentence) {
			unseen = append(unseen, sentence)
		}
	}
	r.Unseen = unseen
}

func problem(code, format string, args ...any) Finding {
	return Finding{Code: code, Level: host.Problem, Cause: fmt.Sprintf(format, args...)}
}

func warning(code, format string, args ...any) Finding {
	return Finding{Code: code, Level: host.Notice, Cause: fmt.Sprintf(format, args...)}
}

// seen adds evidence, a piece for each text.
func (f Finding) seen(origin string, texts ...string) Finding {
	for _, text := range texts {
		if e := (Evidence{origin, text}); text != "" && !slices.Contains(f.Evidence, e) {
			f.Evidence = append(slices.Clip(f.Evidence), e)
		}
	}
	return f
}

func (f Finding) then(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// fix offers actions as one change, unless any of them is not valid.
func (f Finding) fix(actions ...action.Action) Finding {
	if slices.Contains(actions, nil) {
		return f
	} else if a := action.Join(actions...); a != nil && action.Validate(a) == nil {
		f.Fix = &action.Box{Action: a}
	}
	return f
}

func (f Finding) on(a about) Finding {
	f.about = f.about.and(a)
	return f
}

func (a about) and(b about) about {
	return about{slices.Concat(a.packages, b.packages), slices.Concat(a.files, b.files), slices.Concat(a.units, b.units), slices.Concat(a.own, b.own)}
}

func files(paths ...string) about { return about{files: paths} }

// install is nil where a name is not a package's.
func install(names ...string) action.Action {
	if packages, err := action.ParsePackages(names...); err == nil {
		return action.Install{Packages: packages}
	}
	return nil
}

// control is nil where reeve does not act on such a unit.
func control(verb action.Verb, name string) action.Action {
	if unit, err := action.ParseUnit(name); err == nil && sets.Matches(name, "*.service", "*.socket", "*.timer", "*.path") {
		return action.Service{Unit: unit, Verb: verb}
	}
	return nil
}
