// Package command judges an argument vector before it is run.
//
// The rules are a courtesy: they give a clear answer early, and put a
// destructive operation before the person by name. A program can do what its
// arguments do not show, so the guarantee is package sandbox.
package command

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/policy"
)

// Limits on an argument vector.
const (
	MaxArgs  = 1024
	MaxBytes = 128 << 10
	// maxPrograms is how many arguments may name a program that has rules. Each is judged with all that follow it.
	maxPrograms = 32
)

// A Ruling is the answer for one command. Confirm means that it is destructive.
type Ruling struct {
	policy.Decision
	// Operation and Targets name a destructive operation as an owner's rule would.
	Operation string   `json:"operation,omitempty"`
	Targets   []string `json:"targets,omitempty"`
}

// A Place is where a command would run.
type Place struct{ Dir, Home string }

// Judge rules on argv. It looks at the file system, to see through links, and changes nothing.
func Judge(argv []string, at Place, rules []policy.CommandRule) Ruling {
	size := 0
	for _, arg := range argv {
		if size += len(arg); strings.ContainsRune(arg, 0) {
			return refuse("an argument holds a NUL")
		}
	}
	switch {
	case len(argv) == 0 || argv[0] == "":
		return refuse("it names no program")
	case len(argv) > MaxArgs || size > MaxBytes:
		return refuse("it has more than %d arguments, or more than %d KiB", MaxArgs, MaxBytes>>10)
	}
	names := make([][]string, len(argv))
	for i, arg := range argv {
		names[i] = at.names(arg)
		if name := at.switcher(arg, names[i]); name != "" {
			return refuse("%s is a program for becoming another user", name)
		}
	}
	// Any argument may be a program that those before it start, unless the first starts none.
	if has(inert, argv[0]) || !slices.ContainsFunc(names[0], func(name string) bool { return !has(inert, name) }) {
		names = names[:1]
	}
	ruling := Ruling{Decision: policy.Decision{Verdict: policy.Allow}}
	programs := 0
	for i := range names {
		ruled := slices.DeleteFunc(names[i], func(name string) bool { return interpreterNamed(name) == nil && destroyerNamed(name) == nil })
		if programs += min(len(ruled), 1); programs > maxPrograms {
			return refuse("more than %d of its arguments name an interpreter or a destructive program", maxPrograms)
		}
		for _, name := range ruled {
			call := invocation{name, argv[i+1:], argv[:i], at}
			if how := call.programText(); how != "" {
				return refuse("%s hands program text to an interpreter, which cannot be reviewed", how)
			}
			switch found := call.destruction(rules); {
			case found.Verdict == policy.Refuse:
				return found
			case found.Operation != "" && ruling.Verdict == policy.Allow:
				ruling = found
			}
		}
	}
	return ruling
}

func refuse(format string, args ...any) Ruling {
	return Ruling{Decision: policy.Decision{Verdict: policy.Refuse, Reason: plain.Line(fmt.Sprintf(format, args...))}}
}

// An invocation is a program that stands somewhere in a command.
type invocation struct {
	name   string
	args   []string
	behind []string // the arguments before it
	Place
}

// real returns a path as the kernel would take it: absolute, and with links
// followed, before any "..", in all but its last name.
func (p Place) real(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = p.Home + path[1:]
	} else if !filepath.IsAbs(path) {
		path = p.Dir + "/" + path
	}
	dir, name := filepath.Split(path)
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return filepath.Join(dir, name)
}

// names returns every name of the program that arg would start: its own, and
// that of each link on the way. A folder is no program.
func (p Place) names(arg string) []string {
	if arg == "" || arg[0] == '-' {
		return nil
	}
	names := []string{filepath.Base(arg)}
	path := p.real(arg)
	if !strings.Contains(arg, "/") {
		if found, err := process.Find(arg); err == nil {
			path = found
		}
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = dir + "/" + target
		}
		path, names = target, append(names, filepath.Base(target))
	}
	return names
}

// switcher returns the user-switching program that arg names: as a whole, as
// an option's value (--rsh=sudo), or as the first word of a command line.
func (p Place) switcher(arg string, names []string) string {
	value := arg[strings.IndexByte(arg, '=')+1:]
	if words := strings.Fields(value); len(words) > 0 && words[0] != arg {
		names = slices.Concat(names, p.names(words[0]))
	}
	for _, name := range names {
		if has(switchers, strings.TrimSuffix(name, ".ws")) {
			return name
		}
	}
	return ""
}

// switchers are the programs that run another as a different user, group or in another's namespaces.
const switchers = `sudo sudo-rs sudoedit su su-rs doas doasedit pkexec run0 runuser setpriv systemd-run nsenter unshare
	machinectl systemd-nspawn chroot capsh newgrp sg gosu su-exec chpst setuidgid s6-setuidgid start-stop-daemon
	ksu gksu gksudo kdesu kdesudo lxsu lxqt-sudo pleaser pleaseedit userv dzdo pbrun`

// inert are programs whose arguments are never programs, so that `grep bash -c FILE` is a search.
const inert = `ls cat grep egrep fgrep wc head tail stat file du df which whereis readlink realpath basename dirname
	echo printf cut tr uniq cmp diff dpkg-query apt-cache pgrep whatis apropos`

// systemOnly are programs that read no file of the person's unless an argument names it.
const systemOnly = `df uname free uptime nproc lscpu lsblk lsmod lspci lsusb id whoami groups hostname date cal arch getconf
	getent locale dpkg dpkg-query apt-cache which whereis whatis apropos echo printf seq sleep true false`

// SystemOnly reports whether argv needs nothing of the person's: the program
// reads only what it is told to, and no argument is a path.
func SystemOnly(argv []string) bool {
	return len(argv) > 0 && has(systemOnly, argv[0]) &&
		!slices.ContainsFunc(argv[1:], func(arg string) bool { return strings.Contains(arg, "/") || arg == "." || arg == ".." })
}

// has reports whether word is in a list of words with spaces between.
func has(list, word string) bool {
	for each := range strings.FieldsSeq(list) {
		if each == word {
			return true
		}
	}
	return false
}

// option returns the first of args that is one of the options: "-c" is also
// found in a cluster such as -lc, and "--eval" also abbreviated or with a value.
// One dash and a word, such as "-exec", is found only whole.
func option(args []string, options string) string {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		cluster := strings.TrimPrefix(arg, "-")
		if end := strings.IndexFunc(cluster, func(r rune) bool { return !alphanumeric(r) }); end >= 0 {
			cluster = cluster[:end]
		}
		for want := range strings.FieldsSeq(options) {
			switch {
			case name == want,
				strings.HasPrefix(want, "--") && len(name) > 3 && strings.HasPrefix(want, name),
				len(want) == 2 && want[0] == '-' && strings.HasPrefix(arg, "-") && strings.Contains(cluster, want[1:]):
				return want
			}
		}
	}
	return ""
}

func alphanumeric(r rune) bool { return r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' }

// operands returns the arguments that are not options, nor the values of those in valued.
func operands(args []string, valued string) (found []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(found, args[i+1:]...)
		case has(valued, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			found = append(found, arg)
		}
	}
	return found
}
