package systemd

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
)

// A selfCheck is how a daemon tests its configuration without using it.
type selfCheck struct {
	units   []string // patterns of names without their suffix
	command []string // an empty program is the unit's own
	// carry maps each option by which the unit names its configuration to the
	// check's option for the same, which is empty where that is a plain argument.
	carry map[string]string
}

func selfChecks() []selfCheck {
	type words = []string
	type options = map[string]string
	return []selfCheck{
		{words{"nginx"}, words{"nginx", "-t"}, options{"-c": "-c", "-p": "-p"}},
		{words{"ssh", "sshd"}, words{"sshd", "-t"}, options{"-f": "-f"}},
		{words{"apache2", "httpd"}, words{"apachectl", "-t"}, nil},
		{words{"postfix", "postfix@-"}, words{"postfix", "check"}, nil},
		{words{"named", "bind9", "bind"}, words{"named-checkconf"}, options{"-c": "", "-t": "-t"}},
		{words{"haproxy"}, words{"haproxy", "-c"}, options{"-f": "-f"}},
		{words{"nftables"}, words{"nft", "-c"}, options{"-f": "-f"}},
		{words{"unbound"}, words{"unbound-checkconf"}, options{"-c": ""}},
		{words{"dnsmasq"}, words{"dnsmasq", "--test"}, options{"-C": "-C", "-7": "-7"}},
		{words{"lighttpd"}, words{"lighttpd", "-t"}, options{"-f": "-f"}},
		{words{"squid"}, words{"squid", "-k", "parse"}, options{"-f": "-f"}},
		{words{"rsyslog"}, words{"rsyslogd", "-N1"}, options{"-f": "-f"}},
		{words{"smbd", "nmbd"}, words{"testparm", "-s"}, nil},
		{words{"exim4"}, words{"exim4", "-bV"}, nil},
		{words{"fail2ban"}, words{"fail2ban-client", "-t"}, nil},
		{words{"php*-fpm"}, words{"", "-t"}, options{"--fpm-config": "--fpm-config", "-y": "-y"}},
	}
}

// CheckOf returns the command that tests the configuration which the unit runs
// with, or nil where none is known or installed.
func CheckOf(unit Unit) []string {
	for _, check := range selfChecks() {
		if RoleOf(unit, []Role{{check.units, "a check"}}) == "" || path.Ext(unit.Name) != ".service" {
			continue
		}
		command := slices.Clone(check.command)
		if command[0] == "" || command[0] == path.Base(unit.Program) {
			command[0] = unit.Program
		}
		if !path.IsAbs(command[0]) {
			command[0], _ = process.Find(command[0])
		}
		if command[0] == "" {
			return nil
		}
		var operands []string
		args := strings.Fields(os.Expand(unit.Arguments, unit.variable))
		for i := 1; i < len(args); i++ {
			if option, carried := check.carry[args[i-1]]; carried && option == "" {
				operands = append(operands, args[i])
			} else if carried {
				command = append(command, option, args[i])
			}
		}
		return append(command, operands...)
	}
	return nil
}

// variable looks a name up as systemd would: the unit's files override its own settings.
func (u Unit) variable(name string) (value string) {
	assignments := slices.Clone(u.Environment)
	for _, file := range u.EnvironmentFiles {
		text, _ := os.ReadFile(file)
		assignments = append(assignments, strings.Split(string(text), "\n")...)
	}
	for _, assignment := range assignments {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(assignment), name+"="); ok {
			value = strings.Trim(rest, `"'`)
		}
	}
	return value
}

// testConfiguration runs the daemon's own check, as the account that the daemon starts as:
// its configuration may be that account's to write, and can name code to load.
func testConfiguration(ctx context.Context, unit Unit, verb ident.Verb) error {
	argv := CheckOf(unit)
	if argv == nil {
		return nil
	}
	var printed bytes.Buffer
	var complaints bytes.Buffer
	command := process.Command{Program: argv[0], Args: argv[1:], Stdout: &printed, Stderr: &complaints}
	if unit.User != "" {
		owner, err := account.Named(unit.User)
		if err == nil {
			command.As, err = owner.Credential()
		}
		if err != nil {
			return fault.Failed("cannot check the configuration of %s: %w", unit.Name, err)
		}
	}
	err := command.Run(ctx)
	if _, refused := errors.AsType[*process.ExitError](err); refused {
		return fault.Failed("cannot %s %s: `%s` finds its configuration faulty", verb, unit.Name, Spell(argv)).
			Showing(plain.Tail(printed.String()+complaints.String(), logLines)).
			Then("It goes on running as it was. Correct the configuration, and ask again.")
	} else if err != nil {
		return fault.Failed("cannot check the configuration of %s: %w", unit.Name, err)
	}
	return nil
}

func Spell(argv []string) string {
	return strings.Join(append([]string{path.Base(argv[0])}, argv[1:]...), " ")
}
