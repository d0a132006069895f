// Command prepare fetches and indexes the package lists that the labelled requests are scored on.
package main

import (
	"context"
	"log"
	"os/exec"

	"reeve/test/requests"
)

func main() {
	log.SetFlags(0)
	if _, err := exec.LookPath("apt-get"); err != nil {
		log.Print("There is no apt here: the labelled requests will not be scored.")
		return
	}
	c, err := requests.Debian(context.Background(), true)
	if err != nil {
		log.Fatalf("cannot prepare the catalogue for the labelled requests: %v", err)
	}
	c.Close()
}
