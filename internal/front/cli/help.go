package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const about = `Tell this machine what you want, in plain words. reeve shows exactly what will change, asks, and can undo it.

You can install, remove, try, hold and upgrade packages; set up printing, Docker and the like; start and stop services; free up space; and join a Wi-Fi network, pair a device, add an event or change the theme. None of that needs a model.`

// topics order the commands in the help. One that is in none comes last.
func topics() [][2]string {
	return [][2]string{
		{"Every day", "search fix plan undo keep status show history why diagnose doctor"},
		{"With a model", "ask provider model memory review mcp trace eval"},
		{"What leaves the machine", "airgap ledger secret scrub policy"},
		{"For the owner", "setup verify witness lock unlock export sync restore update"},
		{"More", ""},
	}
}

// completeWords offers the commonest verbs beside the commands, and never a file's name.
func completeWords(_ *cobra.Command, before []string, start string) ([]string, cobra.ShellCompDirective) {
	verbs := strings.Fields("install remove upgrade try hold restart")
	return slices.DeleteFunc(verbs, func(verb string) bool { return len(before) > 0 || !strings.HasPrefix(verb, start) }), cobra.ShellCompDirectiveNoFileComp
}

// help describes a command, to the width of the terminal.
func (a *app) help(cmd *cobra.Command, _ []string) {
	section := func(heading string, lines ...string) {
		if len(lines) > 0 {
			a.write(a.out, bold, "\n%s:", heading)
			a.prosef(a.out, "", "%s", strings.Join(lines, "\n"))
		}
	}
	a.prosef(a.out, "", "%s", cmp.Or(cmd.Long, cmd.Short+"."))
	var usages []string
	if cmd.Runnable() {
		usages = append(usages, "  "+synopsis(cmd))
	}
	if cmd.HasAvailableSubCommands() {
		usages = append(usages, "  "+cmd.CommandPath()+" COMMAND")
	}
	section("Usage", usages...)
	if cmd.Example != "" {
		a.write(a.out, bold, "\nExamples:")
		a.printf("%s", cmd.Example)
	}
	for _, topic := range commandsByTopic(cmd) {
		section(topic[0], topic[1:]...)
	}
	section("Flags", flagLines(cmd.LocalFlags())...)
	if cmd.HasParent() {
		a.prosef(a.out, "", "\n`reeve --help` lists the flags that commands share, such as --json and --yes.")
	} else {
		a.prosef(a.out, "", "\n`reeve COMMAND --help` says more of each command.")
	}
}

func synopsis(cmd *cobra.Command) string { return strings.TrimSuffix(cmd.UseLine(), " [flags]") }

// commandsByTopic returns, for each topic, its heading and then a line for each of its commands.
func commandsByTopic(parent *cobra.Command) (sections [][]string) {
	left := slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() })
	all := topics()
	if parent.HasParent() {
		all = [][2]string{{"Commands", ""}}
	}
	for _, topic := range all {
		names, lines := strings.Fields(topic[1]), []string{topic[0]}
		if len(names) == 0 {
			names = each(left, (*cobra.Command).Name)
		}
		for _, name := range names {
			if i := slices.IndexFunc(left, func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				lines = append(lines, fmt.Sprintf("  %-10s  %s", name, left[i].Short))
				left = slices.Delete(left, i, i+1)
			}
		}
		sections = append(sections, lines)
	}
	return sections
}

func flagLines(flags *pflag.FlagSet) (lines []string) {
	var rows [][2]string
	column := 0
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, text := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name += ", -" + flag.Shorthand
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			text += " (default " + flag.DefValue + ")"
		}
		rows, column = append(rows, [2]string{name, text}), max(column, len(name))
	})
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", column, row[0], row[1]))
	}
	return lines
}
