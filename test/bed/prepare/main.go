// Command prepare makes the root file systems that the beds boot from, and fetches the real packages that tests install.
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"

	"golang.org/x/sync/errgroup"

	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/soak"
)

func main() {
	all := flag.Bool("soak", false, "also fetch the packages that only `make soak` installs")
	flag.Parse()
	log.SetFlags(0)
	if _, err := exec.LookPath("mmdebstrap"); err != nil || os.Geteuid() != 0 {
		log.Print("Beds need root and mmdebstrap: the tests that boot one will skip.")
		return
	}
	var releases errgroup.Group
	releases.Go(bed.Debian12.Prepare)
	releases.Go(bed.Debian13.Prepare)
	if err := releases.Wait(); err != nil {
		log.Fatalf("cannot make a bed's root: %v", err)
	}
	if err := archive.Prepare(soak.Lines(*all)...); err != nil {
		log.Fatalf("cannot fetch from Debian's archive: %v", err)
	}
}
