package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/command"
	"reeve/internal/core/tool/fence"
)

func (a *app) policyCommand() *cobra.Command {
	show := &cobra.Command{
		Use:   "policy",
		Short: "Show what is in force: autonomy, fences, protected paths and scrubbed shapes",
		RunE:  withPolicy(a.showPolicy),
	}
	check := &cobra.Command{
		Use:     "check -- PROGRAM [ARGUMENT…]",
		Short:   "Say whether the agent may run a command: exit 0 if it may, 4 if it would ask, 3 if it is refused",
		Example: "  reeve policy check -- git push --force",
		Args:    cobra.MinimumNArgs(1),
		RunE:    withPolicy(a.checkCommand),
	}
	check.Flags().SetInterspersed(false)
	show.AddCommand(check)
	return show
}

func withPolicy(run func(account.Account, policy.Policy, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		person, err := account.Person()
		if err != nil {
			return err
		}
		rules, err := policyfile.Load(layout.Policy)
		if err != nil {
			return err
		}
		return run(person, rules, args)
	}
}

func (a *app) showPolicy(person account.Account, p policy.Policy, _ []string) error {
	protected := fence.New(person, p).Groups()
	if a.json {
		return a.printJSON(struct {
			policy.Policy
			Protected []fence.Group `json:"protected"`
			Scrubbed  []string      `json:"scrubbed"`
		}{p, protected, secret.Shapes()})
	}
	if _, err := os.Stat(layout.Policy); err != nil {
		a.printf("There is no %s, so these are the defaults.\n", layout.Policy)
	}
	a.wrapped("Autonomy", fmt.Sprintf("%d: %s", p.Autonomy, []string{
		"the agent reads and answers; every side effect is refused",
		"the agent reads and answers; you confirm each side effect",
		"the agent also makes reversible changes in your own space",
		"the agent also changes the option roots, behind the health gate",
		"the agent does all that the invariants leave",
	}[p.Autonomy]))
	a.wrapped("Reads", listed(append(p.FilesystemRead, "the genome")))
	a.wrapped("Writes", listed(p.FilesystemWrite))
	a.wrapped("Option roots", listed(p.OptionRoots))
	a.wrapped("To a cloud", fmt.Sprintf("%s, unasked; %d MiB a day", listed(p.CloudClasses), p.Budgets.EgressMiBPerDay))
	a.wrapped("Traces", map[bool]string{true: "kept, on this machine", false: "not kept"}[p.KeepTraces])
	for _, rule := range p.Commands {
		a.wrapped("Goes unasked", rule.Operation+" on "+rule.Target)
	}
	for _, name := range slices.Sorted(maps.Keys(p.MCP.Clients)) {
		a.wrapped("MCP client", name+" may propose: "+listed(p.MCP.Clients[name].OptionRoots))
	}
	for _, name := range slices.Sorted(maps.Keys(p.MCP.Servers)) {
		a.wrapped("MCP server", name+" offers: "+listed(p.MCP.Servers[name].Tools))
	}
	a.write(a.out, bold, "\nProtected paths: never read or written")
	for _, group := range protected {
		text := group.What + ": " + listed(group.Patterns)
		if len(group.Except) > 0 {
			text += "; but not " + listed(group.Except)
		}
		a.wrapped("", text)
	}
	a.write(a.out, bold, "\nScrubbed shapes: removed from whatever else is read")
	a.wrapped("", listed(secret.Shapes()))
	return nil
}

func listed[S ~string](items []S) string {
	var words []string
	for _, item := range items {
		words = append(words, string(item))
	}
	return cmp.Or(strings.Join(words, ", "), "nothing")
}

// wrapped prints text after a heading or, without one, indented.
func (a *app) wrapped(heading, text string) {
	if heading != "" {
		heading = fmt.Sprintf("%-12s", heading)
	}
	a.prosef(a.out, "", "%s  %s", heading, text)
}

func (a *app) checkCommand(person account.Account, p policy.Policy, argv []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return fault.Failed("cannot find the working folder: %w", err)
	}
	ruling := command.Judge(argv, command.Place{Dir: dir, Home: person.HomeDir()}, p.Commands)
	if d := p.Decide(policy.Agent, false, policy.Effect{Reach: policy.Own}); ruling.Operation != "" && ruling.Verdict != policy.Refuse {
		// A destructive command writes, and a rule does not lift it above the autonomy level.
		if d.Verdict == policy.Refuse || ruling.Verdict == policy.Allow {
			ruling.Decision = d
		}
	}
	text, code := "It may run, in the sandbox.", 0
	switch ruling.Verdict {
	case policy.Confirm:
		text, code = "It needs a confirmation, because "+ruling.Reason+".", 4
	case policy.Refuse:
		text, code = "It is refused, because "+ruling.Reason+".", 3
	}
	if !a.json {
		a.printf("%s", text)
	} else if err := a.printJSON(ruling); err != nil {
		return err
	}
	return exitCode(code)
}
