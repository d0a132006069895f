package chat

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/internal/core/policy"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAServersToolIsScrubbedAndPutInAFormThatProvidersTake(t *testing.T) {
	s := newStage(t, 1)
	for given, want := range map[string]string{
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		`{"type":"object","properties":{"a":{"anyOf":[]}},"oneOf":[{"required":["a"]}]}`:   `{"properties":{"a":{"anyOf":[]}},"type":"object"}`,
		`{"properties":{"a":{"default":"` + registered + `","title":"PASSWORD=hunter2"}}}`: `{"properties":{"a":{"default":"secret://one","title":"PASSWORD=[redacted]"}},"type":"object"}`,
		`true`: "",
		`{"title":"` + strings.Repeat("a", maxSchema) + `"}`: "",
	} {
		tool := &sdk.Tool{Name: "notes.find", Description: "Try " + registered}
		s.Must(json.Unmarshal([]byte(given), &tool.InputSchema))
		got, err := s.c.describeServerTool(t.Context(), "own", tool)
		if string(got.Parameters) != want || (err != nil) != (want == "") || err == nil && got.Name+" "+got.Description != "own__notes_find Try secret://one" {
			t.Errorf("%.80s became %s, %s, %s: %v", given, got.Name, got.Description, got.Parameters, err)
		}
	}
}

func TestEveryKindOfResultHasItsText(t *testing.T) {
	for want, result := range map[string]*sdk.CallToolResult{
		`{"n":1}`: {StructuredContent: map[string]any{"n": 1}},
		"one":     {StructuredContent: 1, Content: []sdk.Content{&sdk.TextContent{Text: "one"}}},
		"inside\nnote file:///a\n[something that is not text is left out]": {Content: []sdk.Content{
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{Text: "inside"}}, &sdk.ResourceLink{Name: "note", URI: "file:///a"}, &sdk.ImageContent{}}},
	} {
		if got := resultText(result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAServerThatListsTooManyToolsOrNoneOfTheOwnersIsLeftOut(t *testing.T) {
	s := newStage(t, 1)
	for count, want := range map[int]string{maxServerTools + 1: "more than 512 tools", 1: "none of the tools"} {
		theirs := sdk.NewServer(&sdk.Implementation{Name: "many"}, nil)
		for i := range count {
			theirs.AddTool(&sdk.Tool{Name: fmt.Sprint("tool", i), InputSchema: map[string]any{"type": "object"}}, nil)
		}
		stdin, to, err := os.Pipe()
		s.Must(err)
		from, stdout, err := os.Pipe()
		s.Must(err)
		session, err := theirs.Connect(t.Context(), &sdk.IOTransport{Reader: stdin, Writer: stdout}, nil)
		s.Must(err)
		_, err = s.c.serverTools(t.Context(), &mcpServer{name: "many", to: to, from: from}, policy.MCPServer{Tools: []string{"tool1"}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %d tools: %v", count, err)
		}
		to.Close()
		from.Close()
		session.Close()
	}
}
