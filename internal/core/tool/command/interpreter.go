package command

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// An interpreter takes program text in its arguments. A script in a file can
// be read, by the person too, and so is let through.
type interpreter struct {
	names   string // without a version: python stands for python3.12
	options string // those that take text
	script  bool   // arguments after a script's name are the script's own
	// text, if set, says what else is program text.
	text func(invocation) string
}

func interpreters() []interpreter {
	return []interpreter{
		{names: "sh bash rbash dash ash zsh ksh mksh oksh yash posh csh tcsh elvish xonsh osh ysh", options: "-c", script: true},
		{names: "fish", options: "-c -C --command --init-command", script: true},
		{names: "nu", options: "-c -e --commands --execute", script: true},
		{names: "pwsh", options: "-c -C -e -E", script: true},
		{names: "python pypy ipython micropython", options: "-c", script: true, text: pythonModule},
		{names: "perl", options: "-e -E", script: true, text: perlModule},
		{names: "ruby jruby raku lua luajit rscript Rscript R julia racket elixir groovy scala ghc ocaml", options: "-e -E --eval", script: true},
		{names: "node nodejs bun tsx ts-node qjs", options: "-e -p --eval --print", script: true, text: dataURL},
		{names: "php", options: "-r -B -R -E --run", script: true},
		{names: "gjs guile expect", options: "-c --command", script: true},
		{names: "deno", text: verb("eval")},
		{names: "erl", options: "-eval"},
		{names: "env", text: splitString},
		{names: "awk gawk mawk nawk original-awk", options: "-e --source", text: awkProgram},
		{names: "sed", text: sedProgram},
		{names: "git", text: gitProgram},
		{names: "vi vim view ex nvim vim.basic vim.tiny", options: "-c --cmd", text: plusCommand},
		{names: "emacs emacsclient", options: "--eval -eval --execute -e"},
		{names: "gdb", options: "-ex -iex --ex --eval-command --init-eval-command"},
		{names: "make gmake", options: "--eval -E"},
		{names: "tar", options: "--to-command --checkpoint-action --use-compress-program --info-script --rsh-command -I"},
		{names: "rsync", options: "-e --rsh --rsync-path"},
		{names: "split", options: "--filter"},
		{names: "script flock", options: "-c --command"},
		{names: "npx", options: "-c --call"},
		{names: "nix-shell", options: "--run --command -E --expr"},
		{names: "nix nix-build nix-instantiate", options: "-E --expr"},
		{names: "watch parallel ssh tmux screen at batch", text: anyOperand},
	}
}

func interpreterNamed(name string) *interpreter {
	for _, row := range interpreters() {
		if has(row.names, strings.TrimRight(name, "0123456789.-")) {
			return &row
		}
	}
	return nil
}

// programText returns the words that show program text, such as "sh -c". It is empty if there is none.
func (c invocation) programText() string {
	row := interpreterNamed(c.name)
	if row == nil {
		return ""
	} else if row.script {
		c.args = c.beforeScript()
	}
	how := option(c.args, row.options)
	if how == "" && row.text != nil {
		how = row.text(c)
	}
	return when(how != "", c.name+" "+how)
}

// beforeScript returns the interpreter's own arguments. They end at a file
// that is not an option's value, or after Python's module.
func (c invocation) beforeScript() []string {
	for i, arg := range c.args {
		if i > 0 && c.args[i-1] == "-m" && strings.HasPrefix(c.name, "py") {
			return c.args[:i+1]
		}
		valued := i > 0 && (strings.HasPrefix(c.args[i-1], "-") || strings.HasPrefix(c.args[i-1], "+"))
		if info, err := os.Stat(c.real(arg)); err == nil && info.Mode().IsRegular() && !valued && !strings.HasPrefix(arg, "-") {
			return c.args[:i]
		}
	}
	return c.args
}

func when(so bool, how string) string {
	if so {
		return how
	}
	return ""
}

func verb(word string) func(invocation) string {
	return func(c invocation) string { return when(slices.Contains(c.args, word), word) }
}

func anyOperand(c invocation) string {
	// These are common words too, so they count only where a program is sure to stand.
	program := len(c.behind) == 0 || has(wrappers, c.behind[0])
	return when(program && len(operands(c.args, "")) > 0, "with a command")
}

// wrappers start the program that their arguments name.
const wrappers = "env nice nohup timeout xargs ionice chrt taskset setsid stdbuf time busybox"

func pythonModule(c invocation) string { return verb("timeit")(c) }

// perlModule finds -M'strict; TEXT', which Perl pastes after "use".
func perlModule(c invocation) string {
	return when(slices.ContainsFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "; (`")
	}), "-M")
}

func dataURL(c invocation) string {
	return when(slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, "data:") }), "data:")
}

func plusCommand(c invocation) string {
	return when(slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "+") }), "+")
}

// splitString looks only at env's own options: the -S of `env ls -S` is ls's.
func splitString(c invocation) string {
	own := c.args
	if found := operands(c.args, "-u --unset -C --chdir -a --argv0"); len(found) > 0 {
		own = c.args[:len(c.args)-1-slices.Index(reversed(c.args), found[0])]
	}
	return option(own, "-S --split-string")
}

func reversed(args []string) []string {
	args = slices.Clone(args)
	slices.Reverse(args)
	return args
}

func awkProgram(c invocation) string {
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case strings.HasPrefix(arg, "-f") || strings.HasPrefix(arg, "--file"):
			return ""
		case arg == "-v" || arg == "-F":
			i++
		case !strings.HasPrefix(arg, "-"):
			return "with a program"
		}
	}
	return ""
}

// sedProgram finds GNU sed's e command and e flag, which run a shell.
func sedProgram(c invocation) string {
	runs := regexp.MustCompile(`(^|[;{}\n!]|^\d+|^\$)\s*e(\s|;|$)|[/|#,@:][gpiImM0-9]*e[gpiImM0-9]*\s*(;|}|$)|/\s*e\s`)
	scripts := operands(c.args, "-f")
	if option(c.args, "-e --expression") == "" {
		scripts = scripts[:min(len(scripts), 1)]
	}
	for _, arg := range c.args {
		if script, ok := strings.CutPrefix(arg, "--expression="); ok {
			scripts = append(scripts, script)
		}
	}
	return when(slices.ContainsFunc(scripts, runs.MatchString), "with its e command")
}
