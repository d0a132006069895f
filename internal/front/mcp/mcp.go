// Package mcp offers reeve to other agents: typed root in place of sudo. They
// can look, plan and propose. No tool applies anything, and no token reaches them.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/layout"
	"reeve/internal/core/misfit"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/request"
	"reeve/internal/request/turn"
)

type server struct {
	session *request.Session
	client  string
	mu      sync.Mutex // a session serves one request at a time
}

// Serve speaks MCP on in and out until the client goes. The client's name comes
// from whoever set it up, never from what it says of itself.
func Serve(ctx context.Context, session *request.Session, client string, in io.ReadCloser, out io.WriteCloser) error {
	if !policy.Client(client).Valid() {
		return fault.Usage("a client's name has up to 32 lower-case letters, digits, - and _")
	}
	if err := session.BecomePerson(); err != nil {
		return err
	}
	session.Speaker = policy.Client(client)
	s := &server{session: session, client: client}
	m := sdk.NewServer(&sdk.Implementation{Name: "reeve", Version: layout.Version}, &sdk.ServerOptions{
		Instructions: "reeve changes this Linux machine through typed actions. Use propose in place of sudo. " +
			"A proposal changes nothing until the person has run `reeve review` and approved it; history then shows it.",
	})
	actions, forms := turn.ActionSchema(func(a action.Action) bool { return a.Kind().Class() == action.Change })
	for _, tool := range []struct {
		name, description string
		schema            jsontext.Value
		serve             func(context.Context, []byte) (any, error)
	}{
		{"search", "Find packages by name, command or purpose.", object(`"query":{"type":"string"}`, `"query"`), s.search},
		{"status", "What reeve manages and what is due or, given names, whether those packages are installed.",
			object(`"packages":{"type":"array","items":{"type":"string"}}`, ``), s.status},
		{"history", "The latest changes, oldest first, with who proposed each and how it ended.", object(``, ``), s.history},
		{"plan", "Show exactly what an action would change. Give only the fields of that action: " + forms + ".", actions, s.plan},
		{"propose", "Leave an action, as for plan, for the person to review. Tell them to run `reeve review`.", actions, s.propose},
	} {
		m.AddTool(&sdk.Tool{
			Name: tool.name, Description: tool.description, InputSchema: tool.schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.name != "propose", DestructiveHint: new(false), OpenWorldHint: new(false)},
		}, s.handler(tool.serve))
	}
	err := m.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out, MaxLineLength: 1 << 20})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

func object(properties, required string) jsontext.Value {
	return jsontext.Value(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
}

// handler makes a fault a result that the calling model can read.
func (s *server) handler(serve func(context.Context, []byte) (any, error)) sdk.ToolHandler {
	return func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		arguments := []byte(call.Params.Arguments)
		if len(arguments) == 0 {
			arguments = []byte("{}")
		}
		value, failure := serve(ctx, arguments)
		if failure != nil {
			value = map[string]any{"error": fault.From(failure)}
		}
		values, ok := value.(several)
		if !ok {
			values = several{value}
		}
		result := &sdk.CallToolResult{IsError: failure != nil}
		for _, value := range values {
			text, err := s.encode(ctx, value)
			if err != nil {
				data, _ := json.Marshal(map[string]any{"error": fault.From(err)})
				return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(data)}}}, nil
			}
			result.Content = append(result.Content, &sdk.TextContent{Text: text})
		}
		return result, nil
	}
}

// several is a result whose values are each a content of their own.
type several []any

// encode returns value as JSON, without a registered secret or a known shape: the other agent has a model too.
func (s *server) encode(ctx context.Context, value any) (string, error) {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	text, err := turn.ScrubValues(ctx, s.session, string(data))
	if err != nil {
		return "", fmt.Errorf("the result was withheld: %w", err)
	}
	return secret.CleanJSON(text, secret.Scrub), nil
}

// decode reads the arguments of a tool that is itself an action.
func decode[A action.Action](arguments []byte) (a A, err error) {
	if err = json.Unmarshal(arguments, &a, json.RejectUnknownMembers(true)); err == nil {
		err = action.Validate(a)
	}
	if err != nil {
		return a, fault.Usage("%w", misfit.Plain(err))
	}
	return a, nil
}

func (s *server) search(ctx context.Context, arguments []byte) (any, error) {
	a, err := decode[action.Search](arguments)
	if err != nil {
		return nil, err
	}
	c, err := s.session.Catalogue(ctx)
	if err != nil {
		return nil, err
	}
	found, caveats := s.session.Search(ctx, c, a.Query, 10)
	if len(caveats) > 0 {
		return several{found, map[string]any{"caveats": caveats}}, nil
	}
	return found, nil
}

func (s *server) status(ctx context.Context, arguments []byte) (any, error) {
	a, err := decode[action.Status](arguments)
	if err != nil {
		return nil, err
	}
	status, err := s.session.Status(ctx, protocol.Packages(a))
	if status.Unfinished != nil {
		status.Unfinished.Request = ""
	}
	return status, err
}

// history leaves out the person's own words.
func (s *server) history(ctx context.Context, _ []byte) (any, error) {
	history, err := s.session.History(ctx)
	changes := history.Changes[max(len(history.Changes)-50, 0):]
	for i := range changes {
		changes[i].Request = ""
	}
	return changes, err
}

func (s *server) plan(ctx context.Context, arguments []byte) (any, error) {
	a, err := action.Decode(arguments)
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	return s.session.PlanFor(ctx, s.client, a)
}

func (s *server) propose(ctx context.Context, arguments []byte) (any, error) {
	a, err := action.Decode(arguments)
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	r, err := s.session.Leave(ctx, s.client, a)
	return map[string]any{"waiting_for_the_person": !r.Nothing, "review": r}, err
}
