// Package worker is reeve-agent: the one process that reads a provider's bytes.
// It keeps no conversation and decides nothing. Whatever it says, reeve checks again.
package worker

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime/debug"

	"reeve/internal/agent/call"
	"reeve/internal/agent/wasm"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/confine"
	"reeve/internal/core/egress"
)

type agent struct {
	route *http.Client

	loaded  chan struct{} // nil before Load; closed once the next two are set
	checker *wasm.Checker
	loadErr error
}

// Run confines this process, and then serves reeve until reeve hangs up.
func Run() error {
	control, err := ipc.FromFile(os.NewFile(call.ControlFD, "control"))
	routeFile := os.NewFile(call.RouteFD, "route")
	socket, routeErr := net.FileConn(routeFile)
	routeFile.Close()
	if err != nil || routeErr != nil {
		return fault.Usage("this program is started by reeve, not by hand")
	}
	a := &agent{route: egress.ConnClient(socket)}
	service := ipc.Service{Interface: call.Interface, Handle: a.handle}
	if err := confine.Self(); err != nil {
		service.Reject(control, err)
		return err
	}
	debug.SetGCPercent(400) // most of what compiling the module allocates, it keeps
	service.Serve(context.Background(), control)
	return nil
}

func (a *agent) handle(ctx context.Context, c *ipc.Call) (any, error) {
	switch c.Method {
	case call.Load:
		return nil, a.load(c.Files)
	case call.Chat:
		var question call.Question
		if err := c.Decode(&question); err != nil {
			return nil, err
		}
		message, err := exchange(ctx, a.route, question, func(answer call.Answer) { c.More(answer) })
		return call.Answer{Message: &message}, err
	case call.Check:
		var text call.Text
		if err := c.Decode(&text); err != nil {
			return nil, err
		}
		return a.check(ctx, text.Text)
	}
	return nil, ipc.ErrNoMethod
}

func (a *agent) load(files []*os.File) error {
	if len(files) != 1 || a.loaded != nil {
		return errors.New("the agent loads one module, once")
	}
	module, err := durable.ReadAll(files[0], wasm.MaxModule)
	if err != nil {
		return fault.Failed("cannot read reeve-policy.wasm: %w", err)
	}
	a.loaded = make(chan struct{})
	go func() {
		defer close(a.loaded)
		a.checker, a.loadErr = wasm.Load(context.Background(), module)
	}()
	return nil
}

func (a *agent) check(ctx context.Context, text string) (call.Text, error) {
	if a.loaded == nil {
		return call.Text{}, errors.New("the agent has no module")
	}
	if <-a.loaded; a.loadErr != nil {
		return call.Text{}, a.loadErr
	}
	data, err := a.checker.Check(ctx, []byte(text))
	if why, rejected := errors.AsType[wasm.Rejection](err); rejected {
		return call.Text{}, fault.Failed("cannot use the model's reply: %s", why).WithCode(call.Rejected)
	} else if err != nil {
		return call.Text{}, fault.Failed("cannot use the model's reply: its check was stopped: %s", plain.Clip(err.Error(), 80))
	}
	return call.Text{Text: string(data)}, nil
}
