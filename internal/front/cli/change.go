package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/agent/planner"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/language"
	"reeve/internal/request"
)

func (a *app) changeCommands() []*cobra.Command {
	do := wordy(&cobra.Command{
		Use:     "do WORDS…",
		Short:   "Treat all the words as a request, even if the first is a command's name",
		Example: "  reeve do search and destroy",
		RunE:    a.do,
	})
	plan := wordy(&cobra.Command{
		Use:     "plan WORDS…",
		Short:   "Show the review of a request, and change nothing",
		Example: "  reeve plan install gimp\n  reeve plan --json upgrade",
		RunE:    a.withReading(a.plan),
	})
	explain := wordy(&cobra.Command{
		Use:     "explain WORDS…",
		Short:   "Show the typed action that the words stand for",
		Example: "  reeve explain --json I need dig",
		RunE:    a.withReading(a.explain),
	})
	explain.Flags().StringVar(&a.catalogueFile, "catalogue", "", "read nixpkgs from this `FILE` of nix-env's JSON, not the host's catalogue")
	explain.Flags().StringVar(&a.now, "now", "", "count dates from this local `TIME`, such as 2027-03-10T09:00")
	undo := &cobra.Command{
		Use:     "undo [CHANGE]",
		Short:   "Take back the last change, or that one alone",
		Example: "  reeve undo\n  reeve undo 3\n  reeve undo the upgrade of curl\n  reeve undo everything since monday",
		Args: func(_ *cobra.Command, args []string) error {
			_, err := changeNumber(args)
			return err
		},
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			id, _ := changeNumber(args)
			words := strings.Join(append([]string{"undo"}, args...), " ")
			return a.perform(ctx, s, words, language.Reading{Action: action.Undo{Change: id}, Origin: language.Parser, Exact: true})
		}),
	}
	keep := &cobra.Command{
		Use:   "keep",
		Short: "Confirm the change that is on trial, or keep what is being tried",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			return a.showChanged(s.Keep(ctx))
		}),
	}
	return []*cobra.Command{do, plan, explain, undo, keep}
}

// do performs a request, unless its words are more likely a mistyped command.
func (a *app) do(cmd *cobra.Command, args []string) error {
	slip := mistyped(cmd.Root(), args)
	return a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
		words := strings.Join(args, " ")
		if a.sudo && slip == nil && s.NeedsRoot(words) {
			elevate(os.Args[1:])
		}
		if slip != nil && !a.model {
			s.Options.NoModel = true
		}
		return a.read(ctx, s, words, func(ctx context.Context, s *request.Session, words string, reading language.Reading) error {
			if slip != nil && !a.model && reading.Action.Kind() != (action.Refuse{}).Kind() && !readable(reading) {
				return slip
			} else if err := misused(cmd.Root(), args); err != nil && reading.Unknown {
				return err
			}
			return a.perform(ctx, s, words, reading)
		})
	})(cmd, args)
}

// readable reports whether the parser made more of some words than a guess at a package or at a question.
func readable(reading language.Reading) bool {
	switch reading.Action.(type) {
	case action.Question:
		return false
	case action.Unclear:
		return !reading.Unknown
	}
	return len(reading.Guesses) == 0
}

func changeNumber(args []string) (int, error) {
	if len(args) == 0 {
		return 0, nil
	}
	id, err := strconv.Atoi(strings.TrimPrefix(args[0], "#"))
	if len(args) > 1 || err != nil || id < 1 || action.Validate(action.Undo{Change: id}) != nil {
		return 0, errors.New("a change is named by its number")
	}
	return id, nil
}

type runner = func(*cobra.Command, []string) error

func (a *app) withSession(run func(context.Context, *request.Session, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case a.model && a.noModel:
			return fault.Usage("--model and --no-model contradict each other")
		case a.trial != 0 && (a.trial < time.Second || a.trial > protocol.MaxTrial):
			return fault.Usage("a trial lasts from one second to 24 hours")
		}
		s, err := a.session(cmd.Context())
		if err != nil {
			return err
		}
		s.Options = request.Options{Model: a.model, NoModel: a.noModel, Catalogue: a.catalogueFile}
		if a.showSent {
			s.Options.ShowSent = a.out
		}
		if a.now != "" {
			if s.Options.Now, err = time.ParseInLocation(action.LocalTime, a.now, time.Local); err != nil {
				return fault.Usage("--now takes a local time such as 2027-03-10T09:00")
			}
		}
		return run(cmd.Context(), s, args)
	}
}

