// Package mcp offers reeve to other agents: typed root in place of sudo. They
// can look, plan and propose. No tool applies anything, and no token reaches them.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
	"reeve/internal/query"
	"reeve/internal/request"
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
	session.Keeper.Speaker = policy.Client(client)
	s := &server{session: session, client: client}
	m := sdk.NewServer(&sdk.Implementation{Name: "reeve", Version: layout.Version}, &sdk.ServerOptions{
		Instructions: "reeve changes this Linux machine through typed actions. Use propose in place of sudo. " +
			"A proposal changes nothing until the person has run `reeve review` and approved it; history then shows it.",
	})
	for _, tool := range s.tools() {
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

type tool struct {
	name, description string
	schema            jsontext.Value
	serve             func(context.Context, []byte) (any, error)
}

// tools are the rows of the query table, and the two that take an action.
func (s *server) tools() (tools []tool) {
	for _, t := range query.Tools() {
		tools = append(tools, tool{t.Name, t.Description, model.Parameters(t.Arguments, true), s.asking(t)})
	}
	actions, forms := model.ActionParameters(func(a action.Action) bool { return a.Kind().Class() == action.Change })
	return append(tools,
		tool{"plan", "Show exactly what an action would change. Give only the fields of that action: " + forms + ".", actions, s.plan},
		tool{"propose", "Leave an action, as for plan, for the person to review. Tell them to run `reeve review`.", actions, s.propose},
	)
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
	text, err := s.session.Keeper.ScrubValues(ctx, string(data))
	if err != nil {
		return "", fmt.Errorf("the result was withheld: %w", err)
	}
	return secret.CleanJSON(text, secret.Scrub), nil
}

// asking gives a view's value and, in a content of their own, its notes.
func (s *server) asking(t query.Tool) func(context.Context, []byte) (any, error) {
	return func(ctx context.Context, arguments []byte) (any, error) {
		q, err := t.Decode(arguments)
		if err != nil {
			return nil, err
		}
		// The client may be a cloud's, and nobody is there to ask.
		if label := q.Label(); !label.Trusted() {
			if rules, err := policyfile.Load(layout.Policy); err != nil {
				return nil, err
			} else if !slices.Contains(rules.CloudClasses, label.Class) {
				return nil, fault.Refused("cannot tell another agent that: the policy's cloud_classes does not list %q", label.Class)
			}
		}
		v, err := s.session.Ask(ctx, query.Client, q)
		if len(v.Notes) > 0 {
			return several{v.Value, map[string]any{"caveats": v.Notes}}, err
		}
		return v.Value, err
	}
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
