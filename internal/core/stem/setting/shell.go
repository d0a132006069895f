package setting

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
)

func shells() programs {
	return programs{
		{"bash", "bash", "bashInteractive", ""}, {"zsh", "zsh", "zsh", ""}, {"fish", "fish", "fish", ""}, {"dash", "dash", "dash", ""},
		{"ksh", "ksh", "ksh", "ksh93"}, {"mksh", "mksh", "mksh", ""}, {"tcsh", "tcsh", "tcsh", ""}, {"xonsh", "xonsh", "xonsh", ""},
		{"elvish", "elvish", "elvish", ""}, {"nu", "", "nushell", "nushell"},
	}
}

// shell is the row of an account's login shell.
func shell(account string) Row {
	set := func(ctx context.Context, path string) error {
		if loginShell(account) == path {
			return nil
		}
		_, err := run(ctx, "usermod", "--shell", path, "--", account)
		return err
	}
	return Row{
		When: "The shell takes effect at the next login.",
		Read: func() string { return shells().at(loginShell(account)) }, spell: shells().spell,
		Needs: func(name string) []string {
			return unless(usableShells()[name] != "", strings.Fields(shells().named(name).debian)...)
		},
		Check: func(name string) error {
			usable := usableShells()
			if loginShell(account) == "" {
				return fault.Failed("cannot set the shell of %s, who is not in /etc/passwd", account).Then("Ask whoever keeps the directory of accounts.")
			} else if usable[name] != "" {
				return nil
			}
			return noSuch("login shell", name, append(sets.Keys(usable), shells().commands()...), "This machine has "+plain.List(sets.Keys(usable))+".")
		},
		write: func(ctx context.Context, name string) error { return set(ctx, usableShells()[name]) },
		keep:  func() string { return loginShell(account) },
		restore: func(ctx context.Context, path string) error {
			if !executable(path) {
				return nil // the same shell under another path has been set, or the write fails for want of it
			}
			return set(ctx, path)
		},
		NixOS: NixOS{
			Value: shells().at, Unset: "bash",
			Options: func(name string) []Option {
				options := []Option{{"users.users." + account + ".shell", Package(cmp.Or(shells().named(name).nixos, name))}}
				if slices.Contains([]string{"zsh", "fish", "xonsh"}, name) { // NixOS refuses one of these without its module
					options = append(options, Option{"programs." + name + ".enable", true})
				}
				return options
			},
			Check: func(name string) error {
				if known := shells().commands(); !slices.Contains(known, name) {
					return noSuch("login shell", name, known, "reeve knows "+plain.List(known)+".")
				}
				return nil
			},
		},
	}
}

// loginShell is the path in an account's line of /etc/passwd, or "" where it has no line.
func loginShell(account string) string {
	for line := range strings.Lines(text("/etc/passwd")) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[0] == account {
			return cmp.Or(fields[6], "/bin/sh")
		}
	}
	return ""
}

// usableShells has the path of each program of /etc/shells that is there, and that leaves its account a way in.
func usableShells() map[string]string {
	closed := strings.Fields("nologin false true git-shell rbash rksh rksh93 rmksh rlksh rzsh rssh scponly rush lshell")
	usable := map[string]string{}
	for _, row := range rows(text("/etc/shells"), 1) {
		name := shells().at(row[0])
		if usable[name] == "" && executable(row[0]) && !slices.Contains(closed, filepath.Base(row[0])) {
			usable[name] = row[0]
		}
	}
	return usable
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o001 != 0
}
