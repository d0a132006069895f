package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reeve/internal/core/action"
	"reeve/internal/desktop/theme"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) reportCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "status",
		Short: "Show what reeve manages, what has drifted, and what is due",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			return a.tell(ctx, s, query.Status{})
		}),
	}, a.showCommand(), a.diagnoseCommand(), a.historyCommand(), {
		Use:     "why PACKAGE",
		Short:   "Name the change and the request that brought a package",
		Example: "  reeve why ripgrep",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			_, err := action.ParsePackage(args[0])
			return err
		}),
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			name, _ := action.ParsePackage(args[0])
			return a.tell(ctx, s, query.Why{Package: name})
		}),
	}, {
		Use:   "doctor",
		Short: "Check this machine, and that reeve can do its work here",
		RunE:  a.withSession(a.doctor),
	}, {
		Use:    "theme-restore",
		Short:  "Show the person's theme again, at login",
		Hidden: true,
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			return theme.Restore(ctx, s.Person)
		}),
	}}
}

func each[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}
