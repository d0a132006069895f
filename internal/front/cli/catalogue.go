package cli

import (
	"context"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/query"
	"reeve/internal/request"
	"reeve/internal/search"
)

func (a *app) catalogueCommands() []*cobra.Command {
	parent := &cobra.Command{Use: "catalogue", Aliases: []string{"catalog"}, Short: "Look after the index of packages"}
	parent.AddCommand(a.catalogueUpdateCommand())
	parent.AddCommand(&cobra.Command{
		Use:   catalogue.BuildCommand,
		Short: "Build the index if it is due, or wait for the build that is under way",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.buildCatalogue(cmd.Context(), catalogue.Open)
		},
	})
	return []*cobra.Command{a.searchCommand(), a.fixCommand(), parent, a.shellHookCommand(), a.notFoundCommand()}
}

func (a *app) catalogueUpdateCommand() *cobra.Command {
	var with, without bool
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Fetch the package lists and build the index again",
		Long: `Fetch the package lists and build the index again.

reeve does this by itself when the index is missing or its sources have changed.
It changes no package, and leaves apt's own lists and configuration alone.

Contents, the lists of every package's files, are the larger part of a fetch.
A choice about them lasts. Root's is the machine's, and any other is the account's.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if with && without {
				return fault.Usage("--contents and --no-contents contradict each other")
			} else if with || without {
				if err := catalogue.UseContents(with); err != nil {
					return err
				}
			}
			if without && os.Geteuid() != 0 {
				a.notef("This account now does without Contents. To keep reviews from fetching them too, run the same with sudo.")
			}
			return a.buildCatalogue(cmd.Context(), catalogue.Update)
		},
	}
	cmd.Flags().BoolVar(&without, "no-contents", false, "do without the lists of files from now on, and stop a fetch of them")
	cmd.Flags().BoolVar(&with, "contents", false, "fetch the lists of files again from now on")
	return cmd
}

func (a *app) buildCatalogue(ctx context.Context, open func(context.Context, catalogue.Options) (*catalogue.Catalogue, error)) error {
	c, err := open(ctx, catalogue.Options{Report: a.Progress, Wait: true})
	if err != nil {
		return err
	}
	defer c.Close()
	a.catalogueWarnings(c)
	for _, gap := range c.Gaps() {
		a.notef("%s", gap.Message)
	}
	if a.json {
		return a.printJSON(map[string]any{"host": c.Host(), "packages": c.Len(), "warnings": c.Warnings, "gaps": c.Gaps()})
	}
	a.printf("The catalogue has %s.", english.Plural(c.Len(), "package", ""))
	return nil
}

func (a *app) catalogueWarnings(c *catalogue.Catalogue) {
	for _, warning := range c.Warnings {
		a.notef("reeve: %s", warning)
	}
}

func (a *app) searchCommand() *cobra.Command {
	var limit int
	cmd := wordy(&cobra.Command{
		Use:   "search WORDS…",
		Short: "Find packages by name, command, file or purpose",
		Example: `  reeve search markdown editor
  reeve search lsusb
  reeve search openssl/ssl.h
  reeve search --limit 3 --json something to record my screen`,
		RunE: a.withSession(func(ctx context.Context, s *request.Session, words []string) error {
			if limit < 1 || limit > catalogue.MaxResults {
				return fault.Usage("cannot show %d packages: --limit is from 1 to %d", limit, catalogue.MaxResults)
			}
			s.Options.Seeking = strings.Join(words, " ")
			return a.tell(ctx, s, query.Search{Query: s.Options.Seeking, Limit: limit})
		}),
	})
	cmd.Flags().StringVar(&a.catalogueFile, "catalogue", "", "search this `FILE`, the output of nix-env -qa --json --meta")
	cmd.Flags().IntVar(&limit, "limit", search.Shown, "show at most `N` packages")
	return cmd
}
