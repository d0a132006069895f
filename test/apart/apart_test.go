package apart_test

import (
	"os"
	"os/exec"
	"testing"

	"reeve/internal/core/secret"
	"reeve/test/product"
)

func TestNoSecretIsRegistered(t *testing.T) {
	if entries, _ := os.ReadDir(string(secret.Machine())); len(entries) > 0 {
		t.Errorf("the test sees %v", entries)
	}
}

func TestATestDoesNotSeeTheMachinesSecrets(t *testing.T) {
	product.NeedRoot(t)
	const machine = `mount -t tmpfs none /run; mount -t tmpfs none /dev/shm; mkdir -p /run/reeve/secrets; touch /run/reeve/secrets/registry.json
		exec env REEVE_TEST_APART="$1" "$0" -test.v -test.run=NoSecretIsRegistered`
	run := func(already string) product.Result {
		return product.Run(t, exec.Command("unshare", "--mount", "sh", "-ec", machine, os.Args[0], already))
	}
	run("1").Exits(1).Says("registry.json")
	run("").Exits(0).Says("--- PASS")
}
