package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/desktop/theme"
	"reeve/internal/request"
)

const minute = request.Minute

func (a *app) reportCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "status",
		Short: "Show what reeve manages, what has drifted, and what is due",
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			status, err := s.Status(ctx, protocol.Packages{})
			if err != nil {
				return err
			}
			return a.showStatus(status, false)
		}),
	}, {
		Use:        "history",
		SuggestFor: []string{"log", "logs", "changes"},
		Short:      "List every change, oldest first",
		RunE:       a.withSession(a.history),
	}, {
		Use:     "why PACKAGE",
		Short:   "Name the change and the request that brought a package",
		Example: "  reeve why ripgrep",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			_, err := action.ParsePackage(args[0])
			return err
		}),
		RunE: a.withSession(a.why),
	}, {
		Use:   "doctor",
		Short: "Check that reeve can do its work here",
		RunE:  a.withSession(a.doctor),
	}, {
		Use:    "theme-restore",
		Short:  "Show the person's theme again, at login",
		Hidden: true,
		RunE: a.withSession(func(ctx context.Context, s *request.Session, _ []string) error {
			return theme.Restore(ctx, s.Person)
		}),
	}}
}

func (a *app) showStatus(status protocol.Status, asked bool) error {
	if a.json {
		return a.printJSON(status)
	}
	if asked {
		for _, p := range status.Packages {
			switch {
			case p.Installed && p.Managed:
				a.printf("%s is installed, and managed by reeve.", versioned(p))
			case p.Installed:
				a.printf("%s is installed.", versioned(p))
			default:
				a.printf("%s is not installed.", p.Name)
			}
		}
		return nil
	}
	shown := 0
	section := func(heading string, s style, lines []string) {
		if len(lines) == 0 {
			return
		}
		if shown++; shown > 1 {
			a.printf("")
		}
		a.write(a.out, bold, "%s", heading)
		a.prosef(a.out, s, "%s", indent(strings.Join(lines, "\n")))
	}
	section("Still wrong", red, each(status.Wrong, func(t protocol.Trouble) string {
		return fmt.Sprintf("Since change %d, %s.", t.Change, t.Text)
	}))
	g := status.Genome
	section("Packages", "", each(status.Packages, func(p host.Installed) string {
		name, _ := action.ParsePackage(p.Name)
		switch want := g.Packages[name]; {
		case want.Absent:
			return p.Name + " (removed)"
		case !p.Installed:
			return p.Name + " (missing)"
		case !want.Until.IsZero():
			return versioned(p) + " (tried until " + want.Until.Local().Format(minute) + "; `reeve keep` keeps it)"
		}
		return versioned(p)
	}))
	section("Capabilities", "", entries(g.Capabilities, func(c action.Capability) string { return plain.List(g.Capabilities[c].Accounts) }))
	section("AppImages", "", entries(g.AppImages, func(r action.Repository) string { return g.AppImages[r].Version }))
	section("Services", "", entries(g.Units, func(u action.Unit) string {
		return map[bool]string{true: "starts at boot", false: "does not start at boot"}[g.Units[u].Enabled]
	}))
	section("Themes", "", entries(g.Themes, func(name string) string {
		return strings.TrimSpace(string(g.Themes[name].Scheme) + " " + string(g.Themes[name].Accent))
	}))
	if shown == 0 {
		shown++
		a.prosef(a.out, "", "reeve manages nothing on this machine yet. Try `reeve install htop`, or `reeve adopt what I have installed`.")
	}
	section("Held", "", each(status.Holds, versioned))
	if len(status.Updates) == 0 && status.Host == catalogue.Apt { // NixOS cannot tell without a build
		section("Updates", "", []string{"None in the package lists as they stand. `reeve upgrade` fetches new ones."})
	}
	section("Updates", "", updates(status.Updates))
	section("Drift", yellow, status.Drift)
	if status.Reboot != "" {
		section("A reboot is due", yellow, []string{plain.Sentence(status.Reboot)})
	}
	if c := status.Unfinished; c != nil {
		section("Unfinished", yellow, []string{fmt.Sprintf("Change %d (%s) is %s.", c.ID, c.Title, request.Standing(*c))})
	}
	return nil
}

