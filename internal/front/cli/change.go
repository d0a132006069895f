package cli

import "github.com/spf13/cobra"

func (a *app) changeCommands() []*cobra.Command {
	return []*cobra.Command{wordy(&cobra.Command{Use: "do WORDS…"})}
}
