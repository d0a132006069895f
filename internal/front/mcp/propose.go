package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/internal/base/fault"
	"reeve/internal/base/misfit"
	"reeve/internal/base/process"
	"reeve/internal/core/action"
	"reeve/internal/desktop/notify"
	"reeve/internal/desktop/session"
	"reeve/internal/proposed"
	"reeve/internal/request"
)

// maxWait is the limit on one call's wait for the person, in seconds.
const maxWait = 3600

// besideAction are the arguments that propose takes beside an action's own.
type besideAction struct {
	Reason string `json:"reason,omitzero" doc:"why it is needed, in one sentence for the person"`
	Wait   int    `json:"wait,omitzero" doc:"seconds to wait for the person's answer"`
}

type outcomeArguments struct {
	ID   string `json:"id"`
	Wait int    `json:"wait,omitzero" doc:"seconds to wait for the person's answer"`
}

// decodeAction reads an action, or a list of them under "actions" alone, and what stands beside it.
func decodeAction(arguments []byte) (a action.Action, beside besideAction, err error) {
	var fields map[string]jsontext.Value
	if err = json.Unmarshal(arguments, &fields); err == nil {
		err = json.Unmarshal(arguments, &beside)
	}
	if err != nil {
		return nil, beside, fault.Usage("invalid action: %w", misfit.Plain(err))
	}
	delete(fields, "reason")
	delete(fields, "wait")
	var list []jsontext.Value
	if json.Unmarshal(fields["actions"], &list) == nil && fields["action"] == nil {
		fields["action"] = jsontext.Value(`"several"`)
	}
	form, _ := json.Marshal(fields) // it came from valid JSON
	if len(list) == 1 && len(fields) == 2 && string(fields["action"]) == `"several"` {
		form = list[0]
	}
	if a, err = action.Decode(form); err != nil {
		return nil, beside, fault.Usage("%w", err)
	}
	return a, beside, checkWait(beside.Wait)
}

func checkWait(seconds int) error {
	if seconds < 0 || seconds > maxWait {
		return fault.Usage("a wait lasts up to %d seconds", maxWait)
	}
	return nil
}

func (s *server) plan(ctx context.Context, call *sdk.CallToolRequest) (answer, error) {
	a, _, err := decodeAction(call.Params.Arguments)
	if err != nil {
		return answer{}, err
	}
	defer s.turn()()
	r, err := s.session.PlanFor(ctx, s.client, a)
	return answer{value: r, facts: true}, err
}

func (s *server) propose(ctx context.Context, call *sdk.CallToolRequest) (answer, error) {
	a, beside, err := decodeAction(call.Params.Arguments)
	if err != nil {
		return answer{}, err
	}
	done := s.turn()
	left, err := s.session.Leave(ctx, s.client, a, beside.Reason)
	done()
	if err != nil {
		return answer{}, err
	} else if left.Fresh && !left.Review.Nothing {
		go s.announce(left)
	}
	standing, err := s.await(ctx, call, left.ID, beside.Wait)
	standing["review"] = left.Review
	return answer{value: standing, facts: true, structured: true}, err
}

func (s *server) outcome(ctx context.Context, call *sdk.CallToolRequest) (answer, error) {
	var in outcomeArguments
	if err := json.Unmarshal(call.Params.Arguments, &in, json.RejectUnknownMembers(true)); err != nil {
		return answer{}, fault.Usage("%w", misfit.Plain(err))
	} else if err := checkWait(in.Wait); err != nil {
		return answer{}, err
	}
	standing, err := s.await(ctx, call, in.ID, in.Wait)
	return answer{value: standing, facts: true, structured: true}, err
}

// await returns how a proposal stands once it has had an answer, or the seconds have passed.
func (s *server) await(ctx context.Context, call *sdk.CallToolRequest, id string, seconds int) (map[string]any, error) {
	const pause, pausesToAReport = 250 * time.Millisecond, 20
	start := time.Now()
	for round := 0; ; round++ {
		done := s.turn()
		end, err := s.session.OutcomeOf(ctx, s.client, id)
		done()
		waited := time.Since(start).Seconds()
		if err != nil || end.State != proposed.Waiting || waited >= float64(seconds) {
			standing := map[string]any{"id": id, "state": end.State, "waiting_for_the_person": end.State == proposed.Waiting}
			if end.Detail != "" {
				standing["detail"] = end.Detail
			}
			if end.Change != 0 {
				standing["change"] = end.Change
			}
			return standing, err
		}
		if token := call.Params.GetProgressToken(); token != nil && round%pausesToAReport == 0 {
			call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: waited, Total: float64(seconds),
				Message: "Waiting for the person to run `reeve review`"})
		}
		select {
		case <-ctx.Done():
			return map[string]any{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// announce tells the person's desktop, if there is one. No word of the note is the agent's.
func (s *server) announce(left request.Left) {
	notify.Send(s.life, notify.Note{
		Title: fmt.Sprintf("%s proposes a change", s.client),
		Body:  left.Review.Title + "\nNothing changes until you approve it. Click here, or run: reeve review",
		Open:  func() { openReview(session.Find(s.life)) },
	})
}

// openReview starts the window or, where that cannot open, a terminal.
func openReview(desktop session.Session) {
	if window, err := process.Sibling("reeve-window"); err == nil && desktop.Launch(window, "--review") == nil {
		return
	}
	if self, err := process.Sibling("reeve"); err == nil && desktop.Launch("xdg-terminal-exec", self, "review") != nil {
		desktop.Launch("x-terminal-emulator", "-e", self, "review")
	}
}
