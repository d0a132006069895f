package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) showCommand() *cobra.Command {
	long := "Answer a question about this machine. It needs no model, and changes nothing.\n\nThe topics:"
	for _, topic := range query.Topics() {
		long += fmt.Sprintf("\n  %-17s  %s", topic[0], topic[1])
	}
	return &cobra.Command{
		Use:       "show TOPIC [SUBJECT]",
		Short:     "Answer a question about packages, services, logs, ports, disks or devices",
		Long:      long,
		Example:   "  reeve show service nginx\n  reeve show owner /usr/bin/dig\n  reeve show ports 80\n  reeve show history yesterday",
		ValidArgs: action.Topic("").Values(),
		Args: func(_ *cobra.Command, args []string) error {
			_, err := showOf(args)
			return err
		},
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			q, _ := showOf(args)
			return a.tell(ctx, s, q)
		}),
	}
}

// showOf reads the arguments of show. Those that it turns down are read as a sentence: `reeve show me a photo editor`.
func showOf(args []string) (q query.Show, err error) {
	if len(args) > 0 {
		q = query.Show{Topic: action.Topic(strings.ToLower(args[0])), Subject: strings.Join(args[1:], " ")}
	}
	// In "show disk usage" and "show installed packages", the last word is no subject.
	if slices.Contains(strings.Fields("usage use space info status list all packages programs apps software available open"), q.Subject) {
		if bare := (query.Show{Topic: q.Topic}); bare.Check() == nil {
			return bare, nil
		}
	}
	if _, notTime := query.Since(q.Subject, time.Now()); q.Check() == nil && len(args) > 2 && (q.Topic != "history" || notTime != nil) &&
		q.Topic != "generations" && q.Topic != "option" {
		return q, errors.New("show takes one subject")
	}
	return q, q.Check()
}

// changesOf reads a change's number, the mark of another program's, a time or a package's name.
func changesOf(args []string) (q query.Changes, err error) {
	if q.Change, err = changeNumber(args); err == nil || len(args) != 1 {
		return q, err
	} else if action.IsRun(args[0]) {
		return query.Changes{Run: args[0]}, nil
	} else if t, notTime := query.Since(args[0], time.Now()); notTime == nil {
		return query.Changes{Since: t}, nil
	} else if _, notName := action.ParsePackage(args[0]); notName == nil && strings.Trim(args[0], "0123456789-") != "" {
		return query.Changes{Package: args[0]}, nil
	}
	return q, err
}

func (a *app) historyCommand() *cobra.Command {
	var since string
	var all bool
	cmd := &cobra.Command{
		Use:        "history [CHANGE]",
		SuggestFor: []string{"log", "logs", "changes"},
		Short:      "List every change, oldest first",
		Long:       "List reeve's changes, oldest first. Given a change's number, or the mark of another program's, list its packages. Given a package, list what moved it.",
		Example:    "  reeve history 3\n  reeve history --all\n  reeve history --since monday",
		Args: func(_ *cobra.Command, args []string) error {
			_, err := changesOf(args)
			return err
		},
	}
	cmd.RunE = a.withSession(func(ctx context.Context, s *request.Session, args []string) (err error) {
		q, _ := changesOf(args)
		if cmd.Flags().Changed("since") {
			if q.Since, err = query.Since(since, time.Now()); err != nil {
				return err
			}
		} else if len(args) == 0 && !all {
			return a.tell(ctx, s, query.History{})
		}
		if q.Change != 0 && !q.Since.IsZero() {
			return fault.Usage("--since and a change's number contradict each other")
		}
		return a.tell(ctx, s, q)
	})
	cmd.Flags().BoolVar(&all, "all", false, "also list what apt and other programs have done")
	cmd.Flags().StringVar(&since, "since", "", "list all that changed since this `TIME`, such as yesterday or 2027-03-10")
	return cmd
}
