package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) askCommands() []*cobra.Command {
	ask := wordy(&cobra.Command{
		Use:   "ask [WORDS…]",
		Short: "Have the model look into something with tools; without words, start a conversation",
		Example: `  reeve ask why is my disk full
  reeve ask add a Makefile to ~/projects/site`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error { return a.answer(cmd.Context(), strings.Join(args, " ")) },
	})
	return []*cobra.Command{ask, a.listenCommand(), a.policyCommand(), a.memoryCommand(), a.traceCommand()}
}
