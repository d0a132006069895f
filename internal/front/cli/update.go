package cli

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"reeve/internal/admin"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) updateCommands() []*cobra.Command {
	var check bool
	update := &cobra.Command{
		Use:   "update",
		Short: "Check for updates or, with a channel, take what its owner has signed",
		Long: "Fetches the package lists, and says what `reeve upgrade` would bring. Where /etc/reeve/channel.toml names a signed " +
			"channel, it follows that instead: reeve's release or, on NixOS, nixpkgs and its cache keys.",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			offer, err := admin.Of(s).Offer(ctx)
			if fault.Has(err, "no-channel") {
				return a.tell(ctx, s, query.Show{Topic: "updates"})
			} else if err != nil {
				return err
			} else if check {
				return a.showOffer(offer)
			}
			return a.showChanged(admin.Of(s).Update(ctx, offer, request.Terms{Trial: a.trial}))
		}),
	}
	update.Flags().BoolVar(&check, "check", false, "say what the channel offers, and change nothing")

	models := &cobra.Command{Use: "model", Short: "List the channel's models, or pull one for Ollama"}
	models.AddCommand(
		&cobra.Command{Use: "list", Short: "List the models that the channel has signed", RunE: a.withSession(a.listModels)},
		&cobra.Command{Use: "pull NAME", Short: "Download a model, check it, and hand it to Ollama", Args: cobra.ExactArgs(1), RunE: a.withSession(a.pullModel)},
	)
	return []*cobra.Command{update, models}
}

func (a *app) showOffer(offer admin.Offer) error {
	if a.json {
		return a.printJSON(offer)
	}
	a.printf("%s", offer)
	if offer.Nixpkgs != "" {
		a.printf("  nixpkgs    %s", offer.Nixpkgs)
	}
	for _, key := range offer.CacheKeys {
		a.printf("  cache key  %s", key)
	}
	return nil
}

func (a *app) listModels(ctx context.Context, s *request.Session, _ []string) error {
	offer, err := admin.Of(s).Offer(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(offer.Models)
	case len(offer.Models) == 0:
		a.notef("The channel lists no models.")
	}
	width := 0
	for _, m := range offer.Models {
		width = max(width, len(m.Name))
	}
	for _, m := range offer.Models {
		a.printf("%-*s  %7s  %s", width, m.Name, humanize.Bytes(uint64(m.Size)), plain.Clip(m.Summary, 100))
	}
	return nil
}

func (a *app) pullModel(ctx context.Context, s *request.Session, args []string) error {
	m, err := admin.Of(s).Pull(ctx, args[0])
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(m)
	}
	a.printf("Ollama has %s. To use it: reeve provider set ollama --model %[1]s", m.Name)
	return nil
}
