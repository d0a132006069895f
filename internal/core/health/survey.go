package health

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/process"
	"reeve/internal/core/host/systemd"
)

// A glimpse is the little that can be had of every unit at once. Asking systemd
// for more takes a call for each unit, so the gate does that only where a glimpse has changed.
type glimpse struct {
	Name   string `json:"unit"`
	Load   string `json:"load"`
	Active string `json:"active"`
	Sub    string `json:"sub"`

	invocation string // changes at each start
	started    time.Time
}

func (g glimpse) running() bool { return g.Sub == "running" || g.Sub == "listening" }
func (g glimpse) spent() bool   { return g.Active == "active" && g.Sub == "exited" }
func (g glimpse) failing() bool { return g.Active == "failed" || awaitsRestart(g.Sub) }

func awaitsRestart(sub string) bool { return strings.Contains(sub, "auto-restart") }

// survey returns the services and sockets that systemd has in memory. Without systemd there are none.
func survey(ctx context.Context) (units []glimpse, err error) {
	if !systemd.Running() {
		return nil, nil
	}
	list := process.Command{Program: "systemctl", Args: []string{"list-units", "--all", "--full", "--type=service,socket", "--output=json"}}
	out, err := list.Output(ctx)
	// A change may leave systemd re-executing itself, which drops its callers.
	for attempt := 0; err != nil && ctx.Err() == nil && attempt < 5; attempt++ {
		time.Sleep(time.Second)
		out, err = list.Output(ctx)
	}
	if err == nil {
		err = json.Unmarshal(out, &units, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask systemd about its units: %w", err)
	}
	for i := range units {
		units[i].invocation, units[i].started = invocation(units[i].Name)
	}
	return units, nil
}

// invocation reads the link that systemd makes, for journald, each time that it starts a service.
func invocation(unit string) (id string, started time.Time) {
	link := "/run/systemd/units/invocation:" + unit
	if info, err := os.Lstat(link); err == nil {
		id, _ = os.Readlink(link)
		started = info.ModTime()
	}
	return id, started
}

// vacant reports whether a service that systemd calls running has no process.
// One with a main process may have moved it elsewhere, as a login does.
func vacant(u systemd.Unit) bool {
	if u.Sub != "running" || u.Type == "" || u.MainPID != 0 {
		return false
	}
	events, _ := os.ReadFile(filepath.Join("/sys/fs/cgroup", u.ControlGroup, "cgroup.events"))
	return strings.Contains(string(events), "populated 0")
}
