package confined

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/agent/call"
	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// An agent is one reeve-agent process.
type agent struct {
	conn  *ipc.Conn
	child *process.Child
}

// startAgent starts the agent on a route, and hands it the module once it is confined.
func startAgent(ctx context.Context, person account.Account, route *os.File) (*agent, error) {
	program, err := process.Sibling("reeve-agent")
	if err != nil {
		return nil, err
	}
	modulePath, err := process.Sibling("reeve-policy.wasm")
	if err != nil {
		return nil, err
	}
	module, err := os.Open(modulePath)
	if err != nil {
		return nil, err
	}
	defer module.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	command := process.Command{Program: program, Stderr: null, Timeout: process.Forever}
	if os.Geteuid() == 0 && person.UID != 0 {
		command.As = &syscall.Credential{Uid: person.UID, Gid: person.GID}
	}
	conn, far, err := ipc.Pair()
	if err != nil {
		return nil, err
	}
	command.Files = []*os.File{far, route}
	child, err := command.Start(context.WithoutCancel(ctx))
	far.Close()
	if err != nil {
		conn.Close()
		return nil, err
	}
	a := &agent{conn, child}
	if err := a.call(ctx, call.Load, nil, nil, module); err != nil {
		a.stop()
		return nil, err
	}
	return a, nil
}

// stop kills the agent, which has nothing to save.
func (a *agent) stop() {
	a.conn.Close()
	syscall.Kill(a.child.PID(), syscall.SIGKILL)
	a.child.Wait()
}

// call makes a call that does not wait for a model.
func (a *agent) call(ctx context.Context, method string, in, out any, files ...*os.File) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("cannot get an answer: the agent has stopped responding"))
	defer cancel()
	return distrust(ctx, a.conn.Call(ctx, call.Interface+"."+method, in, out, files...))
}

// An outcome is what came of one request, even one that failed.
type outcome struct {
	message    model.Message
	began      bool // some text has been passed on
	retryAfter time.Duration
}

func (a *agent) chat(ctx context.Context, question call.Question, onText func(string)) (outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var result outcome
	streamed := 0
	err := ipc.Stream(ctx, a.conn, call.Interface+"."+call.Chat, question, func(answer call.Answer) {
		if streamed += len(answer.Text); streamed > model.MaxText {
			cancel(errors.New("cannot use the model's reply: the agent passed on more than the limit"))
		} else if answer.Text != "" && onText != nil {
			result.began = true
			onText(plain.Text(answer.Text))
		}
		if answer.RetryAfter > 0 {
			result.retryAfter = time.Duration(min(answer.RetryAfter, 1e6) * float64(time.Second))
		}
		if answer.Message != nil {
			result.message = *answer.Message
		}
	})
	if err = distrust(ctx, err); err == nil {
		err = result.message.CheckReply()
	}
	return result, err
}

// maxSentence is the limit, in characters, on each part of a fault from the agent.
const maxSentence = 400

// blamesEgress is the code of a fault that the agent says came from egress.
const blamesEgress = "route-failed"

// distrust returns why ctx ended, if it has, or else the agent's error as two
// plain lines, with only a code that the agent has a use for.
func distrust(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err == nil {
		return nil
	}
	theirs := fault.From(err)
	ours := &fault.Error{Class: fault.ClassFailed, Message: plain.Clip(theirs.Message, maxSentence), Remedy: plain.Clip(theirs.Remedy, maxSentence)}
	switch theirs.Code {
	case ipc.Gone:
		return fault.Failed("cannot get an answer: the agent has stopped").Then("Try again.")
	case model.Busy, model.Overflow, call.Rejected, call.RouteClosed:
		ours.Code = theirs.Code
	}
	if slices.Contains(model.Quirks(), model.Quirk(theirs.Code)) {
		ours.Code = theirs.Code
	} else if strings.HasPrefix(theirs.Code, "egress-") {
		ours.Code = blamesEgress
	}
	return ours
}
