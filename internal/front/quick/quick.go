// Package quick is the program that a person starts. It answers what takes less time than starting the whole command line
// would, and otherwise becomes that: reeve-cli, which gives the same answers.
package quick

import (
	"fmt"
	"os"
	"syscall"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// Main runs reeve with the given arguments, its own name first, and returns its exit code.
func Main(args []string) int {
	switch {
	case len(args) > 2 && args[1] == "search":
		if answered, err := searchFor(args[2:]); answered {
			return exit(err)
		}
	case len(args) == 4 && args[1] == "command-not-found" && args[2] == "--":
		fmt.Fprintln(os.Stderr, plain.Text(NotFound(args[3])))
		return NotFoundCode
	}
	program, err := process.Sibling("reeve-cli")
	if err == nil {
		err = fault.Failed("cannot run %s: %w", program, syscall.Exec(program, args, os.Environ()))
	}
	return exit(err)
}

func exit(err error) int {
	if err != nil {
		f := fault.From(err)
		fmt.Fprintln(os.Stderr, plain.Text("reeve: "+f.Message))
		if f.Remedy != "" {
			fmt.Fprintln(os.Stderr, f.Remedy)
		}
	}
	return fault.ExitCode(err)
}
