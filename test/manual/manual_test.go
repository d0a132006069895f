// Package manual holds README.md and docs/ to the product. It runs each command
// that they show, loads each example file, replays each transcript, and follows each link.
//
// A command is a line of an indented or `sh` block, or a code span that starts
// with reeve, sudo, make or go test. It is typed on a terminal by alice, an
// administrator of a machine that has the package. She agrees to everything, and
// it must exit 0. rules_test.go says what placeholders stand for, and has a rule
// for each command that needs more, or cannot run to its end.
package manual

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/internal/front/cli"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
	"reeve/test/provider"
)

func TestEachCommandOfTheManualWorks(t *testing.T) {
	product.Long(t)
	all := snippets(t)
	t.Parallel()
	// A command that stands on several pages counts for the first, so the guide comes last.
	slices.SortStableFunc(all, func(a, b snippet) int {
		return strings.Count(a.page, "/guide/") - strings.Count(b.page, "/guide/")
	})
	m := furnished(t)
	t.Run("requests", func(t *testing.T) { m.For(t).explain(t) })

	var commands []command
	for _, s := range all {
		for _, synopsis := range s.commands() {
			for _, line := range forms(synopsis) {
				if c := interpret(s, line); !slices.ContainsFunc(commands, func(other command) bool { return other.line == c.line }) {
					commands = append(commands, c)
				}
			}
		}
	}
	if len(commands) < 100 {
		t.Errorf("found only %d commands", len(commands))
	}
	slices.SortStableFunc(commands, func(a, b command) int { return a.last - b.last })
	for i, c := range commands {
		t.Run(c.where, func(t *testing.T) {
			if i%5 == 0 { // alice types faster than the keeper allows an account, and a new keeper counts afresh
				m.For(t).Must("sh", "-c", "! systemctl -q is-active reeve-keeper.service || systemctl restart reeve-keeper.service")
			}
			if problem := m.For(t).try(t, c); problem != "" {
				t.Errorf("%s shows `%s`, which does not work as shown.\n%s\n\n"+
					"If the page or the product is wrong, correct it. Otherwise edit test/manual/rules_test.go: a new placeholder gets a row in\n"+
					"placeholders; a command that needs something done first, or cannot run to its end in a bed, gets a row in rules.\n"+
					"Check with: go test ./test/manual", c.where, c.shown, problem)
			}
		})
	}
}

// A command is a line of the manual, ready to be typed.
type command struct {
	where, shown string
	line         string
	rule
}

func interpret(s snippet, shown string) command {
	c := command{where: s.where, shown: shown, line: shown}
	// In prose, `reeve search` names the command. Its help shows that there is one.
	if words, ok := strings.CutPrefix(strings.TrimPrefix(shown, "sudo "), "reeve "); ok && s.inline {
		cmd, rest, err := cli.Commands().Find(strings.Fields(words))
		if err == nil && cmd.HasParent() && len(rest) == 0 && cmd.ValidateArgs(nil) != nil {
			c.line += " --help"
			return c
		}
	}
	for _, p := range placeholders {
		c.line = regexp.MustCompile(p[0]).ReplaceAllString(c.line, p[1])
	}
	for _, r := range rules {
		if regexp.MustCompile(`^(sudo )?(?:` + r.line + `)$`).MatchString(c.line) {
			c.rule = r
			break
		}
	}
	return c
}

type machine struct{ *bed.Bed }

func (m machine) For(t *testing.T) machine { return machine{m.Bed.For(t)} }

// furnished is a machine with all that the manual's commands name: made-up packages, files and a model.
func furnished(t *testing.T) machine {
	repo := aptrepo.New(t, packages...)
	m := boot(t, repo.Flag(), "--bind-ro="+product.Root(t)+"/test/requests:/srv/requests")
	repo.Use(m.Bed)
	model := new(provider.Server)
	model.Script(provider.Say(`{"action":"question"}`)) // an action to the planner, and an answer to `reeve ask`
	go http.Serve(m.Listen("127.0.0.1:8000"), model)
	m.alice("sh", "-ec", home).Exits(0)
	return m
}

