// Command reeve-window is reeve's window, in GTK 4 and libadwaita.
package main

import (
	"os"

	"reeve/internal/front/window"
)

func main() { os.Exit(window.Main(os.Args[1:])) }
