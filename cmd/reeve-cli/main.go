// Command reeve-cli is the whole command line. `reeve` becomes it for all but the quickest answers.
package main

import (
	"os"

	"reeve/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
