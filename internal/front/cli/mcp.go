package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/front/mcp"
	"reeve/internal/language"
	"reeve/internal/request"
)

func (a *app) mcpCommands() []*cobra.Command {
	var client, setup string
	serve := &cobra.Command{
		Use:     "mcp",
		Short:   "Let another agent search, plan and propose, over MCP on standard input and output",
		Example: "  reeve mcp --client editor\n  reeve mcp --print-config codex",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			if setup != "" {
				return a.printSetup(setup)
			}
			a.json, a.printed = true, true // the streams are the protocol's: never prompt, and print nothing
			return mcp.Serve(ctx, s, client, a.in, a.out)
		}),
	}
	serve.Flags().StringVar(&client, "client", "default", "the `NAME` of the agent's entry in the policy")
	serve.Flags().StringVar(&setup, "print-config", "", "print the settings for a `CLIENT`: "+strings.Join(mcp.Clients(), ", "))

	var watch bool
	var undo string
	review := &cobra.Command{
		Use:   "review",
		Short: "Review what other agents have proposed",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			if undo != "" {
				return a.undoClient(ctx, s, undo)
			} else if watch {
				return a.watchProposed(ctx, s)
			}
			return a.reviewProposed(ctx, s)
		}),
	}
	review.Flags().BoolVar(&watch, "watch", false, "stay, and review each proposal as it comes")
	review.Flags().StringVar(&undo, "undo", "", "take back all that this `CLIENT` brought today, as one change")
	return []*cobra.Command{serve, review}
}

func (a *app) printSetup(client string) error {
	setup, err := mcp.SetupFor(client)
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(setup)
	}
	a.notef("Add this to %s:", setup.File)
	a.printf("%s", setup.Text)
	if setup.Text != mcp.Instructions {
		a.notef("`reeve mcp --print-config instructions` prints a text for the agent's instructions.")
	}
	return nil
}

func (a *app) reviewProposed(ctx context.Context, s *request.Session) error {
	waiting, err := s.Proposed()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(waiting)
	case len(waiting) == 0:
		return a.showDone("No other agent has proposed anything.")
	}
	return a.reviewBatches(ctx, s, request.Batches(waiting))
}

func (a *app) reviewBatches(ctx context.Context, s *request.Session, batches [][]request.Proposed) (worst error) {
	for _, batch := range batches {
		err := a.showChanged(s.Review(ctx, batch...))
		if fault.Has(err, request.Apart) && ctx.Err() == nil {
			err = a.reviewBatches(ctx, s, slices.Collect(slices.Chunk(batch, 1)))
		} else if err != nil && ctx.Err() == nil && !fault.Has(err, protocol.NeedsRoot) {
			a.complain(err)
			err = exitCode(fault.ExitCode(err))
		}
		if ctx.Err() != nil || fault.Has(err, protocol.NeedsRoot) {
			return err
		}
		worst = cmp.Or(worst, err)
	}
	return worst
}

// watchProposed reviews proposals until it is interrupted.
func (a *app) watchProposed(ctx context.Context, s *request.Session) error {
	if !a.canAsk() {
		return fault.Usage("--watch needs a terminal to ask on")
	}
	const idle = "Waiting for other agents' proposals. Ctrl-C ends this."
	a.notef(idle)
	put := map[string]time.Time{} // one that could not be answered, as while another change ran, comes round again later
	for ctx.Err() == nil {
		waiting, err := s.Proposed()
		if err != nil {
			return err
		}
		if waiting = slices.DeleteFunc(waiting, func(p request.Proposed) bool { return time.Since(put[p.ID]) < 15*time.Second }); len(waiting) == 0 {
			time.Sleep(200 * time.Millisecond)
			continue
		}
		a.errOut.WriteString("\a")
		if err := a.reviewBatches(ctx, s, request.Batches(waiting)); fault.Has(err, protocol.NeedsRoot) {
			return err
		}
		for _, p := range waiting {
			put[p.ID] = time.Now()
		}
		if ctx.Err() == nil {
			a.notef("\n" + idle)
		}
	}
	return nil
}

func (a *app) undoClient(ctx context.Context, s *request.Session, client string) error {
	who := policy.Client(strings.TrimPrefix(client, "mcp:"))
	if !who.Valid() {
		return fault.Usage("%.40q is not the name of a client", client)
	}
	year, month, day := time.Now().Date()
	undo := action.Undo{By: string(who), Since: time.Date(year, month, day, 0, 0, 0, 0, time.Local).Format(time.RFC3339)}
	return a.perform(ctx, s, "undo what "+string(who)+" brought today", language.Reading{Action: undo, Origin: language.Parser, Exact: true})
}
