package scribe

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/tool/fence"
)

// selfRunning lists the files that some program runs, or takes commands from,
// without the person asking it to. Writing one is as good as running a command
// outside the sandbox, so it asks at every level.
func selfRunning() []fence.Group {
	row := func(what, patterns string) fence.Group {
		return fence.Group{What: what, Patterns: strings.Fields(patterns)}
	}
	return []fence.Group{
		row("a git hook", `.githooks .husky .pre-commit-config.yaml lefthook.yml .lefthook.yml pre-commit pre-push pre-rebase
			pre-merge-commit prepare-commit-msg commit-msg post-commit post-checkout post-merge post-rewrite post-index-change
			reference-transaction`),
		row("git configuration", `.gitconfig .config/git .gitattributes .gitmodules .hg/hgrc .jj/repo/config.toml`),
		row("run by the shell", `.profile .bashrc .bashrc.d .bash_profile .bash_login .bash_logout .bash_aliases .bash_completion
			.zshenv .zshrc .zprofile .zlogin .zlogout .oh-my-zsh .cshrc .kshrc .config/fish .config/nushell .inputrc .tmux.conf
			.config/tmux .local/share/bash-completion .envrc .config/direnv mise.toml .mise.toml .config/mise`),
		row("run at login", `.config/autostart .config/systemd .local/share/systemd .config/environment.d .pam_environment
			.xprofile .xinitrc .xsession .xsessionrc .config/hypr .config/sway .config/i3 .config/plasma-workspace
			.local/share/gnome-shell .local/share/dbus-1 .config/containers/systemd *.desktop .forward`),
		row("on the search path", `~/bin .local/bin .cargo/bin go/bin .nix-profile node_modules/.bin .venv/bin venv/bin`),
		row("run by an editor", `.vscode .idea .zed .devcontainer .devcontainer.json *.code-workspace .vimrc .vim .exrc .nvim.lua
			.nvimrc .config/nvim .emacs .emacs.d .config/emacs .dir-locals.el .config/Code .mcp.json .gdbinit`),
		row("loaded by a language's tools", `*.pth sitecustomize.py usercustomize.py .cargo/config .cargo/config.toml .Rprofile
			.pnpmfile.cjs .config/pip .config/go .config/nix .config/nixpkgs .config/home-manager`),
		row("obeyed by other agents", `AGENTS.md AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md CONVENTIONS.md SKILL.md
			.agents .cursorrules .windsurfrules .windsurf .clinerules .roo .roorules .roomodes .rules .goosehints .junie .kiro .amazonq .opencode
			opencode.json opencode.jsonc .config/opencode .config/zed .github/copilot-instructions.md .github/instructions .github/prompts .github/agents`),
		row("run by a forge", `.github/workflows .github/actions .forgejo .gitea .gitlab-ci.yml .circleci .woodpecker .woodpecker.yml`),
	}
}

// classify notes why a write to a path always asks, if it does.
func (w *Write) classify(running *fence.List, spelled, real string) {
	what := cmp.Or(inGit(real), running.Covers(real), inGit(spelled), running.Covers(spelled))
	const named = 3
	switch more := "more files like these are written"; {
	case what == "" || slices.Contains(w.asks, more):
	case len(w.asks) == named:
		w.asks = append(w.asks, more)
	default:
		w.asks = append(w.asks, plain.Line(w.short(real))+" is "+what)
	}
}

// inGit classifies git's own files. Within a repository's folder only what is
// known to be data passes. A folder with a HEAD is a repository by any name.
func inGit(path string) string {
	names := strings.Split(strings.ToLower(path), "/")
	at := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, ".git") })
	if at < 0 {
		if filepath.Base(path) == "HEAD" {
			return "git configuration"
		}
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			_, noHead := os.Lstat(filepath.Join(dir, "HEAD"))
			if _, noObjects := os.Lstat(filepath.Join(dir, "objects")); noHead == nil && noObjects == nil {
				return "git configuration"
			}
		}
		return ""
	}
	data := strings.Fields("objects refs logs index head orig_head fetch_head commit_editmsg packed-refs")
	switch inside := names[at+1:]; {
	case len(inside) > 0 && slices.Contains(data, inside[0]) && names[at] == ".git" && !slices.Contains(inside, "alternates"):
		return ""
	case slices.Contains(inside, "hooks"):
		return "a git hook"
	}
	return "git configuration"
}
