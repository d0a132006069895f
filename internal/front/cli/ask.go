package cli

import "github.com/spf13/cobra"

func (a *app) askCommands() []*cobra.Command { return nil }
