package request

import (
	"fmt"

	"reeve/internal/core/keeper/protocol"
)

// Minute is the form in which every front end shows a time.
const Minute = "2006-01-02 15:04"

// Standing says how a change stands now: "applied", "undone by 7".
func Standing(c protocol.Change) string {
	switch {
	case c.UndoneBy != 0:
		return fmt.Sprint("undone by ", c.UndoneBy)
	case c.Outcome == protocol.OnTrial:
		return "on trial until " + c.Until.Local().Format(Minute)
	}
	return string(c.Outcome)
}

// Restored says, in lines, what a rollback did and did not restore. It has none for nil.
func Restored(r *protocol.Rollback) (lines []string) {
	if r == nil {
		return nil
	}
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
	part("System state restored", r.System)
	part("Data restored", r.Data)
	part("Outside effects not undone", r.Outside)
	return lines
}
