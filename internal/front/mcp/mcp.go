// Package mcp offers reeve to other agents: typed root in place of sudo. They
// can look, plan and propose. No tool applies anything, and no token reaches them.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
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
	life    context.Context // of the server, which a notification may need after its call
	mu      sync.Mutex
}

// turn waits for the session, which serves one request at a time, and holds it until done is called.
func (s *server) turn() (done func()) {
	s.mu.Lock()
	return s.mu.Unlock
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
	rules, err := policyfile.Load(layout.Policy)
	if err != nil {
		rules = policy.Default() // only to describe the tools: each call that needs the policy says what is wrong with it
	}
	s := &server{session: session, client: client, life: ctx}
	m := sdk.NewServer(&sdk.Implementation{Name: "reeve", Version: layout.Version}, &sdk.ServerOptions{
		Instructions: "reeve changes this Linux machine through typed actions. " + Instructions,
	})
	for _, tool := range s.tools(rules) {
		m.AddTool(&sdk.Tool{
			Name: tool.name, Description: tool.description, InputSchema: tool.schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.name != "propose", DestructiveHint: new(false), OpenWorldHint: new(false)},
		}, s.handler(tool.serve))
	}
	err = m.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out, MaxLineLength: 1 << 20})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

type tool struct {
	name, description string
	schema            jsontext.Value
	serve             func(context.Context, *sdk.CallToolRequest) (answer, error)
}

// An answer is a tool's result, before it is scrubbed.
type answer struct {
	value      any
	caveats    []string // they get a content of their own
	facts      bool     // it holds only reeve's words, and names that root chose
	structured bool     // the value is an object, and is also the result's structured content
}

// tools are the rows of the query table, and those for proposals.
func (s *server) tools(rules policy.Policy) (tools []tool) {
	for _, t := range query.Tools() {
		if t.Private != "" && !slices.Contains(rules.CloudClasses, policy.Machine) {
			t.Description += " On this machine, the policy keeps " + t.Private + " from you."
		}
		tools = append(tools, tool{t.Name, t.Description, model.Parameters(t.Arguments, true), s.asking(t)})
	}
	offerable := request.Offerable(rules, policy.Client(s.client))
	admit := func(a action.Action) bool {
		return a.Kind().Class() == action.Change && a.Kind() != action.AppImage{}.Kind() && offerable(a)
	}
	actions, forms := model.ActionParameters(admit, struct{}{})
	proposals, _ := model.ActionParameters(admit, besideAction{})
	if forms != "" {
		tools = append(tools,
			tool{"plan", "Show exactly what an action would change. Give only the fields of that action: " + forms + ".", actions, s.plan},
			tool{"propose", "Leave an action, as for plan, for the person to review, and get its id. Tell them to run `reeve review`.", proposals, s.propose})
	} else {
		const closed = "The policy lets you propose nothing on this machine."
		anything := jsontext.Value(`{"type":"object","properties":{"action":{"type":"string"}}}`)
		tools = append(tools, tool{"plan", closed, anything, s.plan}, tool{"propose", closed, anything, s.propose})
	}
	return append(tools, tool{"outcome", "What became of a proposal: waiting, applied, declined, failed or expired.",
		model.Parameters(reflect.TypeFor[outcomeArguments](), true), s.outcome})
}

// handler makes a fault a result that the calling model can read.
func (s *server) handler(serve func(context.Context, *sdk.CallToolRequest) (answer, error)) sdk.ToolHandler {
	return func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if len(call.Params.Arguments) == 0 || string(call.Params.Arguments) == "null" {
			call.Params.Arguments = []byte("{}")
		}
		a, failure := serve(ctx, call)
		if failure != nil {
			f := fault.From(failure)
			a = answer{value: map[string]any{"error": f}, facts: f.Class != fault.ClassFailed} // only a failure quotes a program
		}
		values := []any{a.value}
		if len(a.caveats) > 0 {
			values = append(values, map[string]any{"caveats": a.caveats})
		}
		result := &sdk.CallToolResult{IsError: failure != nil}
		for _, value := range values {
			text, err := s.encode(ctx, value, a.facts)
			if err != nil {
				data, _ := json.Marshal(map[string]any{"error": fault.From(err)})
				return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(data)}}}, nil
			}
			if result.Content = append(result.Content, &sdk.TextContent{Text: text}); a.structured {
				json.Unmarshal([]byte(text), &result.StructuredContent) // it stays valid when it is scrubbed
			}
		}
		return result, nil
	}
}

// encode returns value as JSON, without a registered secret or a known shape: the other agent has a model too.
// Where the registered secrets cannot be checked for, only facts go out.
func (s *server) encode(ctx context.Context, value any, facts bool) (string, error) {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	defer s.turn()()
	text, err := s.session.Keeper.ScrubValues(ctx, string(data))
	if err != nil && !facts {
		return "", fmt.Errorf("the result was withheld: %w", err)
	} else if err != nil {
		text = string(data)
	}
	return secret.CleanJSON(text, secret.Scrub), nil
}

func (s *server) asking(t query.Tool) func(context.Context, *sdk.CallToolRequest) (answer, error) {
	return func(ctx context.Context, call *sdk.CallToolRequest) (answer, error) {
		q, err := t.Decode(call.Params.Arguments)
		if err != nil {
			return answer{}, err
		}
		// The client may be a cloud's, and nobody is there to ask.
		label := q.Label()
		if !label.Trusted() {
			if rules, err := policyfile.Load(layout.Policy); err != nil {
				return answer{}, err
			} else if !slices.Contains(rules.CloudClasses, label.Class) {
				return answer{}, fault.Refused("cannot tell another agent that: the policy's cloud_classes does not list %q", label.Class)
			}
		}
		defer s.turn()()
		v, err := s.session.Ask(ctx, query.Client, q)
		return answer{value: v.Value, caveats: v.Notes, facts: label.Trusted()}, err
	}
}
