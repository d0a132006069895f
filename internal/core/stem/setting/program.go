package setting

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
)

// A program is a well-known value of a setting: its command, its package on each host, and its other names.
type program struct{ command, debian, nixos, aliases string }

type programs []program

func editors() programs {
	return programs{
		{"vim", "vim", "vim", "vim.basic vim.nox vim.gtk3 vim.motif vim.athena vi"}, {"vim.tiny", "vim-tiny", "", "vim-tiny"},
		{"nvim", "neovim", "neovim", "neovim"}, {"nano", "nano", "nano", ""}, {"emacs", "emacs-nox", "emacs", "emacs-nox emacs-gtk"},
		{"micro", "micro", "micro", ""}, {"joe", "joe", "joe", ""}, {"mcedit", "mc", "mc", "mc"}, {"mg", "mg", "mg", ""},
		{"ne", "ne", "ne", ""}, {"jed", "jed", "jed", ""}, {"ed", "ed", "ed", ""},
		{"hx", "", "helix", "helix"}, {"kak", "", "kakoune", "kakoune"}, {"code", "", "vscode", "vscode"},
	}
}

func browsers() programs {
	return programs{
		{"firefox", "firefox-esr", "firefox", "firefox-esr"}, {"chromium", "chromium", "chromium", "chromium-browser"},
		{"epiphany", "epiphany-browser", "epiphany", "epiphany-browser"}, {"falkon", "falkon", "kdePackages.falkon", ""},
		{"konqueror", "konqueror", "kdePackages.konqueror", ""}, {"qutebrowser", "qutebrowser", "qutebrowser", ""},
		{"google-chrome", "", "google-chrome", "google-chrome-stable chrome"}, {"brave", "", "brave", "brave-browser brave-browser-stable"},
		{"vivaldi", "", "vivaldi", "vivaldi-stable"}, {"microsoft-edge", "", "microsoft-edge", "microsoft-edge-stable edge"},
		{"librewolf", "", "librewolf", ""},
	}
}

// named returns the program that has a name. One that is not well known has no packages.
func (all programs) named(name string) program {
	for _, p := range all {
		if p.command == name || slices.Contains(strings.Fields(p.aliases), name) {
			return p
		}
	}
	return program{command: name}
}

func (all programs) spell(name string) string { return all.named(name).command }

// at returns the name of the program at a path.
func (all programs) at(path string) string {
	if path == "" {
		return ""
	}
	return all.spell(filepath.Base(path))
}

func (all programs) commands() (commands []string) {
	for _, p := range all {
		commands = append(commands, p.command)
	}
	return commands
}

const nixCommands = "/run/current-system/sw/bin/"

// nixCommand is the name under which the running NixOS has a program, or "".
func (all programs) nixCommand(name string) string {
	for _, command := range []string{name, name + "-stable"} {
		if durable.Exists(nixCommands + command) {
			return command
		}
	}
	return ""
}

// onNixOS is a default program that an environment variable names.
func (all programs) onNixOS(what, unset string, options func(string) []Option) NixOS {
	return NixOS{
		When: "It takes effect at each account's next login.", Options: options, Unset: unset, Value: all.at,
		Needs: func(name string) []string {
			return unless(all.nixCommand(name) != "", strings.Fields(all.named(name).nixos)...)
		},
		Check: func(name string) error {
			if all.nixCommand(name) != "" || all.named(name).nixos != "" {
				return nil
			}
			return noSuch(what, name, all.commands(), "Install it first.")
		},
	}
}

func editor() Row {
	row := choice{"editor", editors(), "EDITOR", []string{"editor"}}.row()
	row.When = "It takes effect at once, except where an account has its own EDITOR, VISUAL or ~/.selected_editor."
	row.NixOS = editors().onNixOS("editor", "nano", option("environment.variables.EDITOR"))
	return row
}

func browser() Row {
	groups := []string{"x-www-browser", "gnome-www-browser"}
	if !durable.Exists(alternativesFolder + groups[0]) {
		groups = append(groups, "www-browser") // those for a terminal
	}
	row := choice{"browser", browsers(), "BROWSER", groups}.row()
	row.When = "It takes effect at once. Your own desktop is changed to match; another account that has chosen for itself keeps its choice."
	row.NixOS = browsers().onNixOS("browser", "", func(name string) []Option {
		command := name
		if name == "google-chrome" {
			command += "-stable"
		}
		options := []Option{{"environment.sessionVariables.BROWSER", command}}
		for _, kind := range []string{"text/html", "x-scheme-handler/http", "x-scheme-handler/https"} {
			options = append(options, Option{"xdg.mime.defaultApplications." + kind, Launchers(name)[0]})
		}
		return options
	})
	return row
}

