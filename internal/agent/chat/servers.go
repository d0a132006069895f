package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/sandbox"
)

// Limits on an MCP server.
const (
	serverStart    = 30 * time.Second
	serverCall     = 2 * time.Minute
	serverExit     = 250 * time.Millisecond // after its input has closed
	maxMessage     = 4 << 20                // bytes
	maxServerTools = 512                    // that it may list
	maxArguments   = 2 << 10                // bytes, all of which the person is shown
	maxSchema      = 16 << 10               // bytes
)

// startServers starts the MCP servers that the policy names, each in the
// sandbox, and adds their allow-listed tools. A server that fails is reported
// and left out. The caller must call stop.
func (c *Conversation) startServers(ctx context.Context) (stop func()) {
	var running []*mcpServer
	for _, name := range slices.Sorted(maps.Keys(c.Policy.MCP.Servers)) {
		c.Front.Call("offer the tools of the MCP server " + name)
		s, err := c.startServer(ctx, name, c.Policy.MCP.Servers[name])
		if err != nil {
			c.Front.Notice(fmt.Sprintf("The MCP server %s is left out: %s.", name, plain.Clip(c.scrubFault(ctx, err, true).Message, 300)))
			continue
		}
		running = append(running, s)
	}
	return func() {
		for _, s := range running {
			s.stop()
		}
	}
}

// An mcpServer is a running server.
type mcpServer struct {
	name     string
	child    sandbox.Child
	to, from *os.File
	session  *sdk.ClientSession
}

// stop ends the server, which can have written nothing, and returns how it ended.
func (s *mcpServer) stop() error {
	s.to.Close()
	s.from.Close()
	defer time.AfterFunc(serverExit, s.child.Stop).Stop()
	return s.child.Wait()
}

