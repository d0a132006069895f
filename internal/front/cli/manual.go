package cli

import "github.com/spf13/cobra"

// Commands returns the tree of commands, from which the man pages and the
// shell completions are made. It is not for running them.
func Commands() *cobra.Command { return new(app).root() }
