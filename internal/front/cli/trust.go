package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/core/keeper/protocol"
	"reeve/internal/request"
)

func (a *app) trustCommands() []*cobra.Command {
	return append(a.journalCommands(), a.setupCommand(), a.lockCommand(true), a.lockCommand(false), a.exportCommand(), a.syncCommand(), a.restoreCommand())
}

func (a *app) journalCommands() []*cobra.Command {
	var acknowledge bool
	verify := &cobra.Command{
		Use:   "verify",
		Short: "Check the journal's chain and seal, and the genome's signatures",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			verified, err := s.Keeper.Verify(ctx)
			if err == nil && acknowledge && verified.SealBroken != "" {
				a.notef("Acknowledging that %s.", verified.SealBroken)
				verified, err = s.Keeper.Acknowledge(ctx)
			}
			if err == nil && a.json {
				err = a.printJSON(verified)
			}
			if err != nil {
				return err
			}
			return a.showVerified(verified)
		}),
	}
	verify.Flags().BoolVar(&acknowledge, "acknowledge", false, "put on record that you know why the seal is broken")
	return []*cobra.Command{verify, {
		Use:     "witness ['LINE']",
		Short:   "Print a line that stands for the journal so far, or check one",
		Long:    "Keep the line somewhere that this machine cannot write. Given back later, it shows whether the journal still holds that history.",
		Example: "  reeve witness\n  reeve witness 'reeve-witness-1 12 9f86…'",
		Args:    cobra.ArbitraryArgs,
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			var witness protocol.Witness
			if len(args) > 0 {
				witness.Line = cmp.Or(strings.Join(args, " "), " ") // an empty argument is a line to check, and a bad one
			}
			witness, err := s.Keeper.Witness(ctx, witness)
			switch {
			case err != nil:
				return err
			case len(args) > 0:
				return a.showDone("The journal still holds that history.")
			case a.json:
				return a.printJSON(witness)
			}
			a.printf("%s", witness.Line)
			return nil
		}),
	}}
}

// showVerified says how the journal stands, and fails where it is broken.
func (a *app) showVerified(v protocol.Verified) error {
	stream := a.out
	if a.json {
		stream = a.errOut
	}
	a.write(stream, "", "%s", v)
	return v.Err()
}