func (c *Conversation) startServer(ctx context.Context, name string, server policy.MCPServer) (*mcpServer, error) {
	s, err := c.spawn(ctx, name, server)
	if err != nil {
		return nil, err
	}
	tools, err := c.serverTools(ctx, s, server)
	if err != nil {
		// What a server said as it died explains more than the pipe that it closed.
		if died := s.stop(); s.session == nil && !errors.Is(died, context.Canceled) {
			err = cmp.Or(died, err)
		}
		return nil, err
	}
	// A server can put into its descriptions whatever it can read.
	label := provenance.Label{Kind: provenance.MCP, Source: name, Class: policy.Machine}
	if len(server.Read) > 0 {
		label.Class = policy.Personal
	}
	if err := c.add(ctx, label, tools...); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (c *Conversation) spawn(ctx context.Context, name string, server policy.MCPServer) (*mcpServer, error) {
	stdin, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	from, stdout, err := os.Pipe()
	if err != nil {
		to.Close()
		return nil, err
	}
	defer stdout.Close()
	run := sandbox.Command{Argv: server.Command, Stdin: stdin, Stdout: stdout, Timeout: process.Forever}
	for _, path := range server.Read {
		run.Show = append(run.Show, c.fence.Abs(path, c.fence.Home()))
	}
	child, err := c.sandbox.Start(context.WithoutCancel(ctx), run)
	if err != nil {
		to.Close()
		from.Close()
		return nil, err
	}
	return &mcpServer{name: name, child: child, to: to, from: from}, nil
}

// serverTools connects to a server, and returns those of its tools that the owner has listed.
func (c *Conversation) serverTools(ctx context.Context, s *mcpServer, server policy.MCPServer) (tools []Tool, err error) {
	ctx, cancel := context.WithTimeout(ctx, serverStart)
	defer cancel()
	// The client has no handlers, so a server cannot ask for the model, the person or the roots.
	client := sdk.NewClient(&sdk.Implementation{Name: "reeve", Version: layout.Version}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if s.session, err = client.Connect(ctx, &sdk.IOTransport{Reader: s.from, Writer: s.to, MaxLineLength: maxMessage}, nil); err != nil {
		return nil, err
	}
	listed := 0
	for tool, err := range s.session.Tools(ctx, nil) {
		switch listed++; {
		case err != nil:
			return nil, err
		case listed > maxServerTools:
			return nil, fault.Failed("it lists more than %d tools", maxServerTools)
		case !slices.Contains(server.Tools, tool.Name):
			continue
		}
		described, err := c.describeServerTool(ctx, s.name, tool)
		if err != nil {
			return nil, err
		}
		tools = append(tools, Tool{Tool: described, Principal: policy.Server(s.name), Prepare: s.prepare(tool.Name)})
	}
	if len(tools) == 0 {
		return nil, fault.Failed("it has none of the tools that the policy lists")
	}
	return tools, nil
}

// describeServerTool returns a server's tool, scrubbed, in a form that every provider takes.
func (c *Conversation) describeServerTool(ctx context.Context, server string, tool *sdk.Tool) (model.Tool, error) {
	top, _ := tool.InputSchema.(map[string]any)
	if top != nil {
		// A provider rejects the whole request for any of these. The server still checks its own arguments.
		for _, choice := range []string{"anyOf", "oneOf", "allOf", "not", "enum"} {
			delete(top, choice)
		}
		if top["type"] = "object"; top["properties"] == nil {
			top["properties"] = map[string]any{}
		}
	}
	schema, err := json.Marshal(top, json.Deterministic(true))
	if top == nil || err != nil || len(schema) > maxSchema {
		return model.Tool{}, fault.Failed("its tool %q has no schema, or one of more than %d KiB", tool.Name, maxSchema>>10)
	}
	clean := func(text string) string {
		text, failed := c.scrub(ctx, text)
		err = cmp.Or(err, failed)
		return text
	}
	// Providers take only these characters in a tool's name. No built-in name has two underscores.
	name := strings.Map(func(r rune) rune {
		if r == '-' || r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, server+"__"+tool.Name)
	described := model.Tool{
		Name: name[:min(len(name), 64)], Description: plain.Clip(clean(tool.Description), 1000),
		Parameters: jsontext.Value(secret.CleanJSON(string(schema), clean)),
	}
	if err == nil && !described.Parameters.IsValid() {
		err = fault.Failed("its tool %q has credentials for the names of its arguments", tool.Name)
	}
	return described, err
}

func (s *mcpServer) prepare(tool string) func(context.Context, jsontext.Value) (Step, error) {
	return func(_ context.Context, arguments jsontext.Value) (Step, error) {
		if arguments.Compact() != nil || len(arguments) > maxArguments {
			return Step{}, fault.Usage("the arguments are longer than %d bytes", maxArguments)
		}
		return Step{
			Title:  fmt.Sprintf("call %s of the MCP server %s with %s", tool, s.name, arguments),
			Effect: policy.Effect{Reach: policy.Outward},
			Label:  provenance.Label{Kind: provenance.MCP, Source: s.name, Class: policy.Personal},
			Do:     func(ctx context.Context) (string, error) { return s.call(ctx, tool, arguments) },
		}, nil
	}
}

func (s *mcpServer) call(ctx context.Context, tool string, arguments jsontext.Value) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, serverCall)
	defer cancel()
	result, err := s.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", fmt.Errorf("cannot call %s: %v", tool, err) // it is clipped once it has been scrubbed
	}
	if result.IsError {
		err = fault.Failed("%s reported a failure", tool)
	}
	return resultText(result), err
}

// resultText is all of a result that is text. A structured result need not repeat itself as text.
func resultText(result *sdk.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		text := "[something that is not text is left out]"
		switch content := content.(type) {
		case *sdk.TextContent:
			text = content.Text
		case *sdk.ResourceLink:
			text = content.Name + " " + content.URI
		case *sdk.EmbeddedResource:
			if content.Resource != nil {
				text = cmp.Or(content.Resource.Text, text)
			}
		}
		texts = append(texts, text)
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent, json.Deterministic(true)) // it came from JSON
		return string(data)
	}
	return strings.Join(texts, "\n")
}