// boot starts a machine that has the package, and asks alice for no password.
func boot(t *testing.T, flags ...string) machine {
	m := machine{installed.Boot(t, bed.Options{Flags: flags})}
	m.Write("/etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: ALL\n")
	m.Write("/etc/polkit-1/rules.d/10-alice.rules", `polkit.addRule(function (action, subject) { if (subject.user == "alice") return polkit.Result.YES; });`)
	m.Write("/run/agree.exp", `
		set timeout 90
		set stty_init "cols 100 rows 50"
		spawn -noecho bash -o pipefail -c [lindex $argv 0]
		expect {
			-re {\[(y/N|Y/n)\] $} { send "y\r"; exp_continue }
			-re {\n> $} { send "exit\r"; exp_continue }
			timeout { puts "\nit is still waiting"; exit 98 }
			eof
		}
		exit [lindex [wait] 3]`)
	m.Sh("echo 127.0.0.1 $(uname -n) >>/etc/hosts; systemctl restart polkit")
	return m
}

func (m machine) alice(args ...string) product.Result {
	return m.As("alice", append([]string{"env", "-C", "/home/alice", "HOME=/home/alice", "TERM=xterm", "NO_COLOR=1"}, args...)...)
}

// typed runs a line on alice's terminal. Its output is what stays on the screen.
func (m machine) typed(line string) product.Result {
	r := m.alice("expect", "-f", "/run/agree.exp", "--", line)
	r.Stdout = regexp.MustCompile(`(?m)^.*\r(\x1b\[K)?`).ReplaceAllString(strings.ReplaceAll(r.Stdout, "\r\n", "\n"), "")
	return r
}

// try says what is wrong with a command, if anything is.
func (m machine) try(t *testing.T, c command) string {
	if (c.check != nil || c.as != "" || c.exit != 0) && c.why == "" {
		return "Its rule gives no reason."
	} else if c.check != nil {
		return c.check(t, strings.Fields(c.line))
	} else if flag := unknownFlag(c.line); flag != "" {
		return "The command has no flag " + flag + "."
	}
	if c.before != "" {
		m.alice("sh", "-ec", c.before).Exits(0)
	}
	if c.after != "" {
		defer m.alice("sh", "-c", c.after)
	}
	line := strings.ReplaceAll(cmp.Or(c.as, "%s"), "%s", c.line)
	if r := m.typed(line); r.Code != c.exit || !strings.Contains(strings.Join(strings.Fields(r.Stdout), " "), c.says) {
		return fmt.Sprintf("Typed as: %s\nWanted exit %d and the words %q. Got exit %d:\n%s", line, c.exit, c.says, r.Code, r.Stdout+r.Stderr)
	}
	return ""
}

// unknownFlag finds a flag that would pass for one of a request's words.
func unknownFlag(line string) string {
	_, rest, _ := strings.Cut(" "+line, " reeve ")
	rest, _, _ = strings.Cut(rest, " -- ")
	rest, _, _ = strings.Cut(rest, " | ")
	cmd, _, _ := cli.Commands().Find(strings.Fields(rest))
	for word := range strings.FieldsSeq(rest) {
		if name, ok := strings.CutPrefix(word, "--"); ok && name != "help" && cmd.Flag(name) == nil {
			return word
		}
	}
	return ""
}

// explain checks that each example in the table of docs/reference/words.md is read as its row's action.
func (m machine) explain(t *testing.T) {
	page, err := os.ReadFile(product.Root(t) + "/docs/reference/words.md")
	rows := regexp.MustCompile("(?m)^\\| (\\w+) \\| `(.*)` \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) < 20 {
		t.Fatalf("found only %d rows of examples: %v", len(rows), err)
	}
	for _, row := range rows {
		for words := range strings.SplitSeq(row[2], "` · `") {
			if r := m.Run("reeve", "explain", "--json", words); !strings.HasPrefix(r.Stdout, `{"action":"`+row[1]+`"`) {
				t.Errorf("docs/reference/words.md gives %q as an example of %s, but it is read as %s", words, row[1], r.Stdout+r.Stderr)
			}
		}
	}
}
