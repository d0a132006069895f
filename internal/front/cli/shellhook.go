package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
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
	return os.Executable()
}

func (a *app) notFoundCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "command-not-found -- COMMAND",
		Short:  "Say which package has a command, from the index as it stands",
		Hidden: true,
		Args:   cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			a.notef("%s", notFoundAdvice(strings.Join(args, " ")))
			return exitCode(127)
		},
	}
}

// notFoundAdvice is the shell's own complaint, and what to do about it.
func notFoundAdvice(command string) string {
	complaint := plain.Clip(command, 200) + ": command not found"
	if command == "" || strings.Contains(command, "/") {
		return complaint
	}
	for _, dir := range []string{"/usr/bin", "/usr/sbin", "/usr/games", "/run/current-system/sw/bin"} {
		if info, err := os.Stat(filepath.Join(dir, command)); err == nil && info.Mode().IsRegular() {
			return fmt.Sprintf("%s\nIt is installed in %s, which is not on your PATH.", complaint, dir)
		}
	}
	var providers []catalogue.Entry
	c, err := catalogue.Existing()
	if err == nil {
		defer c.Close()
		providers = c.Providers(command)
		err = c.Err()
	}
	switch {
	case err != nil:
		return complaint + "\nRun `reeve catalogue update`, and reeve will say which package has it."
	case len(providers) == 0:
		for _, gap := range c.Gaps() {
			if gap.Lack != catalogue.LacksDescriptions {
				complaint += "\n" + gap.Message
			}
		}
		return complaint
	case len(providers) == 1:
		return fmt.Sprintf("%s\nIt is in %s: %s\n  reeve install %[2]s", complaint, providers[0].Name, providers[0].Summary)
	}
	const shown = 5
	advice := fmt.Sprintf("%s\nIt is in %d packages:", complaint, len(providers))
	for _, e := range providers[:min(len(providers), shown)] {
		advice += "\n  reeve install " + e.Name
	}
	if len(providers) > shown {
		advice += "\n  …"
	}
	return advice
}
