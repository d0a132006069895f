package cli

import "github.com/spf13/cobra"

func (a *app) egressCommands() []*cobra.Command { return nil }
