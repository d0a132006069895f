package apt

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// termLog is where apt keeps what packages print. It does so itself only when it gives them a terminal.
const termLog = "/var/log/apt/term.log"

// lastLines is how many lines of a failing script are shown.
const lastLines = 15

// A transcript follows what apt, dpkg and the scripts print, in the order in which they do.
type transcript struct {
	log        io.Writer // has all of it, if not nil
	start      head
	complaints head     // apt's and dpkg's own lines
	last       []string // what the first script or hook to fail printed
	failed     bool
	listing    bool // apt is naming the packages that it will move
	partial    []byte
}

// run runs a command with both of its streams in the transcript. An ExitError has the complaints.
func (t *transcript) run(ctx context.Context, command process.Command) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	command.Stdout, command.Stderr = w, w
	child, err := command.Start(ctx)
	w.Close()
	if err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		io.Copy(t, r)
	}()
	err = child.Wait()
	r.SetReadDeadline(time.Now().Add(time.Second)) // in case a script's daemon has the pipe
	<-done
	t.hear(string(t.partial))
	if exit, ok := errors.AsType[*process.ExitError](err); ok {
		exit.Stderr = string(t.complaints)
	}
	return err
}

// logged is run, with a copy in apt's log.
func (t *transcript) logged(ctx context.Context, command process.Command) error {
	if log, err := os.OpenFile(termLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640); err == nil {
		defer log.Close()
		t.log = log
	}
	return t.run(ctx, command)
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.log != nil {
		t.log.Write(p) // a full disk must not stop a rollback
	}
	t.start.Write(p)
	for _, b := range p {
		if b == '\n' || b == '\r' {
			t.hear(string(t.partial))
			t.partial = t.partial[:0]
		} else if len(t.partial) < 4096 {
			t.partial = append(t.partial, b)
		}
	}
	return len(p), nil
}

func (t *transcript) hear(line string) {
	begins := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
	}
	if begins("E: ", "W: ", "dpkg: ") || strings.Contains(line, NoSpace) {
		t.complaints.Write([]byte(line + "\n"))
	}
	t.listing = t.listing && begins("  ") || begins("The following ", "Suggested packages:", "Recommended packages:") && strings.Contains(line, "package")
	switch {
	case t.failed || strings.TrimSpace(line) == "":
	case begins("dpkg: error", "E: Problem executing scripts", "E: Sub-process", "E: Failure running script"):
		t.failed = true
	case begins("Setting up ", "Preparing to unpack ", "Unpacking ", "Processing triggers for ", "(Reading database", "Selecting previously",
		"Purging configuration files for "),
		begins("Removing ") && strings.HasSuffix(line, ") ..."):
		t.last = nil // dpkg has gone on to its next step
	case t.listing, strings.Contains(line, " newly installed, "),
		begins("Reading package lists", "Reading state information", "Building dependency tree", "Need to get ", "After this operation", "Get:", "Fetched "):
		// apt holds its own account in a buffer, so it may come before a hook's output or after it.
	default:
		t.last = append(t.last[max(len(t.last)-lastLines+1, 0):], plain.Clip(line, 300))
	}
}

// output is what the script or hook that failed had printed, if one did.
func (t *transcript) output() []string {
	if !t.failed {
		return nil
	}
	return t.last
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
