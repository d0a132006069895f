package cli

import "github.com/spf13/cobra"

func (a *app) catalogueCommands() []*cobra.Command { return nil }
