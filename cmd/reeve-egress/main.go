// Command reeve-egress is the only way out for reeve's own HTTP. systemd or
// reeve starts it, with its callers on descriptor 3.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/egress/proxy"
	"reeve/internal/core/secret"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "reeve-egress:", err)
		os.Exit(fault.ExitCode(err))
	}
}

func run() error {
	// It holds keys: no core dumps, and no tracing by the account's other processes.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	listener, err := ipc.Inherit()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	if !listener.Standalone() {
		go proxy.Watchdog(ctx, layout.EgressSocket)
	}
	return proxy.New(proxy.Files{
		Policy:  layout.Policy,
		Airgap:  airgap.In(layout.State),
		Secrets: secret.Machine(),
		Ledger:  cmp.Or(os.Getenv("STATE_DIRECTORY"), egress.MachineLedger),
	}).Serve(ctx, listener)
}
