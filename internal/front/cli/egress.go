package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/request"
)

func (a *app) egressCommands() []*cobra.Command {
	return []*cobra.Command{a.secretCommand(), a.scrubCommand(), a.airgapCommand(), a.ledgerCommand()}
}

func (a *app) airgapCommand() *cobra.Command {
	gap := airgap.In(layout.State)
	status := func(*cobra.Command, []string) error {
		on, err := gap.On()
		switch {
		case err != nil:
			return fault.Failed("%w", err).Then("Nothing goes to a cloud until that can be read.")
		case a.json:
			return a.printJSON(map[string]bool{"airgap": on})
		case on:
			a.printf("The airgap is on: reeve sends nothing to a cloud.")
		default:
			a.printf("The airgap is off.")
		}
		return nil
	}
	raise := a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
		if err := s.Keeper.RaiseAirgap(ctx); err != nil {
			return err
		}
		return status(nil, nil)
	})
	lower := a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
		if on, _ := gap.On(); on {
			if err := s.Keeper.LowerAirgap(ctx); err != nil {
				return err
			}
		}
		return status(nil, nil)
	})
	cmd := &cobra.Command{Use: "airgap", Short: "Stop or allow all of reeve's cloud traffic", RunE: status}
	cmd.AddCommand(
		&cobra.Command{Use: "on", Short: "Stop cloud traffic now, in flight included", RunE: raise},
		&cobra.Command{Use: "off", Short: "Allow cloud traffic again (the owner only)", RunE: lower},
		&cobra.Command{Use: "status", Short: "Say whether the airgap is on", RunE: status},
	)
	return cmd
}

func (a *app) ledgerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ledger", Short: "List what reeve has sent and received, and where"}
	flag := cmd.Flags().Int("limit", 0, fmt.Sprintf("list the latest `N` exchanges (50 by default, %d with --json)", egress.MaxEntries))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		limit := cmp.Or(*flag, 50)
		if a.json {
			limit = cmp.Or(*flag, egress.MaxEntries)
		}
		person, err := account.Person()
		if err != nil {
			return err
		}
		client, err := egress.Connect(cmd.Context(), person)
		if err != nil {
			return err
		}
		defer client.Close()
		entries, err := client.Ledger(cmd.Context(), limit)
		if err != nil {
			return err
		} else if len(entries) == limit && *flag == 0 {
			a.notef("These are the latest %d exchanges; see --limit.", limit)
		}
		if a.json {
			return a.printJSON(entries)
		}
		status, err := client.Status(cmd.Context())
		if err == nil {
			a.printLedger(entries, status)
		}
		return err
	}
	return cmd
}

func (a *app) printLedger(entries []ledger.Entry, status egress.Status) {
	rows := []string{"WHEN\tWHO\tHOST\tWHERE\tCLASS\tSENT\tRECEIVED\tOUTCOME"}
	names := map[uint32]string{}
	for _, e := range entries {
		if names[e.UID] == "" {
			who, _ := account.Lookup(e.UID)
			names[e.UID] = cmp.Or(who.Name, fmt.Sprint(e.UID))
		}
		size := func(n *int64) string {
			switch {
			case n == nil:
				return "?"
			case e.Outcome == ledger.Unfinished:
				return humanize.IBytes(uint64(*n)) + "+"
			}
			return humanize.IBytes(uint64(*n))
		}
		where := "local"
		if e.Cloud {
			where = "cloud"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s (%s)\t%s\t%s\t%s\t%s\t%s\t%s", e.Time.Local().Format("2006-01-02 15:04:05"),
			names[e.UID], e.Principal, cmp.Or(e.Host, "-"), where, e.Class, size(e.Sent), size(e.Received), e.Outcome))
	}
	if len(entries) == 0 {
		a.printf("Nothing has been sent.")
	} else {
		a.printColumns(rows)
	}
	if status.Stopped != "" {
		a.printf("\nCloud traffic is stopped: %s.", status.Stopped)
		return
	}
	a.printf("\nCloud traffic in the last 24 hours: %s of %s.", humanize.IBytes(uint64(status.Spent)), humanize.IBytes(uint64(status.Budget)))
	if status.Airgap {
		a.printf("The airgap is on.")
	}
}

// printColumns lines up rows whose cells are separated by tabs.
func (a *app) printColumns(rows []string) {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, strings.Join(rows, "\n"))
	w.Flush()
	a.printf("%s", table.String())
}
