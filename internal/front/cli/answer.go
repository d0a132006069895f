package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/agent/chat"
	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/keeper/protocol"
)

// answer runs one turn or, without words, a conversation.
func (a *app) answer(ctx context.Context, words string) error {
	conversing := strings.TrimSpace(words) == ""
	if conversing && a.json {
		return fault.Usage("--json needs the words of one question")
	} else if conversing {
		// Ctrl-C ends one turn, and not what the next turn needs.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
	}
	front := &chatFront{app: a}
	session, err := a.session(ctx)
	if err != nil {
		return err
	}
	conversation, end, err := chat.Open(ctx, session, front)
	if fault.Has(err, provider.Unset) {
		return fault.Usage("answering a question takes a model").WithCode(provider.Unset).
			Then("Set one with `reeve provider set`. With none, `reeve show --help` lists what reeve can tell.")
	} else if err != nil {
		return err
	}
	defer end()
	if conversing {
		return a.converse(ctx, conversation, front)
	}
	answer, err := conversation.Ask(ctx, words)
	front.endLine()
	if a.json && (err == nil || len(answer.Calls) > 0) {
		result := struct {
			chat.Answer
			Error *fault.Error `json:"error,omitzero"`
		}{Answer: answer}
		if err != nil {
			result.Error = fault.From(err)
		}
		err = cmp.Or(err, a.printJSON(result))
	}
	if declined := answer.Declined(); err == nil && declined != nil {
		return exitCode(fault.ExitCode(declined))
	}
	return err
}

// converse takes a turn for each line of standard input. Piped lines are the
// person's words too, but cannot confirm anything.
func (a *app) converse(ctx context.Context, conversation *chat.Conversation, front *chatFront) (outcome error) {
	if a.canAsk() {
		a.write(a.errOut, dim, "Ctrl-C stops an answer. Ctrl-D ends the conversation.")
	}
	for more := true; more; {
		turnCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		if a.canAsk() {
			fmt.Fprint(a.errOut, "\n> ")
		}
		line, err := a.readLine(turnCtx)
		words := strings.TrimSpace(strings.TrimPrefix(string(line), "\ufeff"))
		switch {
		case errors.Is(err, io.EOF), a.canAsk() && (turnCtx.Err() != nil || words == "exit" || words == "quit"):
			more = false
		case err != nil:
			more, outcome = false, err
		case words != "":
			answer, err := conversation.Ask(turnCtx, words)
			front.endLine()
			switch {
			case ctx.Err() != nil || err != nil && !a.canAsk():
				more, outcome = false, err
			case err != nil:
				a.complain(err)
			case answer.Declined() != nil && !a.canAsk():
				outcome = exitCode(fault.ExitCode(answer.Declined()))
			}
		}
		stop()
	}
	return outcome
}

// A chatFront is the terminal as a chat.Front. The model's text goes to
// standard output, and all that reeve itself says to standard error.
type chatFront struct {
	*app
	midLine bool
}

func (f *chatFront) Text(piece string) {
	if !f.json && piece != "" {
		f.endProgress()
		fmt.Fprint(f.out, plain.Text(piece))
		f.midLine = !strings.HasSuffix(piece, "\n")
	}
}

func (f *chatFront) endLine() {
	if f.midLine {
		fmt.Fprintln(f.out)
		f.midLine = false
	}
}

func (f *chatFront) say(s style, format string, args ...any) {
	f.endLine()
	f.write(f.errOut, s, format, args...)
}

func (f *chatFront) Call(line string)         { f.say(dim, "• %s", line) }
func (f *chatFront) Notice(sentence string)   { f.say("", "  %s", sentence) }
func (f *chatFront) Badge(badge egress.Badge) { f.say(yellow, "%s", badge) }

func (f *chatFront) Changed(change *protocol.Change) {
	if !f.json {
		f.showChange(change)
	}
}

// dropTyped discards what was typed ahead. A model can print a harmless question
// of its own, and the yes to that must not answer the next real one.
func (t *terminal) dropTyped() {
	unix.IoctlSetInt(int(t.in.Fd()), unix.TCFLSH, unix.TCIFLUSH) // it fails where there is no terminal
}

// Confirm never heeds --yes: every question here is about a model's choice.
func (f *chatFront) Confirm(ctx context.Context, q chat.Question) (bool, error) {
	f.dropTyped()
	f.say("", "")
	for line := range strings.Lines(q.Diff) {
		colour := map[byte]style{'+': green, '-': red, '@': dim}[line[0]]
		f.say(colour, "  %s", strings.TrimSuffix(line, "\n"))
	}
	// What matters most comes last, where a long diff cannot push it out of sight.
	if q.Diff != "" {
		f.say("", "")
	}
	f.say(bold, "%s", q.Title)
	if q.Warning != "" {
		f.say(yellow, "%s", q.Warning)
	}
	f.say("", "This asks because %s.", q.Because)
	if q.Tainted != "" {
		f.say(yellow, "The model has read untrusted content: %s.", q.Tainted)
	}
	return f.confirm(ctx, "Allow?")
}
