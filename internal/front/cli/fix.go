package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/language/pasted/apterror"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) fixCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fix",
		Short: "Read a build's errors, and offer the packages that it lacks",
		Long: `Read a build's errors from standard input, and offer the packages that it lacks, in one review.

An error of apt's or dpkg's leads to the diagnosis of the packages.

What is read from a log is a guess. The question is asked on the terminal, and --yes does not answer it.`,
		Example: "  make 2>&1 | reeve fix\n  reeve fix <build.log",
		RunE:    a.withSession(a.fix),
	}
}

func (a *app) fix(ctx context.Context, s *request.Session, _ []string) error {
	if term.IsTerminal(int(a.in.Fd())) {
		return fault.Usage("fix reads a command's errors from a pipe or a file").Then("Try `make 2>&1 | reeve fix`.")
	}
	if a.sudo && os.Geteuid() != 0 && s.Keeper.Standalone() { // while the log is still there to be read
		elevate(os.Args[1:])
	}
	log, err := until(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(transform.NewReader(a.in, unicode.BOMOverride(transform.Nop)), wanted.MaxText+1))
	})
	if err != nil {
		return fault.Failed("cannot read the log: %w", err)
	} else if len(log) > wanted.MaxText {
		return fault.Usage("cannot read the log: it is larger than the limit of %d MiB", wanted.MaxText>>20).
			Then("Give only its end: `make 2>&1 | tail -n 2000 | reeve fix`.")
	}
	// Standard input was the log, which must never be taken for an answer.
	if tty, err := os.Open("/dev/tty"); err == nil {
		defer tty.Close()
		a.in = tty
	}
	if printed := apterror.Lines(string(log)); printed != "" {
		v, err := s.Ask(ctx, query.Person, query.Diagnose{Area: "packages", Printed: printed})
		if err != nil {
			return err
		}
		return a.showAndOffer(ctx, s, v)
	}
	job, err := s.Fix(ctx, string(log))
	switch {
	case err != nil:
		return err
	case job == nil && strings.TrimSpace(string(log)) == "":
		return a.showDone("The log is empty. Errors reach a pipe only with 2>&1, as in `make 2>&1 | reeve fix`.")
	case job == nil:
		a.showEnd(string(log))
		return a.showDone("The log names nothing that reeve could install.")
	}
	job.Trial = a.trial
	out, err := s.Do(ctx, *job)
	if out.Changed == nil {
		return err
	}
	return a.showChanged(*out.Changed, err)
}

// showEnd shows a log's last lines, which the pipe has kept from the person.
func (a *app) showEnd(log string) {
	if !a.canAsk() {
		return
	}
	lines := strings.Split(strings.TrimSpace(log[max(len(log)-4096, 0):]), "\n")
	a.notef("The log ends:")
	for _, line := range lines[max(len(lines)-8, 0):] {
		a.write(a.errOut, dim, "  %s", plain.Clip(line, 200))
	}
}
