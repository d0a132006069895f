package ipc

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/misfit"
)

// faultSuffix ends the name of the one error that each of reeve's interfaces declares:
//
//	error Fault (class: string, code: ?string, message: string, remedy: ?string)
const faultSuffix = ".Fault"

// standard is the interface that every Varlink service has, and lists beside its own.
const (
	standard            = "org.varlink.service"
	standardDescription = `interface org.varlink.service

method GetInfo() -> (vendor: string, product: string, version: string, url: string, interfaces: []string)
method GetInterfaceDescription(interface: string) -> (description: string)

error InterfaceNotFound (interface: string)
error MethodNotFound (method: string)
`
)

// ErrNoMethod is what a handler returns for a method that it does not have.
var ErrNoMethod = errors.New("no such method")

// A Service is one Varlink interface.
type Service struct {
	Interface   string        // such as "org.reeve.keeper"
	Description string        // its definition, for introspection
	Idle        time.Duration // how long a connection may go without a call; zero for no limit

	// Admit, if set, is asked before every call, introspection included. What it returns runs after the call.
	Admit func(context.Context, *Call) (done func(), err error)
	// Handle serves one call and returns its reply. Its context ends when the
	// caller hangs up.
	Handle func(context.Context, *Call) (any, error)
}

// A Call is one request to a Service.
type Call struct {
	Method string // without the interface
	Peer   Peer
	Conn   *Conn
	// Files came with the call. Those still here when Handle returns are closed.
	Files []*os.File

	request message
}

// Decode reads the parameters. An unknown or repeated one is an error.
func (c *Call) Decode(parameters any) error {
	if len(c.request.Parameters) == 0 {
		return nil
	}
	if err := json.Unmarshal(c.request.Parameters, parameters, json.RejectUnknownMembers(true)); err != nil {
		return fault.Usage("invalid parameters for %s: %w", c.Method, misfit.Plain(err))
	}
	return nil
}

// Peek reads some of the parameters, and passes over the rest. What does not fit is for Decode to report.
func (c *Call) Peek(some any) { json.Unmarshal(c.request.Parameters, some) }

// More sends a reply before the last, if the caller asked for several.
func (c *Call) More(reply any) error {
	if !c.request.More || c.request.Oneway {
		return nil
	}
	return c.Conn.reply(message{Continues: true}, reply)
}

// patience is how long the replies to one call may wait for their reader, in all.
const patience = 30 * time.Second

// reply drops a caller that reads too slowly, so that it cannot hold up the server.
func (c *Conn) reply(m message, parameters any) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	start := time.Now()
	c.socket.SetWriteDeadline(start.Add(patience - c.waited))
	err := c.send(m, parameters)
	if c.waited += time.Since(start); !m.Continues {
		c.waited = 0
	}
	if err != nil {
		c.Close()
	}
	return err
}

// Reject answers a connection's first call with err, unread, and closes it.
func (s Service) Reject(conn *Conn, err error) {
	conn.reply(message{Error: s.Interface + faultSuffix}, fault.From(err))
	conn.Close()
}

// Serve answers calls until the connection or ctx ends, and closes the
// connection. It returns only after the last handler has.
func (s Service) Serve(ctx context.Context, conn *Conn) {
	defer conn.Close()
	peer, err := conn.Peer()
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	// Reading goes on while a handler runs: that is how a hang-up is seen.
	requests := make(chan message)
	go func() {
		defer hangUp()
		for {
			m, err := conn.receive(MaxCall)
			if errors.Is(err, ErrTooLarge) {
				s.Reject(conn, fault.Usage("the request is larger than the limit of %d MiB", MaxCall>>20))
			}
			if err != nil {
				return
			}
			select {
			case requests <- m:
			case <-ctx.Done():
				closeAll(m.files)
				return
			}
		}
	}()
	for {
		var idle <-chan time.Time
		if s.Idle > 0 {
			idle = time.After(s.Idle)
		}
		select {
		case m := <-requests:
			call := &Call{Peer: peer, Conn: conn, Files: m.files, request: m}
			name, reply := s.answer(ctx, call)
			closeAll(call.Files)
			if !m.Oneway && conn.reply(message{Error: name}, reply) != nil {
				return
			}
		case <-idle:
			return
		case <-ctx.Done():
			return
		}
	}
}

// answer returns a reply, and the name of its error if it is one.
func (s Service) answer(ctx context.Context, call *Call) (errorName string, reply any) {
	type object = map[string]any
	full := call.request.Method
	dot := strings.LastIndexByte(full, '.')
	iface := full[:max(dot, 0)]
	call.Method = full[dot+1:]
	if s.Admit != nil {
		done, err := s.Admit(ctx, call)
		if err != nil {
			return s.Interface + faultSuffix, fault.From(err)
		}
		defer done()
	}
	switch {
	case full == standard+".GetInfo":
		return "", object{"vendor": "reeve", "product": s.Interface, "version": layout.Version,
			"url": "man:reeve(1)", "interfaces": []string{standard, s.Interface}}
	case full == standard+".GetInterfaceDescription":
		var in struct {
			Interface string `json:"interface"`
		}
		call.Peek(&in)
		if description, known := map[string]string{standard: standardDescription, s.Interface: s.Description}[in.Interface]; known {
			return "", object{"description": description}
		}
		return standard + ".InterfaceNotFound", object{"interface": in.Interface}
	case iface == standard:
		return standard + ".MethodNotFound", object{"method": full}
	case iface != s.Interface:
		return standard + ".InterfaceNotFound", object{"interface": iface}
	}
	reply, err := s.Handle(ctx, call)
	switch {
	case errors.Is(err, ErrNoMethod):
		return standard + ".MethodNotFound", object{"method": full}
	case err != nil:
		return s.Interface + faultSuffix, fault.From(err)
	}
	return "", reply
}
