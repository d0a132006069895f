package query

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
)

// Standing says how a change stands now: "applied", "undone by 7".
func Standing(c protocol.Change) string {
	switch {
	case c.UndoneBy != 0:
		return fmt.Sprint("undone by ", c.UndoneBy)
	case c.Outcome == protocol.OnTrial:
		return "on trial until " + plain.Minute(c.Until)
	}
	return string(c.Outcome)
}

// Wrong words troubles, a sentence each.
func Wrong(troubles []protocol.Trouble) (lines []string) {
	for _, t := range troubles {
		lines = append(lines, t.Text+".")
	}
	return lines
}

// Quoted sets a program's output off from reeve's own words.
func Quoted(output []string) (lines []string) {
	for _, line := range output {
		lines = append(lines, "  | "+line)
	}
	return lines
}

// Aftermath says, in lines, what there is to know of a change that has ended or is on trial.
func Aftermath(c protocol.Change) []string {
	lines := slices.Concat(Restored(c), c.Notes)
	say := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	say(c.Saved, "`reeve restore %d` brings back the files that were deleted or replaced.", c.ID)
	if stale := c.Stale; stale != nil {
		say(len(stale.Services) > 0, "Still running old code, until restarted: %s.", plain.List(stale.Services))
		say(len(stale.UntilReboot) > 0, "Still running old code, until a reboot: %s.", plain.List(stale.UntilReboot))
		say(stale.Logins, "Some programs outside the system's services run old code, until you log in again or reboot.")
	}
	say(c.Reboot != "", "A reboot is due: %s.", c.Reboot)
	return lines
}

// Restored says, in lines, what a change left wrong, and then what its rollback did and did not restore.
func Restored(c protocol.Change) (lines []string) {
	part := func(heading string, items []string) {
		if len(items) == 0 {
			lines = append(lines, heading+": none.")
			return
		}
		lines = append(lines, heading+":")
		for _, item := range items {
			lines = append(lines, "  "+item)
		}
	}
	if len(c.Wrong) > 0 {
		part("Left wrong", Wrong(c.Wrong))
	}
	if r := c.Rollback; r != nil {
		part("System state restored", r.System)
		part("Data restored", r.Data)
		part("Outside effects not undone", r.Outside)
	}
	return lines
}
