// Reeve-agent talks to a model for reeve, from inside a box that holds two sockets.
//
// The runtime would otherwise keep the cgroup's files open, and name its mappings with prctl.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
package main

import (
	"fmt"
	"os"

	"reeve/internal/agent/worker"
	"reeve/internal/base/fault"
)

func main() {
	if err := worker.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "reeve-agent:", err)
		os.Exit(fault.ExitCode(err))
	}
}
