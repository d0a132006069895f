package cli

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/agent/chat/memory"
	"reeve/internal/agent/chat/trace"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/request"
)

func (a *app) memoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "memory", Short: "List or forget the agent's notes", RunE: a.asPerson(a.listMemory)}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the agent's notes", RunE: a.asPerson(a.listMemory)},
		&cobra.Command{Use: "forget [NOTE…]", Short: "Forget the notes with those numbers, or all of them",
			Args: cobra.ArbitraryArgs, RunE: a.asPerson(a.forgetMemory)},
	)
	return cmd
}

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trace", Short: "Work with the conversations that keep_traces has kept"}
	cmd.AddCommand(&cobra.Command{Use: "export FILE", Short: "Sanitize the traces, show them, and write them as JSON Lines",
		Args: cobra.ExactArgs(1), RunE: a.asPerson(a.exportTraces)})
	return cmd
}

// asPerson runs a command on the person's own files, which root does not touch.
func (a *app) asPerson(run func(context.Context, *request.Session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := a.session(cmd.Context())
		if err == nil {
			err = s.BecomePerson()
		}
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, args)
	}
}

func (a *app) listMemory(_ context.Context, s *request.Session, _ []string) error {
	notes, err := memory.List(s.Person)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(notes)
	case len(notes) == 0:
		a.notef("The agent has kept no notes.")
	}
	for _, note := range notes {
		a.printf("%3d  %s  %s", note.ID, note.Time.Local().Format("2006-01-02"), note.Text)
		if note.Tainted != "" {
			a.write(a.out, yellow, "     untrusted: written after reading %s", note.Tainted)
		}
	}
	return nil
}

func (a *app) forgetMemory(ctx context.Context, s *request.Session, args []string) (err error) {
	ids := make([]int, len(args))
	for i, arg := range args {
		if ids[i], err = strconv.Atoi(arg); err != nil {
			return fault.Usage("a note is named by its number, not %q", arg).Then("See `reeve memory list`.")
		}
	}
	if len(ids) > 0 {
		err = memory.Forget(s.Person, ids...)
	} else if err = a.confirmIfThere(ctx, "Forget every note?"); err == nil {
		err = memory.Clear(s.Person)
	}
	if err != nil {
		return err
	}
	return a.showDone("Forgotten.")
}

// confirmIfThere gives a person at a terminal a moment to think again. A script means what it says.
func (a *app) confirmIfThere(ctx context.Context, question string) error {
	if a.yes || !a.canAsk() {
		return nil
	}
	yes, err := a.confirm(ctx, question)
	if err == nil && !yes {
		return fault.Declined("declined").Unchanged()
	}
	return err
}

func (a *app) exportTraces(ctx context.Context, s *request.Session, args []string) error {
	file := args[0]
	if info, err := os.Lstat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !a.yes) {
		return fault.Failed("cannot export to %s: it exists", file).Then("Name a new file, or give --yes to replace an ordinary one.")
	}
	// A value may have been registered since its trace was kept. It goes first: with a name in it replaced, it would not be found.
	var unchecked error
	sanitize := trace.Here(s.Person).Sanitizer()
	bundle, count, err := trace.Export(s.Person, func(text string) string {
		if unchecked == nil {
			text, unchecked = s.Keeper.ScrubValues(ctx, text)
		}
		return sanitize(text)
	})
	if err = cmp.Or(err, unchecked); err != nil {
		return err
	}
	text := string(bundle)
	if count == 0 {
		a.notef("There are no traces. They are kept only under keep_traces in %s, and only of turns that read nothing untrusted.", layout.Policy)
	} else if !a.json {
		a.printf("%s", strings.TrimSuffix(text, "\n"))
		a.notef("\nThat is all of it. Names, addresses and secrets of no known shape are not found: read it before you share it.")
		err = a.confirmIfThere(ctx, "Write it to "+file+"?")
	}
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = durable.Write(file, []byte(text), 0o600)
	}
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(map[string]any{"file": file, "traces": count, "bundle": text})
	}
	a.notef("Conversations written to %s: %d. Nothing was sent.", file, count)
	return nil
}
