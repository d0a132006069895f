package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

// A package's scripts decide what becomes of its daemons, and some leave them
// running. What is here looks at what happened, once the packages have moved.

// Daemons returns the driver that follows a removal or an upgrade. It stops the
// units that the review said would stop and whose package has gone, and names those that go on running old code.
// In an undo, it starts those that have come back with their package.
func Daemons(stem host.Stem) host.Driver { return daemons{watcher{stem: stem}} }

// Strays returns the driver that follows the rollback of packages. It stops what that
// leaves without a package, and starts what has come back with one.
func Strays(stem host.Stem) host.Driver { return strays{watcher{stem: stem}} }

type (
	daemons struct{ watcher }
	strays  struct{ watcher }
)

type watcher struct {
	host.Passive
	stem host.Stem
}

// A watch is the detail of either driver's part.
type watch struct {
	Stops   []string `json:"stops,omitempty"`
	Resumes []string `json:"resumes,omitempty"` // they ran until their package was removed
	Failed  []string `json:"failed,omitempty"`  // they had failed before a removal, and still had their files
	Since   int64    `json:"since,omitzero"`    // when it was planned, by Monotonic
}

func stops(planned host.Facts) (units []string) {
	for _, change := range planned.Units {
		if change.Verb == action.Stop {
			units = append(units, change.Unit)
		}
	}
	return units
}

func (w watch) part(r host.Request, needed bool) (*host.Plan, error) {
	if !needed || !Running() {
		return nil, nil
	}
	detail, err := json.Marshal(w)
	return &host.Plan{Genome: r.After, Detail: detail}, err
}

func (daemons) Plan(ctx context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	w := watch{Stops: stops(r.Planned), Since: int64(Monotonic())}
	var undone watch
	if r.Undoing != nil && len(r.Planned.Add) > 0 && json.Unmarshal(r.Undoing.Plan.Detail, &undone) == nil {
		w.Resumes = undone.Stops
	}
	if len(r.Planned.Remove) > 0 && Running() {
		w.Failed = failedUnits(ctx)
	}
	return w.part(r, len(r.Planned.Remove)+len(r.Planned.Upgrade)+len(w.Resumes) > 0)
}

// Activate does not fail: the packages have moved as they were meant to.
func (d daemons) Activate(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, _ error) {
	var w watch
	err := json.Unmarshal(part.Detail, &w)
	if err == nil {
		err = d.follow(ctx, w, &effects, report)
	}
	if err != nil {
		effects.Notes = append(effects.Notes, fmt.Sprintf("reeve could not see to the services of these packages: %v.", err))
	}
	return effects, nil
}

// failedUnits leaves out those whose files are gone already.
func failedUnits(ctx context.Context) (names []string) {
	out, _ := stem.Systemctl("list-units", "--state=failed", "--plain", "--full", "--no-legend").Output(ctx)
	for line := range strings.Lines(string(out)) {
		if columns := strings.Fields(line); len(columns) > 1 && columns[1] == "loaded" {
			names = append(names, columns[0])
		}
	}
	return names
}

// Settle has systemd forget the failures of units that have gone. An init script goes only now, with the purge.
func (d daemons) Settle(ctx context.Context, part *host.Plan) (effects host.Effects, _ error) {
	var w watch
	if json.Unmarshal(part.Detail, &w) == nil {
		d.evict(ctx, watch{Stops: w.Failed}, nil, &effects, host.Quiet) // no reason to take the change back
	}
	return effects, nil
}

func (daemons) Rollback(context.Context, *host.Plan, host.Report) (host.Effects, error) {
	return host.Effects{}, nil
}

func (d daemons) follow(ctx context.Context, w watch, effects *host.Effects, report host.Report) error {
	var tenants []stem.Tenant
	if err := d.stem.Do(ctx, &stem.Census{}, &tenants, report); err != nil {
		return err
	}
	stopped, err := d.evict(ctx, w, tenants, effects, report)
	if err != nil {
		return err
	}
	// A unit that this undo has not brought back is not what its review was about.
	brought := func(unit Unit) bool { return newSince(unit, time.Duration(w.Since)) }
	if err := d.resume(ctx, w.Resumes, brought, effects, report); err != nil {
		return err
	}
	var names []string
	effects.Stale = &host.Stale{}
	for _, tenant := range tenants {
		switch {
		case tenant.Unit == "":
			effects.Stale.Logins = true
		case slices.Contains(stopped, tenant.Unit), strings.HasPrefix(tenant.Unit, "reeve-stem."):
		case tenant.Homeless:
			effects.Notes = append(effects.Notes, fmt.Sprintf("%s still runs, though its program is gone. It cannot start again.", tenant.Unit))
		default:
			names = append(names, tenant.Unit)
		}
	}
	units, err := Show(ctx, names...)
	for _, unit := range units {
		if _, refusal := stem.Weigh(ctx, unit, action.Restart); refusal != nil || possible(unit, action.Restart) != nil {
			effects.Stale.UntilReboot = append(effects.Stale.UntilReboot, unit.Name)
		} else {
			effects.Stale.Services = append(effects.Stale.Services, unit.Name)
		}
	}
	return err
}

func (strays) Plan(_ context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	w := watch{Resumes: stops(r.Planned), Since: int64(Monotonic())}
	return w.part(r, len(r.Planned.Add)+len(w.Resumes) > 0)
}

func (strays) Activate(context.Context, *host.Plan, host.Report) (host.Effects, error) {
	return host.Effects{}, nil
}

