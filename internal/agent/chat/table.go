package chat

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
)

// builtIn is the tool table.
func (c *Conversation) builtIn() []Tool {
	return append([]Tool{
		row("read_file", c.readFile, "Read a text file."),
		row("list_files", c.listFiles, "List a folder, with sizes."),
		row("search_files", c.searchFiles, "Find the lines that match a regular expression, in a file or beneath a folder."),
		row("write_file", c.writeFile, "Create a file, or replace all of it. The person can undo it."),
		row("edit_file", c.editFile, "Replace one piece of a text file. The person can undo it."),
		row("run_command", c.runCommand, "Run one program, without a shell, pipes, wildcards, root or network. "+
			"Of the person's files it sees only dir and the paths in argv. It cannot see the machine's processes, ports, mounts, services or logs."),
		row("system_facts", c.systemFacts, "Facts about this machine. Prefer it to a command."),
		row("fetch_url", c.fetchURL, "Fetch a public https page as text."),
		row("remember", c.remember, "Keep a short note for later conversations."),
		row("recall", c.recall, "Read the notes kept from earlier conversations."),
		c.proposeAction(),
	}, c.queries()...)
}

// row makes a tool of the agent's from a function of its arguments. Their
// fields' tags are the whole declaration: json gives the name, and omitzero
// makes it optional; doc describes it; path is "read" or "write".
func row[A any](name string, prepare func(A) (Step, error), description string) Tool {
	tool := Tool{Tool: model.Tool{Name: name, Description: description}, Principal: policy.Agent, Paths: map[string]fence.Access{}}
	var required []string
	for field := range reflect.TypeFor[A]().Fields() {
		key, optional, _ := strings.Cut(field.Tag.Get("json"), ",")
		if optional == "" {
			required = append(required, key)
		}
		if access := field.Tag.Get("path"); access != "" {
			tool.Paths[key] = fence.Access(access)
		}
	}
	tool.Parameters = model.Parameters(reflect.TypeFor[A](), false)
	tool.Prepare = func(_ context.Context, arguments jsontext.Value) (Step, error) {
		var a A
		var given map[string]jsontext.Value
		if err := errors.Join(json.Unmarshal(arguments, &given), json.Unmarshal(arguments, &a, json.RejectUnknownMembers(true))); err != nil {
			return Step{}, fault.Usage("the arguments do not fit %s: %s", name, misfit(err))
		}
		for _, key := range required {
			if value, ok := given[key]; !ok || value.Kind() == 'n' {
				return Step{}, fault.Usage("%s needs the argument %q", name, key)
			}
		}
		return prepare(a)
	}
	return tool
}

// misfit words a decoding error without Go's names for things.
func misfit(err error) string {
	bad, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return "they are not valid JSON"
	case errors.Is(bad.Err, json.ErrUnknownName):
		return "it takes no " + bad.JSONPointer.LastToken()
	}
	return strings.TrimPrefix(string(bad.JSONPointer), "/") + " has the wrong type"
}
