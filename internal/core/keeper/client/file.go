package client

import (
	"context"
	"os"

	"reeve/internal/base/ipc"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
)

// TakeFile has the keeper copy an open file, which an install can then name by its hash.
func (c *Client) TakeFile(ctx context.Context, f *os.File, hash action.Hash) error {
	return c.with(func(conn *ipc.Conn) error {
		return conn.Call(ctx, named("TakeFile"), protocol.File{Hash: hash}, nil, f)
	})
}
