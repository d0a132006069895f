// Package health is the gate that a change must pass, and the facts that it
// reads. It has no settings: nothing in the policy or the genome reaches it.
package health

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/layout"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/watchdog"
)

// A Gate compares the machine with how it was before a change. Whatever was
// wrong before is not held against the change.
type Gate struct{}

// A baseline is the machine before a change. It is stored with the change, and
// may be read by a later release, so members are only ever added.
type baseline struct {
	Running   map[string]string `json:"running"`         // each service and socket that was up, and its invocation
	Unwell    []string          `json:"unwell"`          // those that had failed, had not come up, or were restarting by themselves
	Obstacles []string          `json:"obstacles"`       // to logging in
	Daemons   []string          `json:"daemons"`         // the sockets of reeve's own that were there
	Spent     map[string]string `json:"spent,omitempty"` // each service that was active with no process, such as a firewall
	Links     []Code            `json:"links,omitempty"` // to the network
	Time      time.Time         `json:"time,omitzero"`
	Clock     int64             `json:"clock,omitzero"` // the same moment by systemd.Monotonic
}

// Baseline implements keeper.Gate.
func (Gate) Baseline(ctx context.Context) (jsontext.Value, error) {
	units, err := survey(ctx)
	if err != nil {
		return nil, err
	}
	before := baseline{
		Running: map[string]string{}, Spent: map[string]string{}, Links: root("/").connected(),
		Time: time.Now(), Clock: int64(systemd.Monotonic()),
	}
	var young []string
	for _, u := range units {
		switch {
		case u.failing() || u.Active == "activating":
			// systemd remembers the failure of a unit whose package has gone, which must not excuse its return.
			if u.Load != "loaded" {
				continue
			}
			before.Unwell = append(before.Unwell, u.Name)
		case u.running():
			if before.Running[u.Name] = u.invocation; time.Since(u.started) < patience {
				young = append(young, u.Name)
			}
		case u.spent():
			before.Spent[u.Name] = u.invocation
		}
	}
	// A unit in a restart loop can be caught while it runs.
	shown, err := systemd.Show(ctx, young...)
	if err != nil {
		return nil, err
	}
	for _, u := range shown {
		if u.Restarts >= loop {
			before.Unwell = append(before.Unwell, u.Name)
		}
	}
	if before.Obstacles, err = obstacles(ctx, units); err != nil {
		return nil, err
	}
	for _, socket := range []string{layout.KeeperSocket, layout.EgressSocket} {
		if answers(ctx, socket) == nil {
			before.Daemons = append(before.Daemons, socket)
		}
	}
	return json.Marshal(before, json.Deterministic(true))
}

// Check implements keeper.Gate. It waits only for units that have just started.
func (Gate) Check(ctx context.Context, stored jsontext.Value, expected host.Facts) (v Verdict, err error) {
	before := baseline{Running: map[string]string{}}
	if err := json.Unmarshal(stored, &before); err != nil {
		return v, fmt.Errorf("cannot read how it was before: %w", err)
	}
	j := newJudge(before, expected)
	last, err := settle(ctx, j)
	if err != nil {
		return v, err
	}
	v.Problems, v.Differences = last.problems, j.differences(last.units, last.shown, last.problems)
	for _, p := range v.Problems[:min(len(v.Problems), 3)] {
		v.Output = append(v.Output, systemd.Log(ctx, p.Subject, before.Time)...)
	}
	now, err := obstacles(ctx, last.units)
	for _, obstacle := range now {
		if !slices.Contains(before.Obstacles, obstacle) {
			v.Problems = append(v.Problems, Problem{NoLogin, obstacle, "logging in on a tty would fail: " + obstacle})
		}
	}
	for _, socket := range before.Daemons {
		if answers(ctx, socket) != nil {
			v.Problems = append(v.Problems, Problem{NoAnswer, socket, "reeve-" + strings.TrimSuffix(filepath.Base(socket), ".sock") + " does not answer"})
		}
	}
	if !meantToStop(expected) {
		v.Problems = append(v.Problems, root("/").cutOff(before.Links, lease)...)
	}
	return v, err
}

// Obstacles returns what stands in the way of a login on a tty now, each as a clause.
func Obstacles(ctx context.Context) ([]string, error) {
	units, err := survey(ctx)
	if err != nil {
		return nil, err
	}
	return obstacles(ctx, units)
}

func answers(ctx context.Context, socket string) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return watchdog.Answers(ctx, socket)
}
