package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	journald "github.com/coreos/go-systemd/v22/journal"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper"
)

// toJournald copies a record to the system's log, where there is one. The journal's own file is what counts.
func toJournald(line []byte, r journal.Record, head journal.Head) {
	priority := journald.PriInfo
	if r.Result == "broken" {
		priority = journald.PriErr
	}
	journald.Send(plain.Line(strings.Join([]string{string(r.Kind), r.Result, r.Detail}, " ")), priority, map[string]string{
		"SYSLOG_IDENTIFIER": "reeve", "REEVE_KIND": string(r.Kind), "REEVE_RECORD": string(line), "REEVE_WITNESS": head.Witness(),
	})
}

// command is `reeve-keeper verify`, which needs neither the service nor reeve, or the timer's `updates`.
func command(args []string) error {
	if len(args) == 1 && args[0] == "updates" {
		return askForUpdates()
	} else if len(args) != 1 || args[0] != "verify" {
		return fault.Usage("the only command for a person is `reeve-keeper verify`")
	}
	config := keeper.Config{State: layout.State, Policy: layout.Policy, ReadOnly: os.Geteuid() != 0, Seal: true, Copy: toJournald}
	v, err := keeper.New(config).Verify(context.Background())
	if err != nil {
		return err
	}
	fmt.Println(plain.Text(v.String()))
	return v.Err()
}
