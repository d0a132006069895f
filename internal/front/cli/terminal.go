package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/host"
)

// A terminal is the three standard streams. Results go to out; messages,
// questions and progress go to errOut. All text is made plain on its way.
type terminal struct {
	in, out, errOut *os.File
	json            bool
	lost            error // why some of the result could not be written
	begun           bool  // a line has been written

	mu       sync.Mutex
	printed  bool   // the JSON value has been written
	step     string // of the last progress shown
	progress bool   // a progress line is on the screen
}

// printf writes one line of a result.
func (t *terminal) printf(format string, args ...any) { t.write(t.out, "", format, args...) }

// gap parts what follows from what came before, if anything did.
func (t *terminal) gap() {
	if t.begun {
		t.printf("")
	}
}

// notef writes a message.
func (t *terminal) notef(format string, args ...any) { t.prosef(t.errOut, "", format, args...) }

// A style is the parameter of an SGR sequence.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// write writes one line, in colour where the stream is a terminal that wants it.
func (t *terminal) write(f *os.File, s style, format string, args ...any) {
	t.endProgress()
	t.begun = true
	text := plain.Text(fmt.Sprintf(format, args...))
	if s != "" && capable(f) && os.Getenv("NO_COLOR") == "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	if _, err := fmt.Fprintln(f, text); err != nil && f == t.out {
		t.lost = errors.Unwrap(err)
	}
}

func capable(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// width is the number of columns of f, and 0 where it is not a terminal.
func width(f *os.File) int {
	columns, _, _ := term.GetSize(int(f.Fd()))
	return columns
}

// height is the number of rows of f, and 0 where it is not a terminal.
func height(f *os.File) int {
	_, rows, _ := term.GetSize(int(f.Fd()))
	return rows
}

// printJSON writes the command's one JSON value.
func (t *terminal) printJSON(value any) error {
	t.endProgress()
	t.printed = true
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// JSON leaves C1 and bidi controls raw, and a terminal would act on them.
	var out strings.Builder
	for _, r := range string(data) {
		if plain.Hidden(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(t.out, out.String())
	return err
}

// Progress is a host.Report: a bar on a terminal, and otherwise a line for each step.
func (t *terminal) Progress(p host.Progress) {
	if p.Note != "" {
		t.notef("%s", p.Note)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !capable(t.errOut) {
		if p.Step != t.step {
			fmt.Fprintln(t.errOut, plain.Line(p.Step)+"…")
		}
		t.step = p.Step
		return
	}
	line := p.Step + "…"
	if p.Percent >= 0 {
		done := min(p.Percent, 100) / 5
		line = fmt.Sprintf("%s %s%s %d%%", p.Step, strings.Repeat("█", done), strings.Repeat("░", 20-done), p.Percent)
	}
	columns := width(t.errOut)
	if columns == 0 {
		columns = 80
	}
	fmt.Fprint(t.errOut, "\r"+plain.Clip(line+" "+p.Detail, columns-1)+"\x1b[K")
	t.progress = true
}

func (t *terminal) endProgress() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress {
		fmt.Fprint(t.errOut, "\r\x1b[K")
		t.progress = false
	}
}

// canAsk reports whether a person is there to answer. Piped text is not a person.
func (t *terminal) canAsk() bool { return !t.json && term.IsTerminal(int(t.in.Fd())) }

// cannotAsk is the code of the fault for a question that nobody is there to answer.
const cannotAsk = "cannot-ask"

func (t *terminal) prompt(question string) error {
	if !t.canAsk() {
		return fault.Declined("cannot ask %q without a terminal, or under --json", strings.TrimSpace(question)).WithCode(cannotAsk)
	}
	t.endProgress()
	lead := wrap(strings.TrimRight(question, " "), width(t.errOut)-4) // with room for the answer
	fmt.Fprint(t.errOut, plain.Text(lead+" "))
	return nil
}

// ask puts a question to the person, and returns the line that they type.
func (t *terminal) ask(ctx context.Context, question string) (string, error) {
	if err := t.prompt(question); err != nil {
		return "", err
	}
	line, err := t.readLine(ctx)
	return strings.TrimSpace(string(line)), err
}

// confirm asks a question whose answer is no unless the person says yes.
func (t *terminal) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := t.ask(ctx, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// password is ask without an echo.
func (t *terminal) password(ctx context.Context, question string) ([]byte, error) {
	if !t.canAsk() {
		return nil, t.prompt(question)
	}
	fd := int(t.in.Fd())
	state, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return nil, err
	}
	hidden := *state
	hidden.Lflag = hidden.Lflag&^unix.ECHO | unix.ECHONL
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, &hidden); err != nil {
		return nil, err
	}
	defer unix.IoctlSetTermios(fd, unix.TCSETS, state)
	if err := t.prompt(question); err != nil {
		return nil, err
	}
	return t.readLine(ctx)
}

// readLine reads one line of standard input and no further, since a child such
// as polkit's agent may be next to read. It returns io.EOF at the end.
func (t *terminal) readLine(ctx context.Context) (line []byte, err error) {
	// Room for a password from the start, so that growing leaves no copy of one behind.
	line = make([]byte, 0, 1<<10)
	for b := []byte{0}; len(line) <= 1<<20; line = append(line, b[0]) {
		if err = t.readable(ctx); err == nil {
			_, err = t.in.Read(b)
		}
		switch {
		case err == nil && b[0] == '\n', err == io.EOF && len(line) > 0:
			return line, nil
		case err != nil && t.canAsk():
			fmt.Fprintln(t.errOut)
			fallthrough
		case err != nil:
			return nil, err
		}
	}
	return nil, fault.Usage("cannot read the line: it is longer than 1 MiB")
}

// readable waits until a read would not block. A read that was left blocked
// when ctx ended would swallow the next line.
func (t *terminal) readable(ctx context.Context) error {
	for ctx.Err() == nil {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.in.Fd()), Events: unix.POLLIN}}, 100); n > 0 {
			return nil
		}
	}
	return ctx.Err()
}

// until returns what read does, unless ctx ends first. It suits a command's last read.
func until(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
