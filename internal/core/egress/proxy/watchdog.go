package proxy

import (
	"context"
	"io/fs"

	"reeve/internal/base/ipc"
	"reeve/internal/core/egress"
	"reeve/internal/core/watchdog"
)

// Watchdog tells systemd that egress is ready and then, for as long as a call
// through its socket is answered, that it is alive. The call is accepted and
// served like any other, and takes the lock that every exchange needs. A ledger
// that has stopped still answers: a restart must not quietly start it again.
func Watchdog(ctx context.Context, socket string) {
	watchdog.Run(ctx, func(ctx context.Context) error {
		self := ipc.Installed(socket)
		if self == nil {
			return fs.ErrNotExist
		}
		_, err := egress.NewClient(self).Status(ctx)
		return err
	})
}
