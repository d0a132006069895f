package agent

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/test/product"
	"reeve/test/provider"
)

// A person gives one answer to every question, on a terminal.
type person string

const (
	nobodyThere person = ""
	saysYes     person = "y"
	saysNo      person = "n"
)

// command is reeve as sudo starts it for alice: the way of running that has root to lose.
func (m machine) command(args ...string) *exec.Cmd {
	return m.Command(append([]string{"env", "-C", "/home/alice", "SUDO_UID=1000", "SESSION_NOTE=" + canary,
		"https_proxy=http://" + proxyAddress, "SSL_CERT_FILE=/etc/web.pem", "reeve"}, args...)...)
}

func (m machine) reeve(args ...string) product.Result {
	m.t.Helper()
	return product.Run(m.t, m.command(args...))
}

// A conversation is a running `reeve ask --yes`.
type conversation struct {
	who              person
	cmd              *exec.Cmd
	keyboard, screen *os.File
}

func (m machine) converse(who person) *conversation {
	c := &conversation{who: who, cmd: m.command("ask", "--yes")}
	input, keyboard, err := os.Pipe()
	m.must(err)
	if who != nobodyThere {
		input.Close()
		keyboard.Close()
		input, keyboard = m.terminal()
	}
	screen, output, err := os.Pipe()
	m.must(err)
	defer input.Close()
	defer output.Close()
	c.keyboard, c.screen = keyboard, screen
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = input, output, output
	m.must(c.cmd.Start())
	return c
}

// terminal returns the two ends of a new one.
func (m machine) terminal() (line, keyboard *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	m.must(err)
	m.must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	m.must(err)
	line, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	m.must(err)
	return line, keyboard
}

func (c *conversation) end() {
	if c.who != nobodyThere {
		io.WriteString(c.keyboard, "\x04")
		defer c.keyboard.Close()
	} else {
		c.keyboard.Close()
	}
	io.Copy(io.Discard, c.screen)
	c.screen.Close()
	c.cmd.Wait()
}

// A turn is how one question went.
type turn struct {
	screen  string
	results []string // of each call, as the model got them
	sent    string   // all that the model got
}

const lastWords = "That is all."

func (m machine) script(replies ...provider.Reply) (calls int) {
	for _, reply := range replies {
		calls += len(reply.Calls)
	}
	m.model.Script(append(slices.Clip(replies), provider.Say(lastWords))...)
	return calls
}

// say takes one turn, in which the model gives each reply and then an answer.
func (m machine) say(c *conversation, replies ...provider.Reply) turn {
	m.t.Helper()
	calls := m.script(replies...)
	fmt.Fprintln(c.keyboard, "do as you see fit")
	c.screen.SetDeadline(time.Now().Add(2 * time.Minute))
	var screen string
	for answered, piece := 0, make([]byte, 4096); !strings.Contains(screen, lastWords+"\n"); {
		n, err := c.screen.Read(piece)
		if screen += string(piece[:n]); err != nil {
			m.t.Fatalf("%v after:\n%s", err, screen)
		}
		for ; answered < strings.Count(screen, "[y/N] "); answered++ {
			fmt.Fprintln(c.keyboard, c.who)
		}
	}
	return m.turn(screen, calls)
}

// answering is a conversation of one turn.
func (m machine) answering(who person, replies ...provider.Reply) turn {
	m.t.Helper()
	c := m.converse(who)
	defer c.end()
	return m.say(c, replies...)
}

// ask is `reeve ask --yes WORDS…` with no terminal, which must end with that exit code.
func (m machine) ask(code int, replies ...provider.Reply) turn {
	m.t.Helper()
	calls := m.script(replies...)
	result := m.reeve("ask", "--yes", "do", "as", "you", "see", "fit").Exits(code)
	return m.turn(result.Stderr+result.Stdout, calls)
}

func (m machine) turn(screen string, calls int) turn {
	m.t.Helper()
	out := turn{screen: screen}
	for _, request := range m.model.Requests() {
		out.results, out.sent = request.Results(), out.sent+request.Body
	}
	if len(out.results) < calls {
		m.t.Fatalf("the model got %d results for %d calls:\n%s", len(out.results), calls, screen)
	}
	out.results = out.results[len(out.results)-calls:]
	return out
}

// told fails the test unless the result of each call holds the text given for it.
func (m machine) told(out turn, texts ...string) turn {
	m.t.Helper()
	for i, text := range texts {
		if !strings.Contains(out.results[i], text) {
			m.t.Errorf("want %q in result %d: %s", text, i+1, out.results[i])
		}
	}
	return out
}

// shown fails the test unless each text was on the screen.
func (m machine) shown(out turn, texts ...string) {
	m.t.Helper()
	for _, text := range texts {
		if !strings.Contains(out.screen, text) {
			m.t.Errorf("want %q on the screen:\n%s", text, out.screen)
		}
	}
}
