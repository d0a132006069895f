// Command reeve changes a Linux machine from plain words, shows exactly what
// will change, and undoes it.
package main

import (
	"os"

	"reeve/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
