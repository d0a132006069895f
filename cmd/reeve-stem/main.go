// Command reeve-stem performs one typed operation for reeve-keeper, and exits.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"reeve/internal/core/stem"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("reeve-stem: ")
	if len(os.Args) > 1 {
		log.Fatal("this program takes no arguments")
	}
	syscall.Umask(0o022)
	// The keeper may die while the stem works, and take the stem's standard error with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := stem.Serve(ctx, ".", stem.Operations()); err != nil {
		log.Fatal(err)
	}
}
