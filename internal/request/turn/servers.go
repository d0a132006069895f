package turn

import (
	"context"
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

	"reeve/internal/assist/model"
	"reeve/internal/core/fault"
	"reeve/internal/core/layout"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/process"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/sandbox"
)

// Limits on an MCP server.
const (
	serverStart    = 30 * time.Second
	serverCall     = 2 * time.Minute
	maxServerTools = 512      // that it may list
	maxArguments   = 2 << 10  // bytes, all of which the person is shown
	maxSchema      = 16 << 10 // bytes
)

// StartServers starts the MCP servers that the policy names, each in the
// sandbox, and adds their allow-listed tools. A server that fails is reported
// and left out. The caller must call stop.
func (c *Conversation) StartServers(ctx context.Context) (stop func()) {
	var stops []func()
	for _, name := range slices.Sorted(maps.Keys(c.Policy.MCP.Servers)) {
		end, err := c.startServer(ctx, name, c.Policy.MCP.Servers[name])
		if stops = append(stops, end); err != nil {
			c.Front.Notice(fmt.Sprintf("The MCP server %s is left out: %s.", name, plain.Clip(secret.Scrub(err.Error()), 200)))
		}
	}
	return func() {
		for _, end := range stops {
			end()
		}
	}
}

func (c *Conversation) startServer(ctx context.Context, name string, server policy.MCPServer) (stop func(), err error) {
	stop = func() {}
	stdin, to, err := os.Pipe()
	if err != nil {
		return stop, err
	}
	defer stdin.Close()
	from, stdout, err := os.Pipe()
	if err != nil {
		return func() { to.Close() }, err
	}
	var show []string
	for _, path := range server.Read {
		show = append(show, c.abs(path))
	}
	child, err := c.sandbox.Start(context.WithoutCancel(ctx), sandbox.Command{
		Argv: server.Command, Show: show, Stdin: stdin, Stdout: stdout, Timeout: process.Forever,
	})
	stdout.Close()
	stop = func() {
		to.Close()
		from.Close()
		if child.Child != nil {
			child.Stop()
			child.Wait()
		}
	}
	if err != nil {
		return stop, err
	}
	ctx, cancel := context.WithTimeout(ctx, serverStart)
	defer cancel()
	// The client has no handlers, so a server cannot ask for the model, the person or the roots.
	client := sdk.NewClient(&sdk.Implementation{Name: "reeve", Version: layout.Version}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(ctx, &sdk.IOTransport{Reader: from, Writer: to, MaxLineLength: 4 << 20}, nil)
	if err != nil {
		return stop, err
	}
	listed := 0
	for tool, err := range session.Tools(ctx, nil) {
		switch listed++; {
		case err != nil:
		case listed > maxServerTools:
			err = fault.Failed("it lists more than %d tools", maxServerTools)
		case !slices.Contains(server.Tools, tool.Name):
		default:
			err = c.addServerTool(session, name, tool)
		}
		if err != nil {
			return stop, err
		}
	}
	return stop, nil
}

func (c *Conversation) addServerTool(session *sdk.ClientSession, server string, tool *sdk.Tool) error {
	schema, err := json.Marshal(tool.InputSchema, json.Deterministic(true))
	if err != nil || len(schema) > maxSchema || jsontext.Value(schema).Kind() != '{' {
		return fault.Failed("its tool %q has no usable schema", tool.Name)
	}
	// Providers take only these characters in a tool's name. No built-in name has two underscores.
	name := strings.Map(func(r rune) rune {
		if r == '-' || r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, server+"__"+tool.Name)
	label := provenance.Label{Kind: provenance.MCP, Source: server, Class: policy.Personal}
	return c.Add(Tool{
		Tool:      model.Tool{Name: name[:min(len(name), 64)], Description: plain.Clip(secret.Scrub(tool.Description), 1000), Parameters: schema},
		Principal: policy.Server(server),
		Prepare: func(_ context.Context, arguments jsontext.Value) (Step, error) {
			if arguments.Compact() != nil || len(arguments) > maxArguments {
				return Step{}, fault.Usage("the arguments are longer than %d bytes", maxArguments)
			}
			return Step{
				Title:  fmt.Sprintf("call %s of the MCP server %s with %s", tool.Name, server, arguments),
				Effect: policy.Effect{Reach: policy.Outward}, Label: label,
				Do: func(ctx context.Context) (string, error) { return callServer(ctx, session, tool.Name, arguments) },
			}, nil
		},
	}, label)
}

func callServer(ctx context.Context, session *sdk.ClientSession, tool string, arguments jsontext.Value) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, serverCall)
	defer cancel()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", fmt.Errorf("cannot call %s: %s", tool, plain.Clip(err.Error(), 300))
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if result.IsError {
		err = fault.Failed("%s reported a failure", tool)
	}
	return strings.Join(texts, "\n"), err
}
