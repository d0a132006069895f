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

You can install, remove and upgrade software; set up printing, Docker and the like; change settings; start and stop services; ask about the machine; and say what is wrong. None of that needs a model.`

const everyDay = "Every day"

// topics order the commands in the help. One that is in none comes last.
func topics() [][2]string {
	return [][2]string{
		{everyDay, "search plan undo keep status history diagnose review"},
		{"Looking closer", "show why fix doctor explain"},
		{"With a model", "ask listen provider model memory mcp trace eval"},
		{"What leaves the machine", "airgap ledger secret scrub policy"},
		{"For the owner", "setup verify witness lock unlock export sync restore update"},
		{"More", ""},
	}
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
	brief := !cmd.HasParent() && !a.allHelp
	for _, topic := range commandsByTopic(cmd) {
		if !brief || topic[0] == everyDay {
			section(topic[0], topic[1:]...)
		}
	}
	section("Flags", slices.DeleteFunc(flagLines(cmd.LocalFlags()), func(line string) bool {
		return brief && !slices.Contains([]string{"--json", "--yes,", "--trial"}, strings.Fields(line)[0])
	})...)
	switch {
	case cmd.HasParent():
		a.prosef(a.out, "", "\n`reeve help --all` lists the flags that commands share, such as --json and --yes.")
	case brief:
		a.prosef(a.out, "", "\n`reeve help --all` lists every command and flag. `reeve COMMAND --help` says more of one.")
	default:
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
