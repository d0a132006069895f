package mcp

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
)

// A Setup is how one coding agent is told of reeve.
type Setup struct {
	Client string `json:"client"`
	File   string `json:"file"` // the personal one, to which Text is added
	Text   string `json:"text"`
}

// Instructions is for a project's AGENTS.md, and is what a client is told when it connects.
const Instructions = `Do not use sudo, su or a system package manager. When the machine lacks something, use reeve's tools:
find the package with search (a command, header or library file finds its package), then call propose with all
that you need, a reason and a wait. Nothing changes until the person approves it in ` + "`reeve review`" + `, so tell
them to. If it is still waiting, call outcome with its id. If it is declined, do not look for a way round.`

// setups is the table. Each text takes the client's name.
func setups() []Setup {
	const server = `{"reeve": {"command": "reeve", "args": ["mcp", "--client", "%s"]}}`
	const typed = `{"reeve": {"type": "stdio", "command": "reeve", "args": ["mcp", "--client", "%s"]}}`
	return []Setup{
		{"claude-code", "~/.claude.json, or a project's .mcp.json", `{"mcpServers": ` + typed + `}`},
		{"codex", "~/.codex/config.toml", "[mcp_servers.reeve]\ncommand = \"reeve\"\nargs = [\"mcp\", \"--client\", \"%s\"]\ntool_timeout_sec = 600"},
		{"cursor", "~/.cursor/mcp.json", `{"mcpServers": ` + server + `}`},
		{"gemini", "~/.gemini/settings.json", `{"mcpServers": ` + server + `}`},
		{"opencode", "~/.config/opencode/opencode.json", `{"mcp": {"reeve": {"type": "local", "command": ["reeve", "mcp", "--client", "%s"]}}}`},
		{"vscode", "~/.config/Code/User/mcp.json", `{"servers": ` + typed + `}`},
		{"windsurf", "~/.codeium/windsurf/mcp_config.json", `{"mcpServers": ` + server + `}`},
		{"zed", "~/.config/zed/settings.json", `{"context_servers": ` + server + `}`},
	}
}

// Clients lists the names that SetupFor takes.
func Clients() (names []string) {
	for _, setup := range setups() {
		names = append(names, setup.Client)
	}
	return append(names, "instructions")
}

// SetupFor returns a client's setup or, for "instructions", the text for a project.
func SetupFor(client string) (Setup, error) {
	client = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(client)), " ", "-")
	if known, ok := map[string]string{"claude": "claude-code", "gemini-cli": "gemini", "codex-cli": "codex", "code": "vscode", "vs-code": "vscode", "copilot": "vscode"}[client]; ok {
		client = known
	}
	if client == "instructions" {
		return Setup{client, "a project's AGENTS.md or CLAUDE.md", Instructions}, nil
	}
	i := slices.IndexFunc(setups(), func(s Setup) bool { return s.Client == client })
	if i < 0 {
		return Setup{}, fault.Usage("there is no setup for %.40q", client).Then("There is one for each of: %s.", strings.Join(Clients(), ", "))
	}
	setup := setups()[i]
	setup.Text = fmt.Sprintf(setup.Text, client)
	return setup, nil
}
