package request

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/review"
	"reeve/internal/desktop"
	"reeve/internal/desktop/theme"
	"reeve/internal/language"
	"reeve/internal/query"
	"reeve/internal/recent"
	"reeve/internal/search"
)

// An Outcome is what came of a request. One of its fields is set.
type Outcome struct {
	Changed *Changed
	View    *query.View
	Done    string // the result of something done as the person, outside the keeper
	// Question says that the words are for the agent to answer.
	Question bool
}

// A Job is an action to perform, and where it came from.
type Job struct {
	protocol.Request
	Terms
}

// JobOf turns a reading into a job, or into the fault that says why there is
// none. What a model read is the agent's, whoever asked.
func JobOf(words string, reading language.Reading) (Job, error) {
	job := Job{Request: protocol.Request{Action: &action.Box{Action: reading.Action}, Words: words, Principal: policy.Owner}}
	switch {
	case reading.Origin != language.Parser:
		job.Principal = policy.Agent
	case !reading.Exact:
		job.Doubt = "it is a guess"
	}
	switch a := reading.Action.(type) {
	case action.Refuse:
		return job, fault.Refused("%s", a.Reason).Unchanged()
	case action.Unclear:
		return job, fault.Usage("%s", a.Reason).Then("%s", nearest(reading))
	}
	return job, nil
}

// Perform does what a reading asks, after saying what in it was guessed or not found.
func (s *Session) Perform(ctx context.Context, words string, reading language.Reading, trial time.Duration) (Outcome, error) {
	job, err := JobOf(words, reading)
	if job.Trial = trial; err != nil && reading.Sought != "" && s.front.Interactive() {
		return s.offerAppImage(ctx, job, reading.Sought, err)
	} else if err != nil {
		return Outcome{}, err
	}
	// The keeper ends a trial, and cannot reach the desktop to take a theme back.
	if _, themed := reading.Action.(action.Theme); trial != 0 && (themed || reading.Action.Kind().Class() == action.Desktop) {
		return Outcome{}, fault.Usage("cannot put that on trial: a rollback does not reach the desktop").
			Then("Ask again without --trial.").Unchanged()
	}
	if reading, err = s.pick(reading); err != nil {
		return Outcome{}, err
	}
	job.Action = &action.Box{Action: reading.Action}
	s.TellGuesses(reading)
	if sought, ok := reading.Action.(action.Search); ok && len(reading.Results) > 0 {
		reading.Results = s.search(ctx, sought.Query, max(len(reading.Results), search.Shown)).WithOthers(ctx, reading.Results)
		recent.Mention(s.Person, reading.Results[0].Name)
		return Outcome{View: new(query.Found(reading.Results))}, nil
	}
	out, err := s.Do(ctx, job)
	if out.View != nil {
		out.View.Notes = slices.DeleteFunc(out.View.Notes, func(note string) bool { return slices.Contains(reading.Notes, note) })
	}
	return out, err
}

// Do performs a job of any class, under the job's principal.
func (s *Session) Do(ctx context.Context, job Job) (Outcome, error) {
	if err := s.handOver(ctx, job); err != nil {
		return Outcome{}, err
	}
	if q := query.For(job.Action.Action); q != nil {
		if status, ok := q.(query.Status); ok {
			s.mentionOne(status.Packages)
		}
		v, err := s.Ask(ctx, query.Person, q)
		if err != nil {
			return Outcome{}, err
		}
		return Outcome{View: &v}, nil
	}
	switch a := job.Action.Action.(type) {
	case action.Question:
		return Outcome{Question: true}, nil
	case action.Refuse, action.Unclear:
		return Outcome{}, fault.Usage("there is nothing to do for %s", a.Kind())
	case action.Install:
		s.mentionOne(a.Packages)
	case action.Undo:
		if other, err := s.undoElsewhere(ctx, a, job); err != nil {
			return Outcome{}, err
		} else if other != nil {
			return s.takeBack(ctx, other)
		}
	case action.Clean:
		if err := s.chooseTargets(ctx, a, &job); err != nil {
			return Outcome{}, err
		}
	case action.Theme:
		if err := s.BecomePerson(); err != nil {
			return Outcome{}, err
		}
		if err := theme.Check(ctx, genome.Theme(a)); err != nil {
			return Outcome{}, err
		}
	}
	if job.Action.Kind().Class() == action.Desktop {
		done, err := s.onDesktop(ctx, job)
		return Outcome{Done: done}, err
	}
	if err := s.pinAppImage(ctx, &job); err != nil {
		return Outcome{}, err
	}
	s.route(ctx, &job)
	changed, err := s.Change(ctx, job.Request, job.Terms)
	s.sayWhatToType(job, changed)
	if _, themed := job.Action.Action.(action.Theme); themed && err == nil && changed.Review.Nothing && job.Principal == policy.Owner {
		// The genome has it already, but the desktop's own settings may have been used since.
		var managed protocol.Managed
		if managed, err = s.Keeper.Managed(ctx); err == nil {
			err = theme.Apply(ctx, s.Person, managed.Genome.Themes[s.Person.Name])
		}
	}
	return Outcome{Changed: &changed}, err
}

