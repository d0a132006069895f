// Package cli is reeve's command line.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/query"
	"reeve/internal/request"
)

// An app is one run of the command line.
type app struct {
	terminal

	// The flags that several commands share.
	yes, allowUnfree bool
	keepFailed       bool
	model, noModel   bool
	showSent         bool
	sudo, allHelp    bool
	trial            time.Duration
	catalogueFile    string
	now              string

	opened *request.Session
}

// An exitCode ends the run with that code, from a command that has said all it has to say.
type exitCode int

func (exitCode) Error() string { return "the command has reported its own result" }

// Main runs reeve with the given arguments, and returns its exit code.
func Main(args []string) int {
	a := &app{terminal: terminal{in: os.Stdin, out: os.Stdout, errOut: os.Stderr}}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	root := a.root()
	// The first Ctrl-C asks for a clean end. A second leaves at once; the keeper carries on alone.
	context.AfterFunc(ctx, stop)
	root.SetArgs(route(root, args))
	err := root.ExecuteContext(ctx)
	a.endProgress()
	if a.opened != nil {
		a.opened.Close()
	}
	if a.sudo && fault.Has(err, protocol.NeedsRoot) {
		elevate(args)
	}
	if err == nil && a.lost != nil {
		err = fault.Failed("cannot print the result: %w", a.lost).Then("The command itself ran to its end.")
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		a.complain(err)
	}
	return fault.ExitCode(err)
}

// complain reports err, and under --json also makes it the one value on standard output.
func (a *app) complain(err error) {
	f := fault.From(err)
	a.notef("reeve: %s", f.Message)
	a.showOutput(a.errOut, "", f.Output)
	if f.Remedy != "" {
		a.notef("%s", f.Remedy)
	}
	if a.json && !a.printed {
		f.Message = plain.Text(f.Message)
		a.printJSON(map[string]any{"error": f})
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "reeve WORDS…",
		Short: "Tell this machine what you want, see exactly what will change, and undo it",
		Long:  about,
		Example: `  reeve install ripgrep
  reeve I need something to edit photos
  reeve set up printing
  reeve install security updates only
  reeve set the time zone to Berlin
  reeve is nginx running
  reeve why is my disk full
  reeve what changed since Monday
  reeve undo`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: complete,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	version := root.Flags().BoolP("version", "v", false, "print reeve's version")
	overview := a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
		return a.tell(ctx, s, query.Overview{})
	})
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *version {
			a.printf("reeve %s", layout.Version)
			return nil
		}
		return overview(cmd, args)
	}
	root.SetHelpFunc(a.help)
	root.SetFlagErrorFunc(wrongFlag)
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON value, and never prompt")
	flags.BoolVarP(&a.yes, "yes", "y", false, "confirm the review of an exact request")
	flags.BoolVar(&a.allowUnfree, "allow-unfree", false, "agree to the unfree licences that the review names")
	flags.BoolVar(&a.keepFailed, "keep-failed", false, "keep a package whose own new service does not start until it is configured")
	flags.DurationVar(&a.trial, "trial", 0, "revert the change unless it is kept within this `DURATION`, such as 5m")
	flags.BoolVar(&a.model, "model", false, "send the words to the model even where the parser would do")
	flags.BoolVar(&a.noModel, "no-model", false, "never send the words to a model")
	flags.BoolVar(&a.showSent, "show-sent", false, "print exactly what would go to the model, and send nothing")
	flags.BoolVar(&a.sudo, "sudo", false, "run again through sudo if the request needs root")
	root.AddCommand(slices.Concat(
		a.changeCommands(),
		a.reportCommands(),
		a.trustCommands(),
		a.catalogueCommands(),
		a.askCommands(),
		a.mcpCommands(),
		a.providerCommands(),
		a.egressCommands(),
		a.updateCommands(),
		a.noticeCommands(),
	)...)
	checkUsage(root)
	root.InitDefaultHelpCmd() // after that, which would have it take no arguments
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			cmd.Flags().BoolVar(&a.allHelp, "all", false, "list every command and flag")
		} else if slices.Contains([]string{"do", "plan", "explain", "show", "diagnose", "why"}, cmd.Name()) {
			cmd.ValidArgs, cmd.ValidArgsFunction = nil, complete
		}
	}
	return root
}
