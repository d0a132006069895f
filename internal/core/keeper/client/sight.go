package client

import (
	"context"

	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/stem/observe"
)

// Reachable reports whether there is a keeper to ask without starting one: the service, or one that was started earlier, perhaps as root.
func (c *Client) Reachable() bool { return c.daemon != nil || !c.Standalone() }

func (c *Client) ReadLog(ctx context.Context, in observe.Log) ([]observe.Record, error) {
	out, err := call[protocol.Log](ctx, c, "ReadLog", in)
	return out.Records, err
}

func (c *Client) SocketHolders(ctx context.Context, in observe.Sockets) (observe.Holders, error) {
	return call[observe.Holders](ctx, c, "SocketHolders", in)
}

func (c *Client) DeletedFiles(ctx context.Context) (observe.HeldFiles, error) {
	return call[observe.HeldFiles](ctx, c, "DeletedFiles", observe.Deleted{})
}

func (c *Client) CheckDaemon(ctx context.Context, in observe.Daemon) (observe.Checked, error) {
	return call[observe.Checked](ctx, c, "CheckDaemon", in)
}

func (c *Client) DaemonLogs(ctx context.Context, in observe.Daemon) (observe.LogFiles, error) {
	return call[observe.LogFiles](ctx, c, "DaemonLogs", in)
}