// Preview returns the review of a job, and changes nothing.
func (s *Session) Preview(ctx context.Context, job Job) (review.Review, error) {
	if err := s.handOver(ctx, job); err != nil {
		return review.Review{}, err
	}
	a := job.Action.Action
	if undo, ok := a.(action.Undo); ok {
		if other, err := s.undoElsewhere(ctx, undo, job); err != nil {
			return review.Review{}, err
		} else if other != nil {
			return other.Review, nil
		}
	}
	switch a.Kind().Class() {
	case action.Change:
		if err := s.pinAppImage(ctx, &job); err != nil {
			return review.Review{}, err
		}
		s.route(ctx, &job)
		p, err := s.planWithFlatpak(ctx, job.Request)
		if p.Decision.Verdict == policy.Refuse {
			p.Review.Warnings = append(p.Review.Warnings, "The policy would refuse this: "+p.Decision.Reason+".")
		}
		return p.Review, err
	case action.Desktop:
		task, r, err := s.prepare(ctx, a)
		if err == nil {
			task.Close()
		}
		return r, err
	}
	return review.Review{Action: a.Kind(), Title: string(a.Kind()), Summary: "That request changes nothing.", Nothing: true}, nil
}

func (s *Session) mentionOne(packages []action.Package) {
	if len(packages) == 1 {
		recent.Mention(s.Person, packages[0].String())
	}
}

func (s *Session) prepare(ctx context.Context, a action.Action) (*desktop.Task, review.Review, error) {
	if err := s.BecomePerson(); err != nil {
		return nil, review.Review{}, err
	}
	task, err := desktop.Prepare(ctx, a, s.front)
	if err != nil {
		return nil, review.Review{}, err
	}
	return task, review.Review{Action: a.Kind(), Title: task.Title, Summary: strings.Join(task.Lines, "\n")}, nil
}

// mayAsk applies the policy to an effect that the keeper never sees, and that is always put to the person.
func mayAsk(job Job, effect policy.Effect) error {
	rules, err := policyfile.Load(layout.Policy)
	if err != nil {
		return err
	}
	if d := rules.Decide(job.Principal, job.Tainted, effect); d.Verdict == policy.Refuse {
		return fault.Refused("the policy refuses that: %s", d.Reason).Unchanged()
	}
	return nil
}

// onDesktop performs a desktop action. No rollback covers one, so a model's always asks.
func (s *Session) onDesktop(ctx context.Context, job Job) (string, error) {
	approval := Approval{Principal: job.Principal, Doubt: job.Doubt}
	if job.Principal != policy.Owner {
		if err := mayAsk(job, policy.Effect{Reach: policy.Permanent, Roots: []policy.Root{"desktop"}}); err != nil {
			return "", err
		}
		approval.Doubt = cmp.Or(job.Doubt, "a model chose it")
	}
	task, r, err := s.prepare(ctx, job.Action.Action)
	if err != nil {
		return "", err
	}
	defer task.Close()
	approval.Review = r
	if err := s.front.Approve(ctx, approval); err != nil {
		return "", err
	}
	return task.Do(ctx)
}
