package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reeve/internal/admin"
	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/request"
)

func (a *app) exportCommand() *cobra.Command {
	var options admin.ExportOptions
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Copy the genome into a new folder, signed, for another machine",
		Args:  cobra.ExactArgs(1),
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			out, err := admin.Of(s).Export(ctx, args[0], options)
			if err != nil {
				return err
			} else if a.json {
				return a.printJSON(out)
			}
			signed := "signed with " + out.SignedBy
			if out.SignedBy == "" {
				signed = "not signed"
			}
			a.printf("Exported %d files to %s, %s.", out.Files, out.Dir, signed)
			for _, what := range out.LeftOut {
				a.printf("Left out: %s.", what)
			}
			for _, name := range out.Suspects {
				a.write(a.out, yellow, "%s looks as if it holds a secret.", name)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&options.KeyFile, "key", "", keyUsage)
	cmd.Flags().BoolVar(&options.Unsigned, "unsigned", false, "do not sign it")
	return cmd
}

func (a *app) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync [DIR]",
		Short: "Review and apply the genome as you have edited it, or an exported one",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			terms := request.Terms{Trial: a.trial}
			if len(args) > 0 {
				return a.showChanged(admin.Of(s).Sync(ctx, args[0], terms))
			}
			return a.showChanged(s.Change(ctx, protocol.Request{Sync: true, Words: "sync"}, terms))
		}),
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore CHANGE",
		Short: "Put back the files that a change deleted or replaced",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			_, err := changeNumber(args)
			return err
		}),
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			id, _ := changeNumber(args)
			out, err := s.Keeper.PlanRestore(ctx, id)
			if err != nil {
				return err
			}
			r := review.Review{Action: "restore", Title: out.Title, Summary: "This puts back the saved files of " + plain.List(out.Packages) +
				", and any others that the change deleted or replaced. A file that differs now is kept as NAME.reeve-old. No service restarts. `reeve undo` does not cover it."}
			err = front{a, ctx}.Approve(ctx, request.Approval{Review: r})
			if err == nil {
				out, err = s.Keeper.Restore(ctx, id)
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(out)
			case len(out.Paths) == 0:
				a.printf("Nothing to do: the files are as they were.")
			}
			for _, path := range out.Paths {
				a.printf("Restored %s.", path)
			}
			return nil
		}),
	}
}
