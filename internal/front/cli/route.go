package cli

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// wordy marks a command whose arguments are a sentence. Once the sentence has
// begun, only the command's own long flags are read as flags, so that the -y
// of a pasted `apt install -y` confirms nothing.
func wordy(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{"wordy": "true"}
	if cmd.Args == nil {
		cmd.Args = func(cmd *cobra.Command, words []string) error {
			if len(words) == 0 {
				return errors.New(cmd.Name() + " needs some words")
			}
			return nil
		}
	}
	return cmd
}

// route rewrites the arguments for cobra. A first word that is a subcommand
// wins when the rest fits it; otherwise all of it is a request, for `do`.
// Two words of a subcommand always win: `reeve provider key sk-…` is a
// mistake to report, not words to send to a model.
func route(root *cobra.Command, args []string) []string {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return args
	}
	do, _, _ := root.Find([]string{"do"})
	flags, words := split(do, args)
	switch {
	case len(words) == 0:
		return args
	case slices.Equal(words, []string{"version"}):
		return []string{"--version"}
	}
	if cmd, rest, err := root.Find(args); err == nil && cmd != root && slices.Contains(names(root, cmd), words[0]) {
		flags, words := split(cmd, rest)
		switch {
		case cmd == do && ownsDo(words):
		case cmd.Parent() != root:
			return shielded(args)
		case cmd.Annotations["wordy"] != "":
			return slices.Concat([]string{cmd.Name()}, flags, []string{"--"}, words)
		case len(words) == 0 || fits(cmd, words):
			return shielded(args)
		}
	}
	// `reeve install --help` and `reeve help install` ask what can be said.
	if slices.Contains(flags, "--help") || len(words) == 2 && (words[0] == "help" || words[1] == "-h") {
		return []string{"--help"}
	}
	return slices.Concat([]string{"do"}, flags, []string{"--"}, words)
}

// ownsDo reports whether the "do" before these words is part of the sentence,
// which without it would say something else.
func ownsDo(words []string) bool {
	sentence := strings.ToLower(strings.Join(words, " ")) + " "
	return slices.ContainsFunc([]string{"not ", "i have ", "we have "}, func(start string) bool { return strings.HasPrefix(sentence, start) })
}

// names returns the first words that lead to cmd.
func names(root, cmd *cobra.Command) []string {
	for cmd.Parent() != root {
		cmd = cmd.Parent()
	}
	return append([]string{cmd.Name()}, cmd.Aliases...)
}

func fits(cmd *cobra.Command, words []string) bool {
	if cmd.Name() == "help" && len(words) > 0 {
		topic, _, err := cmd.Root().Find(words)
		return err == nil && topic != cmd.Root()
	}
	return cmd.ValidateArgs(words) == nil
}

// split sorts arguments into cmd's flags, with their values, and words.
func split(cmd *cobra.Command, args []string) (flags, words []string) {
	cmd.InitDefaultHelpFlag()
	known := pflag.NewFlagSet("", pflag.ContinueOnError)
	known.AddFlagSet(cmd.LocalFlags())
	known.AddFlagSet(cmd.InheritedFlags())
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return flags, append(words, args[i+1:]...)
		}
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		flag := known.Lookup(name)
		long := strings.HasPrefix(arg, "--") && flag != nil
		leading := len(words) == 0 && len(arg) > 1 && arg[0] == '-' && isASCII(name)
		if !long && !leading {
			words = append(words, arg)
			continue
		}
		flags = append(flags, arg)
		if long && !hasValue && flag.NoOptDefVal == "" && i+1 < len(args) {
			i++
			flags = append(flags, args[i])
		}
	}
	return flags, words
}

// shielded ends the flags before an argument that only looks like one.
func shielded(args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool {
		return arg == "--" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && !isASCII(arg)
	})
	if i < 0 || args[i] == "--" {
		return args
	}
	return slices.Concat(args[:i], []string{"--"}, args[i:])
}

// isASCII holds for every flag's name. pflag reads short flags a byte at a time, and would name half a letter.
func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
