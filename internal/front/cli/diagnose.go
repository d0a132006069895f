package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/language/pasted/apterror"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) diagnoseCommand() *cobra.Command {
	var probe bool
	command := &cobra.Command{
		Use:   "diagnose [AREA [SUBJECT]]",
		Short: "Find out what is wrong, and offer the fix",
		Long: "Find out what is wrong: the cause, the evidence, and what changed recently. It needs no model, and sends nothing " +
			"off this machine unless you agree. On a terminal, a fix is offered with the usual review.\n\nThe areas: " + strings.Join(action.Area("").Values(), ", ") + ".",
		Example:   "  reeve diagnose service nginx\n  reeve diagnose program vlc\n  reeve diagnose packages",
		ValidArgs: action.Area("").Values(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 {
				return errors.New("diagnose takes an area and one subject")
			} else if probe && diagnoseOf(args).Area != "network" {
				return errors.New("--probe is only for `diagnose network`")
			}
			return diagnoseOf(args).Check()
		},
		RunE: a.withSession(func(ctx context.Context, s *request.Session, args []string) error {
			if probe {
				return a.diagnose(ctx, s, query.Probe{})
			}
			return a.diagnose(ctx, s, diagnoseOf(args))
		}),
	}
	command.Flags().BoolVar(&probe, "probe", false, "agree to test packets being sent to the router, the name servers and the hosts of your package sources")
	return command
}

func (a *app) diagnose(ctx context.Context, s *request.Session, q query.Query) error {
	v, err := s.Ask(ctx, query.Person, q)
	if err != nil {
		return err
	}
	return a.showAndOffer(ctx, s, v)
}

func diagnoseOf(args []string) query.Diagnose {
	args = append(args[:len(args):len(args)], "", "")
	if printed := apterror.Lines(args[1]); printed != "" && strings.EqualFold(args[0], "packages") {
		return query.Diagnose{Area: "packages", Printed: printed}
	}
	return query.Diagnose{Area: action.Area(strings.ToLower(args[0])), Subject: args[1]}
}

// showAndOffer shows an answer, and then the review of each fix that it has, until one is applied:
// after that, the rest of the diagnosis may no longer hold.
func (a *app) showAndOffer(ctx context.Context, s *request.Session, v query.View) error {
	if err := a.showView(v); err != nil || !a.canAsk() || a.yes {
		return err
	}
	if question := v.ProbeQuestion(); question != "" {
		a.printf("")
		if agreed, err := s.Front().Confirm(question); err != nil {
			return err
		} else if agreed {
			return a.diagnose(ctx, s, query.Probe{})
		}
	}
	if s.Keeper.Standalone() && os.Geteuid() != 0 {
		return nil
	}
	for _, fix := range v.Fixes() {
		a.printf("")
		job := request.Mend(fix)
		job.Trial = a.trial
		switch out, err := s.Do(ctx, job); {
		case out.Changed != nil && out.Changed.Change != nil:
			return a.showChanged(*out.Changed, err)
		case ctx.Err() != nil:
			return err
		case err != nil && fault.From(err).Class != fault.ClassDeclined:
			a.notef("reeve has no fix to offer: %v.", err)
		}
	}
	return nil
}

func (a *app) doctor(ctx context.Context, s *request.Session, _ []string) error {
	findings := s.Doctor(ctx)
	problems := 0
	for _, f := range findings {
		if f.Level == host.Problem {
			problems++
		}
	}
	if !a.json {
		a.showFindings(findings)
	} else if err := a.printJSON(findings); err != nil {
		return err
	}
	if problems > 0 {
		return fault.Failed("%d of %d checks found a problem", problems, len(findings))
	}
	return nil
}

// showFindings folds what is well into one line: its codes for a screen, and its whole text for a file.
func (a *app) showFindings(findings []host.Finding) {
	var codes, texts []string
	for _, f := range findings {
		switch {
		case f.Code == request.Unseen:
			a.prosef(a.out, dim, "%-7s  %s", f.Code, f.Message)
		case f.Level == host.Good:
			codes, texts = append(codes, f.Code), append(texts, f.Code+": "+f.Message)
		default:
			a.prosef(a.out, map[host.Level]style{host.Notice: yellow, host.Problem: red}[f.Level], "%-7s  %s: %s", f.Level, f.Code, f.Message)
			if f.Remedy != "" {
				a.prosef(a.out, "", "         %s", f.Remedy)
			}
		}
	}
	if width(a.out) > 0 {
		a.prosef(a.out, "", "%-7s  %s", "passed", strings.Join(codes, ", "))
	} else {
		a.printf("%-7s  %s", "passed", strings.Join(texts, "; "))
	}
}
