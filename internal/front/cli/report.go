package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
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
	}, a.showCommand(), a.historyCommand(), {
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
		Short: "Check that reeve can do its work here",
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

func (a *app) doctor(ctx context.Context, s *request.Session, _ []string) error {
	findings := s.Doctor(ctx)
	if a.json {
		if err := a.printJSON(findings); err != nil {
			return err
		}
	}
	problems := 0
	for _, f := range findings {
		if f.Level == host.Problem {
			problems++
		}
		if a.json {
			continue
		}
		a.prosef(a.out, map[host.Level]style{host.Notice: yellow, host.Problem: red}[f.Level], "%-7s  %s: %s", f.Level, f.Code, f.Message)
		if f.Remedy != "" {
			a.prosef(a.out, "", "         %s", f.Remedy)
		}
	}
	if problems > 0 {
		return fault.Failed("%d of %d checks found a problem", problems, len(findings))
	}
	return nil
}
