package cli

import (
	"os"
	"syscall"

	"reeve/internal/base/process"
)

// elevate replaces this process with the same command under sudo. It returns only if it cannot.
func elevate(args []string) {
	self, err := process.Sibling("reeve")
	if err != nil {
		return
	}
	argv := append([]string{"sudo", "--", self}, args...)
	syscall.Exec("/run/wrappers/bin/sudo", argv, os.Environ()) // where NixOS keeps the one that is set-id
	if sudo, err := process.Find("sudo"); err == nil {
		syscall.Exec(sudo, argv, os.Environ())
	}
}