// Launchers returns the names that a browser's desktop entry may have, with nixpkgs' first.
func Launchers(name string) (entries []string) {
	usual := map[string]string{
		"chromium": "chromium-browser", "epiphany": "org.gnome.Epiphany", "falkon": "org.kde.falkon", "konqueror": "konqbrowser",
		"qutebrowser": "org.qutebrowser.qutebrowser", "brave": "brave-browser", "vivaldi": "vivaldi-stable",
	}[name]
	snap := name + "_" + name
	for _, each := range sets.Distinct([]string{cmp.Or(usual, name), name, snap}, strings.Fields(browsers().named(name).aliases)) {
		entries = append(entries, each+".desktop")
	}
	return entries
}

const alternativesFolder = "/etc/alternatives/"

// A choice is a setting that Debian keeps in groups of alternatives. The first group that exists gives its value.
type choice struct {
	what     string
	known    programs
	variable string // which has it on NixOS
	groups   []string
}

func (c choice) row() Row {
	return Row{
		Read: c.read, spell: c.known.spell, Needs: c.needs, Check: c.check, write: c.write, keep: c.keep, restore: c.restore,
	}
}

func (c choice) read() string {
	for _, name := range c.groups {
		if path, err := os.Readlink(alternativesFolder + name); err == nil {
			return c.known.at(path)
		}
	}
	return c.known.at(variable(text("/etc/set-environment"), c.variable))
}

// A group is what `update-alternatives --query` says. One that does not exist has no paths.
type group struct {
	status, value string
	paths         []string // by falling priority
}

func parseGroup(query string) (g group) {
	priority := map[string]int{}
	for line := range strings.Lines(query) {
		switch field, value, _ := strings.Cut(strings.TrimRight(line, "\n"), ": "); {
		case field == "Status":
			g.status = value
		case field == "Value":
			g.value = value
		case field == "Alternative":
			g.paths = append(g.paths, value)
		case field == "Priority" && len(g.paths) > 0:
			priority[g.paths[len(g.paths)-1]], _ = strconv.Atoi(value)
		}
	}
	slices.SortStableFunc(g.paths, func(a, b string) int { return cmp.Compare(priority[b], priority[a]) })
	return g
}

func groupNamed(name string) group {
	out, _ := run(context.Background(), "update-alternatives", "--query", name)
	return parseGroup(out)
}

// offered names the programs that the machine has for the choice.
func (c choice) offered() (names []string) {
	for _, name := range c.groups {
		for _, path := range groupNamed(name).paths {
			names = append(names, c.known.at(path))
		}
	}
	return sets.Sorted(names)
}

func (c choice) needs(name string) []string {
	p := c.known.named(name)
	if ubuntu := variable(text("/etc/os-release"), "ID") == "ubuntu"; ubuntu && name == "firefox" {
		p.debian = "firefox"
	} else if ubuntu && name == "chromium" {
		p.debian = "chromium-browser"
	}
	return unless(slices.Contains(c.offered(), name), strings.Fields(p.debian)...)
}

func (c choice) check(name string) error {
	offered := c.offered()
	has := "This machine has none."
	if slices.Contains(offered, name) {
		return nil
	} else if len(offered) > 0 {
		has = "This machine has " + plain.List(offered) + "."
	}
	if process.Installed(name) {
		return fault.Usage("%s is not among the programs that offer themselves as the system's %s", name, c.what).Then("%s", has)
	} else if slices.Contains(c.known.commands(), name) {
		return fault.Usage("%s is not installed", name).Then("Install it first. %s", has)
	}
	return noSuch(c.what, name, append(offered, c.known.commands()...), has)
}

func (c choice) write(ctx context.Context, value string) error {
	for _, name := range c.groups {
		paths := groupNamed(name).paths
		if i := slices.IndexFunc(paths, func(path string) bool { return c.known.at(path) == value }); i >= 0 {
			if _, err := run(ctx, "update-alternatives", "--set", name, paths[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep notes whether each group was left to follow priorities, which a choice by hand ends.
func (c choice) keep() (kept string) {
	for _, name := range c.groups {
		if g := groupNamed(name); len(g.paths) > 0 {
			kept += name + " " + g.status + " " + g.value + "\n"
		}
	}
	return kept
}

func (c choice) restore(ctx context.Context, kept string) (err error) {
	for _, was := range rows(kept, 3) {
		args := []string{"--auto", was[0]}
		if paths := groupNamed(was[0]).paths; len(paths) == 0 {
			continue
		} else if was[1] == "manual" && slices.Contains(paths, was[2]) {
			args = []string{"--set", was[0], was[2]}
		}
		_, failure := run(ctx, "update-alternatives", args...)
		err = errors.Join(err, failure)
	}
	return err
}
