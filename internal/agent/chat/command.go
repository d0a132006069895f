package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/command"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/sandbox"
)

// Limits on a command.
const (
	maxCommandTime   = 2 * time.Minute
	maxCommandOutput = 256 << 10 // bytes on each stream
)

type commandArguments struct {
	Argv    []string `json:"argv" doc:"the program, then each argument"`
	Dir     string   `json:"dir,omitzero" path:"read" doc:"the folder to run it in"`
	Writes  bool     `json:"writes,omitzero" doc:"it must change files, all inside dir"`
	Wide    bool     `json:"wide,omitzero" doc:"let it see all that you may read, which is slow"`
	Secrets []string `json:"secrets,omitzero" doc:"variables to set, each NAME=secret://HANDLE"`
}

func (c *Conversation) runCommand(a commandArguments) (Step, error) {
	step := Step{Title: "run " + quote(a.Argv)}
	run := sandbox.Command{Argv: slices.Clone(a.Argv), Dir: c.abs(a.Dir), Timeout: maxCommandTime, MaxOutput: maxCommandOutput}
	for i, arg := range run.Argv {
		if arg == "~" || strings.HasPrefix(arg, "~/") {
			run.Argv[i] = c.fence.Home() + arg[1:]
		}
	}
	ruling := command.Judge(run.Argv, command.Place{Dir: run.Dir, Home: c.fence.Home()}, c.Policy.Commands)
	if ruling.Verdict == policy.Refuse {
		return step, fault.Refused("cannot run the command: %s", ruling.Reason)
	}
	if a.Dir != "" {
		dir, err := c.fence.Open(run.Dir)
		if err != nil {
			return step, err
		}
		dir.Close()
		step.Title += " in " + c.fence.Short(run.Dir)
	}
	var notes []string
	run.Show, notes = c.view(run.Argv, run.Dir, a)
	notes = append(notes, unseen(run.Argv)...)
	if real, err := filepath.EvalSymlinks(run.Dir); err == nil {
		run.Dir = real
	}
	step.Label = provenance.Label{Kind: provenance.Command, Source: "of " + filepath.Base(a.Argv[0]), Class: policy.Machine}
	writes := a.Writes || ruling.Operation != ""
	if writes || len(run.Show) > 0 {
		step.Label.Class = policy.Personal // what can read the person's files can print them
	}
	if len(a.Secrets) > 0 {
		if writes {
			return step, fault.Refused("cannot run the command: one that is given a secret may not write")
		}
		step.Title, step.Effect.Reach = step.Title+" with "+quote(a.Secrets), policy.Own
	}
	var folder string
	if writes {
		if decision := c.decide(policy.Agent, policy.Effect{Reach: policy.Own}); decision.Verdict == policy.Refuse {
			return step, fault.Refused("cannot run a command that writes: %s", decision.Reason)
		}
		var err error
		if folder, err = c.folderToCopy(run, ruling.Targets); err != nil {
			return step, err
		}
	}
	step.Do = func(ctx context.Context) (string, error) {
		var err error
		if run.Env, err = c.secrets(ctx, a.Secrets, run.Argv); err != nil {
			return "", err
		}
		if writes {
			return c.executeOnCopy(ctx, run, folder, ruling)
		}
		output, err := c.execute(ctx, run)
		for _, note := range notes {
			output += "\n[" + note + "]"
		}
		return output, err
	}
	return step, nil
}

// folderToCopy returns the folder in which a command may write: the one that it
// runs in or, failing that, the one that holds what it names.
func (c *Conversation) folderToCopy(run sandbox.Command, targets []string) (string, error) {
	writable := func(path string) error {
		_, err := c.fence.Resolve(path, fence.Write)
		return err
	}
	for _, target := range targets {
		if err := writable(target); err != nil {
			return "", err
		}
	}
	here := writable(run.Dir)
	if here == nil && !slices.ContainsFunc(targets, func(t string) bool { return !fence.Within(t, run.Dir) }) {
		if top := c.repository(run.Dir); slices.Contains(run.Argv, "git") && writable(top) == nil {
			return top, nil
		}
		return run.Dir, nil
	}
	named := targets
	if len(named) == 0 {
		named = run.Argv[1:]
	}
	for _, arg := range slices.Backward(named) {
		path := c.fence.Abs(arg, run.Dir)
		if _, err := os.Stat(filepath.Join(path, ".git")); err == nil && slices.Contains(run.Argv, "git") && writable(path) == nil {
			return path, nil
		}
		for dir := filepath.Dir(path); writable(dir) == nil; dir = filepath.Dir(dir) {
			if _, err := os.Stat(dir); err == nil {
				return dir, nil
			}
		}
	}
	if here == nil {
		return run.Dir, nil
	}
	return "", fault.From(here).Then("Give the folder that the command writes in as dir.")
}

