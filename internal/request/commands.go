package request

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// sayWhatToType notes, on an install that has gone through, the commands that are not called what their packages are.
func (s *Session) sayWhatToType(job Job, changed Changed) {
	var packages []action.Package
	switch a := job.Action.Action.(type) {
	case action.Install:
		packages = a.Packages
	case action.Try:
		packages = a.Packages
	}
	c := changed.Change
	if c == nil || c.Outcome != protocol.Applied && c.Outcome != protocol.OnTrial {
		return
	}
	for _, name := range action.Names(packages) {
		// A service runs by itself, and alternatives give some packages a command of their own name.
		serves := slices.ContainsFunc(changed.Review.Add, func(p host.Package) bool { return p.Name == name && p.Service })
		if _, err := process.Find(name); err != nil && !serves {
			if sentence := whatToType(name, s.commandsOf(name), strings.Fields(job.Words)); sentence != "" {
				c.Notes = append(c.Notes, sentence)
			}
		}
	}
}

// commandsOf returns an installed package's commands for ordinary accounts: as dpkg has them or, on NixOS, the catalogue.
func (s *Session) commandsOf(name string) (commands []string) {
	if s.catalogue != nil && s.catalogue.Host() == catalogue.NixOS {
		entry, _ := s.catalogue.Lookup(name)
		return entry.Commands
	}
	list, _ := os.ReadFile("/var/lib/dpkg/info/" + name + ".list")
	for line := range strings.Lines(string(list)) {
		if dir, command := path.Split(strings.TrimSpace(line)); dir == "/usr/bin/" || dir == "/bin/" || dir == "/usr/games/" {
			commands = append(commands, alternativeFor(os.Readlink, dir, command))
		}
	}
	return commands
}

// alternativeFor returns the name that people type for a file such as sar.sysstat, which is there to stand behind that name.
func alternativeFor(readlink func(string) (string, error), dir, command string) string {
	if name := strings.TrimSuffix(command, path.Ext(command)); name != command {
		if link, _ := readlink(dir + name); link == "/etc/alternatives/"+name {
			return name
		}
	}
	return command
}

// maxCommands is how many commands are named. A package with more is a toolbox, unless one of them is named after it.
const maxCommands = 3

func whatToType(name string, commands, typed []string) string {
	if slices.ContainsFunc(commands, func(command string) bool { return command == name || slices.Contains(typed, command) }) ||
		strings.HasSuffix(name, "-dev") || strings.HasPrefix(name, "python3-") || strings.HasPrefix(name, "lib") && !strings.HasPrefix(name, "libre") {
		return ""
	}
	// Helpers for building other packages are not what anyone has installed it for.
	commands = slices.DeleteFunc(slices.Clone(commands), func(command string) bool {
		return strings.HasPrefix(command, "dh_") && !strings.HasPrefix(name, "dh-")
	})
	if stem, _, _ := strings.Cut(name, "-"); len(commands) > maxCommands {
		commands = slices.DeleteFunc(commands, func(command string) bool { return !strings.Contains(command, stem) })
	}
	var quoted []string
	for _, command := range commands {
		quoted = append(quoted, "`"+plain.Clip(command, 60)+"`")
	}
	switch {
	case len(quoted) == 0 || len(quoted) > maxCommands:
		return ""
	case len(quoted) == 1:
		return fmt.Sprintf("To run %s, type %s.", name, quoted[0])
	}
	return fmt.Sprintf("The commands of %s are %s.", name, plain.List(quoted))
}
