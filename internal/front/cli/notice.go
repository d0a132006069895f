package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/history"
	"reeve/internal/desktop/notify"
	"reeve/internal/query"
)

// noticeCommands has what the login message and the desktop run. It reads one file and calls
// no service, so that it works for every account, and a keeper that is stuck holds up no login.
func (a *app) noticeCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "updates-notice", Short: "Say what automatic updates did, at login", Hidden: true}
	desktop := cmd.Flags().Bool("desktop", false, "show it as a notification, once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		record, err := history.Store{Dir: layout.State}.Automatic()
		rows := query.Notice(record, time.Now())
		if err != nil || len(rows) == 0 {
			return err
		}
		var lines []string
		for _, row := range rows {
			lines = append(lines, plain.Line(strings.Join(row.Cells, " ")))
		}
		if !*desktop {
			a.printf("\n%s", "reeve: "+strings.Join(lines, "\nreeve: "))
			return nil
		}
		// It is news when a change is made, a failure begins or more is left out, and each day while they keep failing.
		failing := rows[0].Tone == query.Bad
		news := fmt.Sprintln(record.Seen, record.Failures > 0, len(record.Aside))
		if failing {
			news += time.Now().Format(time.DateOnly)
		}
		return tellDesktop(cmd.Context(), news, strings.Join(lines, "\n"), failing)
	}
	return []*cobra.Command{cmd}
}

// tellDesktop shows a message, unless the last that this person was shown had the same mark.
func tellDesktop(ctx context.Context, mark, text string, failing bool) error {
	person, err := account.Person()
	if err != nil {
		return err
	}
	told := filepath.Join(person.StateDir(), "updates-notice")
	if last, _ := os.ReadFile(told); string(last) == mark {
		return nil
	}
	summary := "Automatic updates"
	if failing {
		summary += " are failing"
	}
	note := notify.Note{Title: summary, Body: text, Urgent: failing}
	err = notify.Send(ctx, note)
	for tries := 0; err != nil && tries < 6 && ctx.Err() == nil; tries++ { // at login, the desktop may not be listening yet
		time.Sleep(5 * time.Second)
		err = notify.Send(ctx, note)
	}
	if err != nil {
		return err
	} else if err := durable.Mkdir(person.StateDir(), 0o700); err != nil {
		return err
	}
	return durable.Write(told, []byte(mark), 0o600)
}
