// Package watchdog tells systemd whether a daemon is alive.
package watchdog

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
)

// Run says that the daemon is ready and then, each time that probe succeeds,
// that it is alive. A probe must pass through the loop that serves callers, and
// must not wait for their work. Run returns when ctx ends, or at once if the
// unit has no watchdog.
func Run(ctx context.Context, probe func(context.Context) error) {
	daemon.SdNotify(false, daemon.SdNotifyReady)
	limit, _ := daemon.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	ticker := time.NewTicker(limit / 3)
	defer ticker.Stop()
	for {
		attempt, cancel := context.WithTimeout(ctx, limit/3)
		if err := probe(attempt); err == nil {
			daemon.SdNotify(false, daemon.SdNotifyWatchdog)
		} else if ctx.Err() == nil {
			log.Print("cannot tell the watchdog that all is well: ", err)
		}
		cancel()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Answers returns nil if the daemon behind a socket answers a call. Being
// turned away for a limit is an answer, so callers cannot make it seem dead.
func Answers(ctx context.Context, socket string) error {
	far := ipc.Installed(socket)
	if far == nil {
		return fmt.Errorf("cannot reach %s: %w", socket, fs.ErrNotExist)
	}
	conn, err := far.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Call(ctx, "org.varlink.service.GetInfo", nil, nil)
	if fault.Has(err, ipc.Gone) || ctx.Err() != nil {
		return err
	}
	return nil
}
