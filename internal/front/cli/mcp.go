package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/front/mcp"
	"reeve/internal/request"
)

func (a *app) mcpCommands() []*cobra.Command {
	var client string
	serve := &cobra.Command{
		Use:     "mcp",
		Short:   "Let another agent search, plan and propose, over MCP on standard input and output",
		Example: "  reeve mcp --client editor",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			a.json, a.printed = true, true // the streams are the protocol's: never prompt, and print nothing
			return mcp.Serve(ctx, s, client, a.in, a.out)
		}),
	}
	serve.Flags().StringVar(&client, "client", "default", "the `NAME` of the agent's entry in the policy")
	return []*cobra.Command{serve, {
		Use:   "review",
		Short: "Review what other agents have proposed",
		RunE:  a.withSession(a.reviewProposed),
	}}
}

func (a *app) reviewProposed(ctx context.Context, s *request.Session, _ []string) error {
	waiting, err := s.Proposed()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(waiting)
	case len(waiting) == 0:
		return a.showDone("No other agent has proposed anything.")
	}
	var worst error
	for _, p := range waiting {
		err := a.showChanged(s.Review(ctx, p))
		if ctx.Err() != nil || fault.Has(err, protocol.NeedsRoot) {
			return err
		} else if err != nil {
			a.complain(err)
			worst = cmp.Or(worst, error(exitCode(fault.ExitCode(err))))
		}
	}
	return worst
}
