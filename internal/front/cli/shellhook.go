package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/front/quick"
)

// A shellHook is how one shell is told what to do with a command that it cannot find.
type shellHook struct {
	script  string   // with %[1]s for reeve's path
	escapes []string // within single quotes: pairs for a strings.Replacer
}

// The test for the program keeps the hook from calling itself once reeve is removed.
func shellHookFor(shell string) (shellHook, bool) {
	const posix = `() {
	if [ -x %[1]s ]; then
		%[1]s command-not-found -- "$1"
	else
		printf '%%s: command not found\n' "$1" >&2
	fi
	return 127
}`
	hook, ok := map[string]shellHook{
		"bash": {"command_not_found_handle" + posix, []string{`'`, `'\''`}},
		"zsh":  {"command_not_found_handler" + posix, []string{`'`, `'\''`}},
		"fish": {`function fish_command_not_found
	if test -x %[1]s
		%[1]s command-not-found -- $argv[1]
	else
		printf '%%s: command not found\n' $argv[1] >&2
	end
end`, []string{`'`, `\'`, `\`, `\\`}},
	}[shell]
	return hook, ok
}

func (a *app) shellHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "shell-hook bash|zsh|fish",
		Short: `Print a hook that answers "command not found" with the package to install`,
		Example: `  eval "$(reeve shell-hook bash)"     # in ~/.bashrc
  eval "$(reeve shell-hook zsh)"      # in ~/.zshrc
  reeve shell-hook fish | source      # in ~/.config/fish/config.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		// Any arguments fit, so that a mistake here is reported and not read as a request.
		Args: cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			hook, ok := shellHookFor(strings.Join(args, " "))
			if !ok {
				return fault.Usage("cannot print a hook: name one shell of bash, zsh and fish")
			}
			self, err := lastingPath()
			if err != nil {
				return err
			}
			a.printf(hook.script, "'"+strings.NewReplacer(hook.escapes...).Replace(self)+"'")
			return nil
		},
	}
}

// lastingPath is this program as the shell found it. On NixOS that outlasts an
// upgrade, where the store path behind it does not.
func lastingPath() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return process.Sibling("reeve")
}

func (a *app) notFoundCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "command-not-found -- COMMAND",
		Short:  "Say which package has a command, from the index as it stands",
		Hidden: true,
		Args:   cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			a.write(a.errOut, "", "%s", quick.NotFound(strings.Join(args, " ")))
			return exitCode(quick.NotFoundCode)
		},
	}
}
