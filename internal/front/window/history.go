package window

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
	"reeve/internal/query"
	"reeve/internal/request"
)

// maxHistory is how many of the latest changes are listed.
const maxHistory = 100

func (v *view) drawHistory(record flow.Record) {
	// Each of these is a request, so it has its review on the request's page.
	button := func(label string, f func()) gtk.Object {
		return v.button(label, func() {
			f()
			v.turnTo("request")
		})
	}
	var parts, proposed, changes []gtk.Object
	for _, p := range record.Proposed {
		title := fmt.Sprintf("%s proposes: %s", p.Client, query.Deeds(p.Action.Action))
		proposed = append(proposed, v.row(title, plain.Minute(p.Time), button("Review", func() { v.flow.Consider(p) })))
	}
	for _, batch := range request.Batches(record.Proposed) {
		if len(batch) > 1 {
			title := fmt.Sprintf("%d of those from %s can be one change", len(batch), batch[0].Client)
			proposed = append(proposed, v.row(title, "", button("Review All", func() { v.flow.Consider(batch...) })))
		}
	}
	for i, c := range slices.Backward(record.Changes) {
		if len(changes) == maxHistory {
			break
		}
		var buttons []gtk.Object
		if c.Outcome == protocol.OnTrial {
			buttons = append(buttons, button("Keep", v.flow.Keep))
		}
		if flow.CanUndo(c) {
			buttons = append(buttons, button("Undo", func() { v.flow.Undo(c.ID) }))
		}
		row := record.Rows[i]
		last := len(row.Cells) - 1
		about := strings.TrimSpace(strings.Join(row.Cells[:last], " · ") + "\n" + details(row))
		changes = append(changes, v.row(row.Cells[last], about, buttons...))
	}
	if record.Problem.Title != "" {
		parts = append(parts, v.item(record.Problem))
	}
	if len(proposed) > 0 {
		parts = append(parts, v.column(12, v.label("Proposed by Other Agents", "heading"), v.list(proposed, nil)))
	}
	if len(changes) > 0 {
		parts = append(parts, v.column(12, v.label("Changes", "heading"), v.list(changes, nil)))
	}
	if len(record.Changes) > maxHistory {
		parts = append(parts, v.label("`reeve history` lists the earlier ones.", "dim-label"))
	}
	if len(changes) > 0 {
		parts = append(parts, v.label(record.Footer, "caption", "dim-label"))
	}
	v.fill("changes", parts...)
	v.get("no-changes").Set("visible", len(parts) == 0)
	v.get("history-page").Set("needs-attention", len(proposed) > 0)
	if v.showing("history") {
		v.turnTo("history")
	}
}
