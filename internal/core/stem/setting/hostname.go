package setting

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
)

const (
	hostnameFile = "/etc/hostname"
	hostsFile    = "/etc/hosts"
)

func hostname() Row {
	return Row{
		When: "The name changes at once, and in " + hostsFile + " too. Open terminals and running programs show the old one until they are restarted.",
		Read: readHostname, Check: checkHostname, write: writeHostname, files: withTargets(hostnameFile, hostsFile),
		Lacks: func() string {
			if resolves(text(hostsFile), readHostname()) {
				return ""
			}
			return hostsFile + " does not have that name"
		},
		keep: func() string {
			running, _ := os.Hostname()
			return running
		},
		restore: func(_ context.Context, running string) error { return nameKernel(running) },
		NixOS: NixOS{
			Options: option("networking.hostName"), Unset: "nixos", When: "The new name takes effect at the next boot.",
			Check: func(name string) error {
				if short, _, dotted := strings.Cut(name, "."); dotted {
					return fault.Usage("on NixOS a host name has no dots").Then("Use %s, and set networking.domain in your configuration.", short)
				}
				return nil
			},
		},
	}
}

func readHostname() string {
	if lines := rows(text(hostnameFile), 1); len(lines) > 0 {
		return lines[0][0]
	}
	return ""
}

func checkHostname(name string) error { return hidesNone(text(hostsFile), readHostname(), name) }

// hidesNone refuses a name that would hide another machine of a hosts file: by itself, with the old name's domain, or without its own.
func hidesNone(hosts, old, name string) error {
	own := func(hosts string) (names []string) {
		for line := range strings.Lines(hosts) {
			if loopback(line) {
				names = append(names, columns(line)[1:]...)
			}
		}
		return names
	}
	gained := sets.Without(own(renamed(hosts, old, name)), own(hosts))
	for line := range strings.Lines(hosts) {
		if loopback(line) || resolves(line, old) {
			continue
		}
		for _, hidden := range append([]string{name}, gained...) {
			if resolves(line, hidden) {
				return fault.Failed("%s gives the name %s to %s", hostsFile, hidden, plain.Clip(columns(line)[0], 60)).
					Then("Choose another name, or take that line out.")
			}
		}
	}
	return nil
}

// loopback reports whether a line of the hosts file is for this machine, whatever network it is on.
func loopback(line string) bool {
	row := columns(line)
	return len(row) > 0 && (strings.HasPrefix(row[0], "127.") || row[0] == "::1")
}

// writeHostname begins with the hosts file, so that the machine's name resolves once it is in use.
func writeHostname(ctx context.Context, name string) error {
	old := readHostname()
	file, err := editOf(hostnameFile, func(string) string { return name + "\n" })
	if err == nil {
		err = rewrite(hostsFile, func(hosts string) string { return renamed(hosts, old, name) })
	}
	if err != nil {
		return err
	}
	tell(ctx, "hostnamectl", "--static", "set-hostname", name)
	return errors.Join(file.save(), nameKernel(name))
}

// nameKernel does nothing in a chroot, where the kernel's name is another system's.
func nameKernel(name string) error {
	if running, _ := os.Hostname(); !booted() || name == "" || running == name {
		return nil
	}
	return syscall.Sethostname([]byte(name))
}

func resolves(hosts, name string) bool {
	for line := range strings.Lines(hosts) {
		if row := columns(line); len(row) > 1 && slices.ContainsFunc(row[1:], func(n string) bool { return strings.EqualFold(n, name) }) {
			return true
		}
	}
	return false
}

// renamed returns a hosts file that has the new name where it had the old, with the same domain. Only a loopback
// line that has the old name itself is this machine's: any other may be anybody's.
func renamed(hosts, old, name string) string {
	oldShort, _, _ := strings.Cut(old, ".")
	short, _, qualified := strings.Cut(name, ".")
	var b strings.Builder
	for line := range strings.Lines(hosts) {
		if old == "" || old == name || oldShort == "localhost" || !loopback(line) || !resolves(line, old) {
			b.WriteString(line)
			continue
		}
		for i, word := range columns(line) {
			gap, rest, _ := strings.Cut(line, word)
			switch first, domain, dotted := strings.Cut(word, "."); {
			case i == 0 || !strings.EqualFold(first, oldShort):
			case !dotted:
				word = short
			case qualified:
				word = name
			default:
				word = short + "." + domain
			}
			b.WriteString(gap + word)
			line = rest
		}
		b.WriteString(line)
	}
	switch hosts = b.String(); {
	case resolves(hosts, name):
		return hosts
	case qualified:
		name += " " + short
	}
	return ended(hosts) + "127.0.1.1\t" + name + "\n"
}
