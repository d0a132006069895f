//go:build models

package mcp

import (
	"flag"
	"os/exec"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

var python = flag.String("python", "", "a Python that has the package mcp; `make test-clients` sets it")

func TestRealPythonClientProposesAndAsksForTheOutcome(t *testing.T) {
	repo := aptrepo.New(t, aptrepo.Package{Name: "hello"})
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	server := b.Command("reeve", "mcp", "--client", "python")
	product.Run(t, exec.Command(*python, append([]string{"testdata/client.py"}, server.Args...)...)).Exits(0).
		Says("tools: diagnose history outcome plan propose", "progress: Waiting", "outcome: waiting", "refused: True")
}
