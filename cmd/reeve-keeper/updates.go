package main

import (
	"context"
	"log"
	"os"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/core/host/apt"
	"reeve/internal/core/keeper"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/power"
	"reeve/internal/core/stem/setting"
)

func surroundings() keeper.Surroundings {
	return keeper.Surroundings{
		Locked: apt.LockHolder, Rival: setting.OtherUpdater,
		OnBattery: func() bool { return power.OnBattery(power.Supplies) }, Metered: power.Metered, Offline: power.Offline,
	}
}

// askForUpdates is the whole of the timer's program: one call to the service, which decides all the rest.
func askForUpdates() (err error) {
	// The timer calls each hour. Started by hand, the unit has no trigger, and runs whether that is due or not.
	in := protocol.AutomaticRun{IfDue: os.Getenv("TRIGGER_UNIT") != ""}
	service := ipc.Installed(layout.KeeperSocket)
	if service == nil {
		return fault.Failed("cannot update: reeve's service is not listening")
	}
	var out protocol.Automatic
	// An upgrade of reeve itself restarts the service, whose successor finishes the change.
	for range 3 {
		var conn *ipc.Conn
		if conn, err = service.Dial(); err == nil {
			err = conn.Call(context.Background(), protocol.Interface+".UpdateAutomatically", in, &out)
			conn.Close()
		}
		if !fault.Has(err, ipc.Gone) {
			break
		}
		time.Sleep(2 * time.Second)
	}
	// With nothing to run, nothing has failed, and the unit must not stay behind as if it had.
	if fault.Has(err, protocol.AutomaticOff) || fault.Has(err, protocol.Busy) {
		log.Print(err)
		return nil
	} else if err == nil && out.Result == protocol.RunFailed {
		return fault.Failed("the last automatic update failed: %s", out.Reason)
	}
	return err
}
