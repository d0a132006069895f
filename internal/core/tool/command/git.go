package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A gitCall is git's command line, taken apart.
type gitCall struct {
	settings []string // of -c and --config-env
	dir      string
	verb     string
	args     []string
}

func (c invocation) git() gitCall {
	g := gitCall{dir: c.Dir}
	for i := 0; i < len(c.args); i++ {
		name, value, joined := strings.Cut(c.args[i], "=")
		if !strings.HasPrefix(name, "-") {
			g.verb, g.args = c.args[i], c.args[i+1:]
			break
		}
		if !joined && has("-c -C --config-env --git-dir --work-tree --namespace --attr-source", name) && i+1 < len(c.args) {
			i++
			value = c.args[i]
		}
		switch name {
		case "-c", "--config-env":
			g.settings = append(g.settings, value)
		case "-C", "--work-tree", "--git-dir":
			g.dir = Place{g.dir, c.Home}.real(value + "/")
		}
	}
	return g
}

// harmlessSetting reports whether a key of git's can name no command. Too many can for a list of those.
func harmlessSetting(setting string) bool {
	key, _, _ := strings.Cut(strings.ToLower(setting), "=")
	section, _, _ := strings.Cut(key, ".")
	return has("user color advice log status init column i18n", section) ||
		has("core.quotepath core.abbrev core.autocrlf core.filemode commit.gpgsign tag.gpgsign diff.renames diff.noprefix pull.rebase", key)
}

func gitProgram(c invocation) string {
	g := c.git()
	for _, setting := range g.settings {
		if !harmlessSetting(setting) {
			key, _, _ := strings.Cut(setting, "=")
			return "-c " + key
		}
	}
	words := operands(g.args, "-f --file")
	switch g.verb {
	case "config":
		words = slices.DeleteFunc(words, func(word string) bool { return word == "set" || word == "get" })
		return when(len(words) > 1 && !harmlessSetting(words[0]), "config")
	case "submodule", "bisect":
		return when(slices.Contains(words, "foreach") || slices.Contains(words, "run"), g.verb)
	case "filter-branch":
		return g.verb
	case "rebase", "difftool":
		return option(g.args, "-x --exec --extcmd")
	case "grep":
		return option(g.args, "-O --open-files-in-pager")
	}
	return option(g.args, "--upload-pack --receive-pack --exec")
}

// gitOperation names a git command that loses work. Its target is the repository.
func gitOperation(c invocation) (operation string, targets []string) {
	g := c.git()
	with := func(options string) bool { return option(g.args, options) != "" }
	word := func(prefix string) bool {
		return slices.ContainsFunc(g.args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	}
	switch {
	case g.verb == "reset" && with("--hard"):
		operation = "git reset --hard"
	case g.verb == "push" && (with("-f --force --force-with-lease --mirror") || word("+")):
		operation = "git push --force"
	case g.verb == "push" && (with("-d --delete --prune") || word(":")):
		operation = "git push --delete"
	case g.verb == "clean" && !with("-n --dry-run"):
		operation = "git clean"
	case g.verb == "branch" && (with("-D") || with("-d --delete") && with("-f --force")):
		operation = "git branch -D"
	case g.verb == "checkout" && (with("-f --force") || slices.Contains(g.args, "--") || slices.Contains(g.args, ".")),
		g.verb == "switch" && with("-f --force --discard-changes"),
		g.verb == "restore" && (!with("-S --staged") || with("-W --worktree")):
		operation = "git restore"
	case g.verb == "stash" && (word("drop") || word("clear")):
		operation = "git stash drop"
	case g.verb == "prune", g.verb == "gc" && with("--prune"), g.verb == "reflog" && (word("expire") || word("delete")):
		operation = "git prune"
	default:
		return "", nil
	}
	for dir := g.dir; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return operation, []string{dir}
		}
	}
	return operation, []string{g.dir}
}