// Rollback leaves alone what was in that state before the change began.
func (s strays) Rollback(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, _ error) {
	var w watch
	var tenants []stem.Tenant
	units, err := Show(ctx, "*.service", "*.socket", "*.timer", "*.path")
	if err = errors.Join(err, json.Unmarshal(part.Detail, &w), s.stem.Do(ctx, &stem.Census{}, &tenants, report)); err == nil {
		for _, unit := range units {
			if unit.Changed > time.Duration(w.Since) && lost(unit, tenants) {
				w.Stops = append(w.Stops, unit.Name)
			}
		}
		_, err = s.evict(ctx, w, tenants, &effects, report)
	}
	if err != nil {
		effects.Outside = append(effects.Outside, "reeve could not make sure that the services of the removed packages have stopped.")
	}
	// The health gate names any that stays down.
	s.resume(ctx, w.Resumes, func(Unit) bool { return true }, &effects, report)
	return effects, nil
}

// lost reports whether a unit runs on, or has failed, without its package. An init
// script stays behind as configuration, so there only the program tells.
func lost(unit Unit, tenants []stem.Tenant) bool {
	gone := unit.Load == "not-found" || unit.Load == "masked" || unshipped(cmp.Or(unit.Source, unit.Fragment))
	return (unit.Up() || unit.Active == "failed") && gone || unit.InitScript() && slices.Contains(tenants, stem.Tenant{Unit: unit.Name, Homeless: true})
}

// unshipped reports whether a file is missing from a folder that packages fill. The keeper cannot see into every other.
func unshipped(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) && slices.Contains([]string{"usr", "lib", "etc"}, top)
}

// evict stops those of the units that have lost their package. Another package may have taken one over.
func (w watcher) evict(ctx context.Context, over watch, tenants []stem.Tenant, effects *host.Effects, report host.Report) (stopped []string, err error) {
	units, err := Show(ctx, over.Stops...)
	if err != nil {
		return nil, err
	}
	var op stem.Control
	var running []string
	for _, unit := range units {
		name, err := action.ParseUnit(unit.Name)
		if err != nil || !stem.Controllable(unit.Name) || !lost(unit, tenants) {
			continue
		}
		if _, refusal := stem.Weigh(ctx, unit, action.Stop); refusal == nil {
			op.Steps, stopped = append(op.Steps, stem.Step{Unit: name, Verb: action.Stop}), append(stopped, unit.Name)
			if unit.Sub == "running" {
				running = append(running, unit.Name)
			}
		}
	}
	if len(op.Steps) == 0 {
		return nil, nil
	} else if err := w.stem.Do(ctx, &op, nil, report); err != nil || len(running) == 0 {
		return stopped, err
	}
	effects.Notes = append(effects.Notes, fmt.Sprintf("reeve stopped %s, which the package's own scripts had left running.", plain.List(running)))
	if over.Since == 0 {
		return stopped, nil
	}
	return stopped, w.retry(ctx, time.Duration(over.Since), effects, report)
}

// retry starts once more the services that came with the change and have failed, since a daemon that has only
// now been stopped may have held their port. One that fails again is left to the health gate.
func (w watcher) retry(ctx context.Context, since time.Duration, effects *host.Effects, report host.Report) error {
	units, err := Show(ctx, "*.service", "*.socket")
	for _, unit := range units {
		if unit.Active == "failed" && unit.Changed >= since && unit.Type != "oneshot" && newSince(unit, since) && w.start(ctx, unit, report) {
			effects.Notes = append(effects.Notes, fmt.Sprintf("%s had failed meanwhile, so reeve started it again.", unit.Name))
		}
	}
	return err
}

// resume starts the enabled daemons that their package has not, on its return. Its script ran before
// reeve could put back what other packages had taken away, such as the alias that a socket starts.
func (w watcher) resume(ctx context.Context, names []string, due func(Unit) bool, effects *host.Effects, report host.Report) error {
	units, err := Show(ctx, names...)
	for _, unit := range units {
		idles := unit.Type == "" || unit.Type == "oneshot" || unit.Type == "dbus" // the first is no service
		if idles || !unit.Enabled() || unit.Up() || !due(unit) {
			continue
		}
		if w.start(ctx, unit, report) {
			effects.Notes = append(effects.Notes, fmt.Sprintf("reeve started %s, which ran before its package was removed.", unit.Name))
		} else {
			effects.Notes = append(effects.Notes, fmt.Sprintf("%s ran before its package was removed, and does not start now.", unit.Name))
		}
	}
	return err
}

// start reports whether it has brought a unit up. systemctl also succeeds where a unit's condition is not met.
func (w watcher) start(ctx context.Context, unit Unit, report host.Report) bool {
	name, err := action.ParseUnit(unit.Name)
	if err != nil || w.stem.Do(ctx, &stem.Control{Steps: []stem.Step{{Unit: name, Verb: action.Start}}}, nil, report) != nil {
		return false
	}
	now, _ := Show(ctx, unit.Name)
	return len(now) == 1 && now[0].Up()
}

// newSince reports whether a unit's file was unpacked after that moment, by Monotonic.
func newSince(unit Unit, since time.Duration) bool {
	var file unix.Stat_t // dpkg keeps a file's date, but not that of its inode
	return unix.Stat(cmp.Or(unit.Source, unit.Fragment), &file) == nil &&
		!time.Unix(file.Ctim.Unix()).Before(time.Now().Add(since-Monotonic()))
}