func versioned(p host.Installed) string { return strings.TrimSpace(p.Name + " " + p.Version) }

func each[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}

// entries lists a section of the genome by name, with each entry's detail if it has one.
func entries[K comparable, V any](section map[K]V, detail func(K) string) []string {
	return slices.Sorted(slices.Values(each(slices.Collect(maps.Keys(section)), func(key K) string {
		if d := detail(key); d != "" {
			return fmt.Sprintf("%v (%s)", key, d)
		}
		return fmt.Sprint(key)
	})))
}

func updates(packages []host.Package) (lines []string) {
	for _, security := range []bool{true, false} {
		var names []string
		for _, p := range packages {
			if p.Security == security && p.Why == "" {
				names = append(names, p.Name)
			}
		}
		if n := len(names); n > 0 {
			kind := map[bool]string{true: "security", false: "other"}[security]
			lines = append(lines, fmt.Sprintf("%d %s: %s", n, kind, plain.Clip(strings.Join(names, ", "), 200)))
		}
	}
	for _, p := range packages {
		if p.Why != "" {
			lines = append(lines, fmt.Sprintf("%s %s%s is kept back by %s", p.Name, p.Version, map[bool]string{true: ", a security fix,"}[p.Security], p.Why))
		}
	}
	return lines
}

func (a *app) history(ctx context.Context, s *request.Session, _ []string) error {
	var history protocol.History
	err := s.Call(ctx, "History", protocol.Recall{Output: true}, &history)
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(history.Changes)
	} else if len(history.Changes) == 0 {
		a.printf("There have been no changes.")
	} else {
		for _, c := range history.Changes {
			a.prosef(a.out, "", "%3d  %s  %-5s  %s: %s", c.ID, c.Time.Local().Format(minute), c.Principal, c.Title, request.Standing(c))
			if c.Reason != "" {
				a.prosef(a.out, dim, "     %s", plain.Sentence(c.Reason))
			}
			a.showOutput(a.out, "   ", c.Output)
			for _, line := range request.Restored(c) {
				a.prosef(a.out, "", "     %s", line)
			}
		}
	}
	return cmp.Or(err, a.showVerified(history.Journal))
}

func (a *app) why(ctx context.Context, s *request.Session, args []string) error {
	packages, _ := action.ParsePackages(args[0])
	var history protocol.History
	if err := s.Call(ctx, "Why", protocol.Packages{Packages: packages}, &history); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(history.Changes)
	}
	if len(history.Changes) == 0 {
		status, err := s.Status(ctx, protocol.Packages{Packages: packages})
		if err == nil && len(status.Packages) == 1 && status.Packages[0].Installed {
			a.prosef(a.out, "", "%s is installed, but no change of reeve's that still stands brought it.", args[0])
		} else {
			a.prosef(a.out, "", "No package named %s is installed, and no change that still stands concerns one. `reeve search %[1]s` finds a package by its command.", args[0])
		}
		return err
	}
	for _, c := range history.Changes {
		a.printf("Change %d, %s: %s", c.ID, c.Time.Local().Format(minute), c.Title)
		a.printf("  %s asked %q (principal: %s)", c.Account, c.Request, c.Principal)
	}
	return nil
}

func (a *app) doctor(ctx context.Context, s *request.Session, _ []string) error {
	findings := s.Doctor(ctx)
	if a.json {
		if err := a.printJSON(findings); err != nil {
			return err
		}
	}
	problems := 0
	for _, f := range findings {
		if f.Level == host.Problem {
			problems++
		}
		if a.json {
			continue
		}
		a.prosef(a.out, map[host.Level]style{host.Notice: yellow, host.Problem: red}[f.Level], "%-7s  %s: %s", f.Level, f.Code, f.Message)
		if f.Remedy != "" {
			a.prosef(a.out, "", "         %s", f.Remedy)
		}
	}
	if problems > 0 {
		return fault.Failed("%d of %d checks found a problem", problems, len(findings))
	}
	return nil
}