func (c *Conversation) executeOnCopy(ctx context.Context, run sandbox.Command, folder string, ruling command.Ruling) (string, error) {
	var err error
	if run.Copy, err = c.sandbox.Copy(ctx, folder); err != nil {
		return "", err
	}
	defer run.Copy.Close()
	output, err := c.execute(ctx, run)
	if err != nil {
		return output, fault.From(err).Then("Nothing was written.")
	}
	edits, left, err := run.Copy.Edits()
	if err != nil {
		return output, err
	}
	if len(left) > 0 {
		output += "\n[links, special files and protected names are not carried over: " + plain.Clip(plain.List(left), 500) + "]"
	}
	w, err := c.scribe.Plan(edits...)
	if err != nil {
		return output, err
	}
	var asks []string
	if ruling.Verdict == policy.Confirm {
		asks = []string{ruling.Reason}
	}
	if err := c.write(ctx, w, asks); err != nil {
		return output, err
	}
	return output + "\n[done: " + w.Summary() + "]", nil
}

// execute returns what the command printed. A status other than 0 is part of that, and no error.
func (c *Conversation) execute(ctx context.Context, run sandbox.Command) (string, error) {
	var out lockedBuffer
	run.Stdout, run.Stderr = &out, &out
	err := c.sandbox.Run(ctx, run)
	output := out.buffer.String()
	switch exit, exited := errors.AsType[*process.ExitError](err); {
	case exited:
		if output += fmt.Sprintf("\n[exit status %d]", exit.Code); strings.Contains(exit.Stderr, "Read-only file system") && run.Copy == nil {
			output += "\n[to change files, set writes and dir]"
		}
		return output, nil
	case errors.Is(err, process.ErrOutput) || errors.Is(err, process.ErrTimeout):
		// Its last line may end in the middle of a credential.
		return output[:strings.LastIndexByte(output, '\n')+1], fault.Failed("the command was stopped: %w", errors.Unwrap(err))
	case err != nil:
		return "", err
	}
	return output, nil
}

// secrets returns the environment for the handles. It pins argv's program to the path that they are bound to,
// since a link such as /proc/self/cwd leads elsewhere in the sandbox. One of the system's keeps its name.
func (c *Conversation) secrets(ctx context.Context, wanted, argv []string) (env []string, err error) {
	if len(wanted) > 0 && !filepath.IsAbs(argv[0]) {
		if strings.Contains(argv[0], "/") {
			return nil, fault.Refused("cannot give a secret to a program that is named by a relative path")
		} else if argv[0], err = process.Find(argv[0]); err != nil {
			return nil, err
		}
	}
	if found, _ := process.Find(filepath.Base(argv[0])); len(wanted) > 0 && argv[0] != found {
		real, err := filepath.EvalSymlinks(argv[0])
		if err != nil {
			return nil, fault.Failed("cannot run %s: it is not there", argv[0])
		}
		argv[0] = real
	}
	for _, entry := range wanted {
		name, handle, _ := strings.Cut(entry, "=")
		if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" || strings.HasPrefix(name, "LD_") ||
			!strings.HasPrefix(handle, secret.HandlePrefix) {
			return nil, fault.Usage("%.80q is not of the form NAME=secret://HANDLE", entry)
		}
		value, err := c.Machine.Secret(ctx, handle, argv[0])
		if err != nil {
			return nil, err
		}
		env = append(env, name+"="+string(value))
	}
	return env, nil
}

// quote shows arguments so that it is plain where each ends.
func quote(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if quoted := strconv.Quote(word); word == "" || len(quoted) != len(word)+2 || strings.ContainsAny(word, " '") {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

// A lockedBuffer takes both of a command's streams.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}