// A reader does something with words that have been understood.
type reader = func(ctx context.Context, s *request.Session, words string, reading language.Reading) error

func (a *app) withReading(run reader) runner {
	return a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
		return a.read(ctx, s, strings.Join(args, " "), run)
	})
}

func (a *app) read(ctx context.Context, s *request.Session, words string, run reader) error {
	reading, err := s.Understand(ctx, words)
	if errors.Is(err, planner.ErrShown) {
		return nil
	} else if err != nil {
		return err
	}
	return run(ctx, s, words, reading)
}

func (a *app) perform(ctx context.Context, s *request.Session, words string, reading language.Reading) error {
	out, err := s.Perform(ctx, words, reading, a.trial)
	switch {
	case fault.Has(err, protocol.NothingToUndo):
		return a.showDone(plain.Sentence(err.Error()))
	case out.Changed != nil:
		if err = a.showChanged(*out.Changed, err); err != nil || out.Changed.Change == nil {
			return err
		} else if s.Keeper.Standalone() {
			a.warnOfDeadline(out.Changed.Change)
		}
		return a.offerRestarts(ctx, s, out.Changed.Change)
	case err != nil:
		return err
	case out.Question:
		return a.answer(ctx, words)
	case out.View != nil:
		return a.showAndOffer(ctx, s, *out.View)
	}
	return a.showDone(out.Done)
}

// offerRestarts follows a change that has gone through, so a no to the restarts is no failure.
func (a *app) offerRestarts(ctx context.Context, s *request.Session, c *protocol.Change) error {
	if a.yes || a.json {
		return nil
	}
	restarted, err := s.OfferRestarts(ctx, c)
	if err != nil && fault.From(err).Class == fault.ClassDeclined || err == nil && restarted.Review.Title == "" {
		return nil
	}
	return a.showChanged(restarted, err)
}

func (a *app) warnOfDeadline(c *protocol.Change) {
	if c.Outcome == protocol.OnTrial || c.Action == (action.Try{}).Kind() {
		a.notef("reeve's service is not installed. After a reboot, the deadline is acted on the next time reeve runs as root.")
	}
}

func (a *app) showDone(text string) error {
	if a.json {
		return a.printJSON(map[string]string{"message": text})
	}
	a.prosef(a.out, "", "%s", text)
	return nil
}

// showChanged shows what there is of a change, and passes its error on.
func (a *app) showChanged(changed request.Changed, err error) error {
	switch {
	case a.json && (err == nil || changed.Review.Title != ""):
		out := struct {
			request.Changed
			Error *fault.Error `json:"error,omitzero"`
		}{Changed: changed}
		if err != nil {
			out.Error = fault.From(err)
		}
		return cmp.Or(err, a.printJSON(out))
	case changed.Change != nil:
		a.showChange(changed.Change)
	case err == nil:
		a.showReview(a.out, changed.Review)
	}
	return err
}

func (a *app) plan(ctx context.Context, s *request.Session, words string, reading language.Reading) error {
	job, err := request.JobOf(words, reading)
	if err != nil {
		return err
	}
	s.TellGuesses(reading)
	r, err := s.Preview(ctx, job)
	if fault.Has(err, protocol.NothingToUndo) {
		r.Action, r.Nothing, r.Summary, err = reading.Action.Kind(), true, plain.Sentence(err.Error()), nil
	}
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(r)
	}
	a.showReview(a.out, r)
	return nil
}

func (a *app) explain(_ context.Context, s *request.Session, words string, reading language.Reading) error {
	job, err := request.JobOf(words, reading)
	if a.json {
		return cmp.Or(a.printJSON(reading), err)
	} else if err != nil {
		return err
	}
	typed, err := action.Encode(reading.Action)
	if err != nil {
		return err
	}
	s.TellGuesses(reading)
	how := "exactly"
	if job.Doubt != "" || job.Principal != policy.Owner {
		how = "as a guess"
	}
	a.printf("%s\nRead by the %s, %s.", typed, reading.Origin, how)
	return nil
}
