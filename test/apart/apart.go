// Package apart keeps a test from the reeve of the machine that runs it. Where that has a policy, a
// history, a service or secrets, importing the package starts the test again with empty folders in their
// place, in a mount namespace of its own. Package product imports it, so whole-product tests need not.
package apart

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/base/layout"
)

// marker is set for the second start.
const marker = "REEVE_TEST_APART"

// folders lists those of the machine's that hold something of reeve's.
func folders() (found []string) {
	for _, dir := range []string{layout.Config, layout.State, layout.Cache, layout.Run, "/dev/shm/reeve-secrets"} {
		if _, err := os.Stat(dir); err == nil {
			found = append(found, dir)
		}
	}
	if enabled, _ := filepath.Glob("/etc/systemd/system/sockets.target.wants/reeve-*"); len(enabled) > 0 {
		found = append(found, filepath.Dir(enabled[0]))
	}
	return found
}

func init() {
	// A test's program also plays other parts, in beds and sandboxes. Only `go test` gives it such flags.
	if os.Getenv(marker) != "" || !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.") }) {
		return
	}
	hidden := folders()
	if len(hidden) == 0 {
		return
	}
	args := []string{"bwrap", "--dev-bind", "/", "/"}
	for _, dir := range hidden {
		args = append(args, "--tmpfs", dir)
	}
	if os.Geteuid() == 0 { // bubblewrap would take from root what beds need
		args = []string{"unshare", "--mount", "sh", "-ec", `for dir in $0; do mount -t tmpfs -o mode=755 apart "$dir"; done; exec "$@"`, strings.Join(hidden, " ")}
	}
	program, err := exec.LookPath(args[0])
	if err == nil {
		err = syscall.Exec(program, append(args, os.Args...), append(os.Environ(), marker+"=1"))
	}
	log.Fatalf("cannot hide %v from the test: %v", hidden, err)
}
