// Command reeve-keeper plans, authorizes, applies and records changes. systemd
// starts it on a socket or, where there is no service, reeve starts it as a child.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/core/health"
	"reeve/internal/core/host/machine"
	"reeve/internal/core/keeper"
	"reeve/internal/core/polkit"
	"reeve/internal/core/power"
	"reeve/internal/core/reserve"
	"reeve/internal/core/stem/launch"
	"reeve/internal/core/watchdog"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("reeve-keeper: ")
	if err := run(); err != nil {
		log.Print(err)
		os.Exit(fault.ExitCode(err))
	}
}

func run() error {
	if len(os.Args) > 1 {
		return command(os.Args[1:])
	}
	// A standalone keeper may outlive the parent that reads its standard error.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	listener, err := ipc.Inherit()
	if err != nil {
		return err
	}
	config := keeper.Config{State: layout.State, Run: layout.Run, Policy: layout.Policy, Authority: keeper.Parent{}, Gate: health.Gate{}}
	runner, cache := launch.Runner{Dir: filepath.Join(layout.Run, "stem"), Launch: launch.Child}, layout.Cache
	if config.ReadOnly = os.Geteuid() != 0; config.ReadOnly {
		person, err := account.Person()
		if err != nil {
			return err
		}
		cache = person.CacheDir()
		runner.Dir = filepath.Join(cache, "stem")
	}
	if !listener.Standalone() {
		config.Authority, runner.Launch = polkit.Authority{}, launch.Unit
	}
	config.Machine, config.Idle = machine.This(runner, cache), runner.Idle
	runner.Patience = 2 * time.Second // a question does not wait for a change
	config.Sight.Stem = runner
	config.Seal, config.Copy = true, toJournald
	config.StayAwake, config.Surroundings = power.StayAwake, surroundings()
	k := keeper.New(config)
	go k.CheckSeal()
	if !listener.Standalone() {
		reserve.In(layout.State).Make()
		go watchdog.Run(ctx, k.Probe)
	}
	return k.Serve(ctx, listener)
}
