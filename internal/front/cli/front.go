package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/term"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/internal/request"
)

// session returns the run's one request session.
func (a *app) session(ctx context.Context) (_ *request.Session, err error) {
	if a.opened == nil {
		a.opened, err = request.Open(front{a, ctx})
		a.opened.KeepFailed = a.keepFailed
	}
	return a.opened, err
}

// A front is the terminal as a request.Front.
type front struct {
	*app
	ctx context.Context
}

func (f front) Interactive() bool                      { return f.canAsk() }
func (f front) Tell(text string)                       { f.notef("%s", text) }
func (f front) Password(prompt string) ([]byte, error) { return f.password(f.ctx, prompt) }
func (f front) Badge(badge egress.Badge)               { f.write(f.errOut, yellow, "%s", badge) }

func (f front) Confirm(question string) (bool, error) {
	f.dropTyped()
	return f.confirm(f.ctx, question)
}

func (f front) Choose(question string, options []string) (int, error) {
	f.dropTyped()
	f.notef("%s", question)
	for i, option := range options {
		f.notef("  %d. %s", i+1, option)
	}
	answer, err := f.ask(f.ctx, fmt.Sprintf("Which one? [1-%d] ", len(options)))
	if err != nil && err != io.EOF {
		return 0, err
	}
	n, err := strconv.Atoi(answer)
	if err != nil || n < 1 || n > len(options) {
		return 0, fault.Declined("nothing was chosen").Unchanged()
	}
	return n - 1, nil
}

func (f front) Approve(ctx context.Context, approval request.Approval) error {
	r := approval.Review
	if !f.json {
		f.showReview(f.out, r)
	}
	if f.lost != nil {
		return fault.Failed("cannot print the review: %w", f.lost).Unchanged()
	}
	unfree := len(r.Unfree) > 0 && !f.allowUnfree
	switch {
	case approval.Unattended, f.yes && approval.Doubt == "" && !unfree:
		return nil
	case !f.canAsk() && approval.Doubt != "":
		return fault.Declined("this needs a person's confirmation, because %s", approval.Doubt).WithCode(cannotAsk).
			Then("Run it in a terminal, or name exactly what you want.").Unchanged()
	case !f.canAsk() && unfree:
		return fault.Declined("the licence of %s is not free", plain.List(r.Unfree)).WithCode(cannotAsk).
			Then("Give --allow-unfree to consent.").Unchanged()
	case !f.canAsk():
		return fault.Declined("this needs a confirmation, and there is no terminal to ask on").WithCode(cannotAsk).
			Then("Give --yes to confirm.").Unchanged()
	}
	if !term.IsTerminal(int(f.out.Fd())) { // it went to a file or a pipe, where the person has not seen it
		f.showReview(f.errOut, r)
	}
	var questions []string
	for _, name := range r.Unfree {
		if unfree {
			questions = append(questions, "Accept the unfree licence of "+name+"?")
		}
	}
	// A yes that was typed ahead is for what the person named, and not for what was guessed or chosen for them.
	if approval.Doubt != "" || approval.Principal != policy.Owner {
		f.dropTyped()
	}
	f.notef("")
	if approval.Doubt != "" {
		f.prosef(f.errOut, dim, "Check this one: %s.", approval.Doubt)
	}
	for _, question := range append(questions, "Apply?") {
		if yes, err := f.confirm(ctx, question); err != nil {
			return fault.From(err).Unchanged()
		} else if !yes {
			return fault.Declined("declined").Unchanged()
		}
	}
	return nil
}
