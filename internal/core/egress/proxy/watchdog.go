package proxy

import (
	"context"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"reeve/internal/core/egress"
	"reeve/internal/core/ipc"
)

// Watchdog tells systemd that egress is ready and then, for as long as a call
// through its socket is answered, that it is alive. The call is accepted and
// served like any other, and takes the lock that every exchange needs. A ledger
// that has stopped still answers: a restart must not quietly start it again.
func Watchdog(ctx context.Context, socket string) {
	daemon.SdNotify(false, daemon.SdNotifyReady)
	limit, _ := daemon.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	ticker := time.NewTicker(limit / 3)
	defer ticker.Stop()
	for {
		if self := ipc.Installed(socket); self != nil {
			probe, cancel := context.WithTimeout(ctx, limit/3)
			if _, err := egress.NewClient(self).Status(probe); err == nil {
				daemon.SdNotify(false, daemon.SdNotifyWatchdog)
			}
			cancel()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
