package client

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/protocol"
)

// Plan returns the review of a request, and changes nothing.
func (c *Client) Plan(ctx context.Context, r protocol.Request) (protocol.Proposal, error) {
	return c.propose(ctx, "Plan", r)
}

// Propose is Plan, with a token for Apply.
func (c *Client) Propose(ctx context.Context, r protocol.Request) (protocol.Proposal, error) {
	return c.propose(ctx, "Propose", r)
}

// Apply carries out a proposal. Beside an error, it returns the last word on the change, if there was one.
func (c *Client) Apply(ctx context.Context, in protocol.Apply) (*protocol.Change, error) {
	return c.follow(ctx, "Apply", in)
}

// Keep makes the change on trial final.
func (c *Client) Keep(ctx context.Context) (*protocol.Change, error) {
	return c.follow(ctx, "Keep", nil)
}

// Revert rolls back the change on trial.
func (c *Client) Revert(ctx context.Context) (*protocol.Change, error) {
	return c.follow(ctx, "Revert", nil)
}

func (c *Client) propose(ctx context.Context, method string, r protocol.Request) (p protocol.Proposal, err error) {
	var last jsontext.Value
	err = c.with(func(conn *ipc.Conn) error {
		return ipc.Stream(ctx, conn, named(method), r, func(reply jsontext.Value) {
			var event protocol.Event
			if last = reply; json.Unmarshal(reply, &event) == nil && event.Progress != nil {
				c.caller.Progress(*event.Progress)
			}
		})
	})
	if err == nil {
		err = json.Unmarshal(last, &p)
	}
	return p, err
}

// follow calls a method that reports progress, and returns the last word on its change.
func (c *Client) follow(ctx context.Context, method string, in any) (change *protocol.Change, err error) {
	err = c.with(func(conn *ipc.Conn) error {
		return ipc.Stream(ctx, conn, named(method), in, func(event protocol.Event) {
			if event.Progress != nil {
				c.caller.Progress(*event.Progress)
			}
			if event.Change != nil {
				change = event.Change
			}
		})
	})
	return change, err
}
