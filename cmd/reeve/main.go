// Command reeve changes a Linux machine from plain words, shows exactly what
// will change, and undoes it.
package main

import (
	"os"

	"reeve/internal/front/quick"
)

func main() { os.Exit(quick.Main(os.Args)) }
