package cli

import (
	"context"
	"io"
	"os"
	"strconv"

	"reeve/internal/base/process"
)

// Authenticate starts polkit's text agent, since a console or an SSH session
// has no other. Where it cannot, the keeper says that nobody could be asked.
func (f front) Authenticate(ctx context.Context) (done func()) {
	if !f.canAsk() {
		return func() {}
	}
	ready, registered, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer ready.Close()
	args := []string{"--process", strconv.Itoa(os.Getpid()), "--notify-fd", "3"}
	// A desktop's own dialog comes first. Elsewhere the agent must not be a
	// fallback: polkit ignores those for a process outside any login session.
	if kind := os.Getenv("XDG_SESSION_TYPE"); kind == "wayland" || kind == "x11" {
		args = append(args, "--fallback")
	}
	f.endProgress()
	agent, err := process.Command{
		Program: "pkttyagent", Args: args, Env: []string{"LC_ALL=C.UTF-8"},
		Stdin: f.in, Stdout: f.errOut, Files: []*os.File{registered}, Terminal: true, Timeout: process.Forever,
	}.Start(ctx)
	registered.Close()
	if err != nil {
		return func() {}
	}
	io.Copy(io.Discard, ready)
	return func() {
		agent.Stop()
		agent.Wait()
	}
}
