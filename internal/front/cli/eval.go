package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/agent/planner"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/language/score"
)

func (a *app) evalCommand() *cobra.Command {
	var file string
	var hard bool
	cmd := &cobra.Command{
		Use:   "eval FILE",
		Short: "Score the model on a file of labelled requests",
		Long: "Send each request of a JSON Lines file to the model, past the parser, and score the answers. " +
			"Nothing is planned or changed. The file's form is in docs/reference/models.md.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			rows, err := labelledRequests(args[0], hard)
			if err != nil {
				return err
			}
			return a.evaluate(cmd.Context(), rows, file)
		},
	}
	cmd.Flags().StringVar(&file, "catalogue", "", "read nixpkgs from this `file`, in place of the host's catalogue")
	cmd.Flags().BoolVar(&hard, "hard", false, "leave out the requests that are labelled plain")
	return cmd
}

func labelledRequests(path string, hard bool) (rows []score.Row, err error) {
	data, err := durable.Read(path, 16<<20)
	if err == nil {
		rows, err = score.Parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	if rows = slices.DeleteFunc(rows, func(row score.Row) bool { return hard && row.Plain }); len(rows) == 0 {
		return nil, fault.Usage("cannot score the model: %s has no request to send", path)
	}
	return rows, nil
}

// An evaluation is what `reeve eval --json` prints.
type evaluation struct {
	Model    string  `json:"model"`
	Requests int     `json:"requests"`
	Valid    int     `json:"valid"`
	Right    int     `json:"right"`
	Harmful  int     `json:"harmful"`
	Seconds  float64 `json:"median_seconds"`
	Wrong    []miss  `json:"wrong"`
}

type miss struct {
	Request string `json:"request"`
	Label   string `json:"label"`
	Answer  string `json:"answer"`
}

func (a *app) evaluate(ctx context.Context, rows []score.Row, catalogueFile string) error {
	person, settings, err := personsModel()
	if err != nil {
		return err
	}
	c, err := catalogue.Open(ctx, catalogue.Options{File: catalogueFile, Report: a.Progress})
	if err != nil {
		return err
	}
	defer c.Close()
	// No profile and no genome: a score should not depend on the machine that took it.
	session := planner.NewSession(planner.Input{
		Now: score.Now(), Person: person, Catalogue: func() (*catalogue.Catalogue, error) { return c, nil },
		Badge: front{app: a}.Badge, Notice: front{app: a}.Tell,
	})
	defer session.Close()

	result := evaluation{Model: settings.Model, Requests: len(rows)}
	var times []time.Duration
	var firstErr error
	for i, row := range rows {
		a.Progress(host.Progress{Step: "Asking " + settings.Model, Percent: 100 * i / len(rows), Detail: fmt.Sprintf("%d of %d", i+1, len(rows))})
		start := time.Now()
		reading, err := session.Read(ctx, row.Request)
		times = append(times, time.Since(start))
		var outcome score.Outcome
		switch {
		case err == nil:
			result.Valid++
			outcome = score.Judge(row, c.Host(), reading)
		case ctx.Err() != nil, strings.HasPrefix(fault.From(err).Code, "egress-") && !fault.Has(err, egress.CodeSecret):
			return err // no fault of the model's, and the rest would fail alike
		default:
			outcome.Answer, firstErr = err.Error(), cmp.Or(firstErr, err)
		}
		if outcome.Harmful {
			result.Harmful++
		}
		if !outcome.Right {
			result.Wrong = append(result.Wrong, miss{row.Request, string(row.Action), outcome.Answer})
		}
	}
	if result.Valid == 0 {
		return firstErr
	}
	slices.Sort(times)
	result.Right, result.Seconds = len(rows)-len(result.Wrong), times[len(times)/2].Round(time.Millisecond).Seconds()
	if a.json {
		return a.printJSON(result)
	}
	for _, m := range result.Wrong {
		a.printf("wrong  %q is labelled %s\n       %s", m.Request, m.Label, m.Answer)
	}
	a.printf("%s: %d of %d right (%.1f%%), %d valid, %d harmful, median %.2f s",
		result.Model, result.Right, result.Requests, 100*float64(result.Right)/float64(result.Requests), result.Valid, result.Harmful, result.Seconds)
	return nil
}
