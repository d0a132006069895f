package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// checkUsage makes wrong arguments a usage fault, throughout the tree. A
// command that does not say what it takes, takes none.
func checkUsage(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		check := cmd.Args
		if check == nil {
			check = noArguments
		}
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err == nil {
				return nil
			} else if strings.Contains(err.Error(), "arg(s)") { // cobra's own count
				err = errors.New(cmd.Name() + " has the wrong number of arguments")
			}
			return fault.Usage("%w", err).Then("The form is `%s`. %s", synopsis(cmd), seeHelp(cmd))
		}
		checkUsage(cmd)
	}
}

// noArguments does not repeat what it was given, which may be a secret.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New(cmd.Name() + " takes no arguments")
	}
	return nil
}

func seeHelp(cmd *cobra.Command) string {
	if cmd.Name() == "do" {
		cmd = cmd.Root()
	}
	return "See `" + cmd.CommandPath() + " --help`."
}

func wrongFlag(cmd *cobra.Command, err error) error {
	if wrong, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kinds := map[string]string{"duration": "a length of time with its unit, such as 90s, 5m or 1h", "int": "a whole number"}
		if kind := kinds[wrong.GetFlag().Value.Type()]; kind != "" {
			return fault.Usage("--%s takes %s", wrong.GetFlag().Name, kind)
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && slices.Contains([]string{"dry-run", "simulate", "s", "n"}, unknown.GetSpecifiedName()) {
		return fault.Usage("%w", err).Then("`reeve plan WORDS…` shows the review, and changes nothing.")
	}
	return fault.Usage("%w", err).Then("%s", seeHelp(cmd))
}

// mistyped returns the fault for words that look like a slip in a command, or
// nil. Such words are kept from a model: in `reeve provider kye sk-…` they are a key.
func mistyped(root *cobra.Command, words []string) error {
	cmd, exact := nearest(root, words[0])
	if cmd == nil {
		return nil
	}
	meant, private := cmd, cmd.Name() == "secret" || cmd.Name() == "provider"
	if len(words) > 3 && !private {
		return nil // a sentence: "memory lost after a reboot"
	} else if len(words) > 1 {
		meant, _ = nearest(cmd, words[1])
	}
	switch {
	case meant != nil && (meant != cmd || !exact):
		return fault.Usage("there is no such command").Then("Did you mean `%s`?", meant.CommandPath())
	case exact && cmd.HasSubCommands() && (len(words) == 2 || private):
		return fault.Usage("`%s` has no such command", cmd.CommandPath()).
			Then("It has %s. %s", plain.List(each(cmd.Commands(), (*cobra.Command).Name)), seeHelp(cmd))
	}
	return nil
}

// misused returns the fault for a few words that begin with a command's name and do not fit it, or nil.
func misused(root *cobra.Command, words []string) error {
	if cmd, exact := nearest(root, words[0]); exact && len(words) <= 3 {
		return cmd.ValidateArgs(words[1:])
	}
	return nil
}

// nearest returns the subcommand that word names, or is one slip from.
func nearest(parent *cobra.Command, word string) (near *cobra.Command, exact bool) {
	word = strings.ToLower(word)
	for _, cmd := range parent.Commands() {
		switch {
		case cmd.Hidden:
		case word == cmd.Name() || cmd.HasAlias(word):
			return cmd, true
		case slices.Contains(cmd.SuggestFor, word), near == nil && len(word)+len(cmd.Name()) > 4 && plain.OneSlip(word, cmd.Name()):
			near = cmd
		}
	}
	return near, false
}
