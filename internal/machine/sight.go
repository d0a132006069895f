package machine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/keeper/client"
	"reeve/internal/core/stem/observe"
	"reeve/internal/core/stem/systemd"
)

// A Sight reads what is closed to most accounts: with this account's rights where those are enough, and otherwise
// through reeve's service, which serves administrators. Where neither can, it returns what this account
// sees, and a Closed. It is safe for concurrent use. The zero value has no service.
type Sight struct {
	Keeper *client.Client
	// Turn is held around each call to the Keeper, which serves one at a time.
	Turn sync.Mutex
}

// A Closed says what this account could not see.
type Closed struct {
	what, takes string
	service     error // why the service did not show it, where that was not for lack of rights
}

func (c *Closed) Error() string {
	if c.service != nil {
		return fmt.Sprintf("%s, and reeve's service could not look: %v", c.what, c.service)
	}
	return fmt.Sprintf("%s. The way to see more is %s, or to ask reeve's service as an administrator", c.what, c.takes)
}

// IsClosed reports whether an error is a Closed, beside which a result is good as far as it goes.
func IsClosed(err error) bool {
	_, closed := errors.AsType[*Closed](err)
	return closed
}

// borrow asks the service, and otherwise returns closed.
func borrow[Out any](s *Sight, closed Closed, ask func(*client.Client) (Out, error)) (out Out, err error) {
	s.Turn.Lock()
	defer s.Turn.Unlock()
	if s.Keeper == nil || !s.Keeper.Reachable() {
		return out, &closed
	}
	if out, err = ask(s.Keeper); err == nil {
		return out, nil
	} else if fault.From(err).Class != fault.ClassRefused {
		closed.service = err
	}
	return out, &closed
}

// A Record is a message of the journal.
type Record = observe.Record

// Log returns the journal's latest messages, oldest first.
func (s *Sight) Log(ctx context.Context, filter observe.Log) (records []Record, closed error) {
	if !readsSystemJournal() {
		why := Closed{what: "this account may read only its own part of the log", takes: "sudo or the group adm"}
		if records, closed = borrow(s, why, func(k *client.Client) ([]Record, error) { return k.ReadLog(ctx, filter) }); closed == nil {
			return records, nil
		}
	}
	out, err := filter.Command().Output(ctx)
	if _, exited := errors.AsType[*process.ExitError](err); err != nil && (closed == nil || !exited) { // it fails when it may open no file
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	return observe.ParseRecords(out), closed
}

func readsSystemJournal() bool {
	volatile, _ := filepath.Glob("/run/log/journal/*/system.journal")
	kept, _ := filepath.Glob("/var/log/journal/*/system.journal")
	return os.Geteuid() == 0 || slices.ContainsFunc(append(volatile, kept...), func(path string) bool {
		file, err := os.Open(path)
		return err == nil && file.Close() == nil
	})
}

// Listeners returns the sockets that listen and that wanted accepts, each with its program.
func (s *Sight) Listeners(ctx context.Context, wanted func(Listener) bool) (all []Listener, err error) {
	if all, err = sockets(); err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(l Listener) bool { return !wanted(l) })
	var asked observe.Sockets
	for _, l := range all[:min(len(all), observe.MaxSockets)] {
		asked.Inodes = append(asked.Inodes, l.inode)
	}
	holders := asked.Holders()
	if os.Geteuid() != 0 && slices.Contains(holders.PIDs, 0) {
		var seen observe.Holders
		why := Closed{what: "this account cannot see which programs of other accounts listen", takes: "sudo"}
		if seen, err = borrow(s, why, func(k *client.Client) (observe.Holders, error) { return k.SocketHolders(ctx, asked) }); err == nil {
			holders = seen
		}
	}
	return withPrograms(all, holders.PIDs), err
}

// HeldOpen returns the largest deleted files that are still open, largest first.
func (s *Sight) HeldOpen(ctx context.Context) (all []Held, err error) {
	var held observe.HeldFiles
	if os.Geteuid() != 0 {
		why := Closed{what: "this account cannot see the deleted files that other accounts' programs hold open", takes: "sudo"}
		held, err = borrow(s, why, func(k *client.Client) (observe.HeldFiles, error) { return k.DeletedFiles(ctx) })
	}
	if os.Geteuid() == 0 || err != nil {
		held = new(observe.Deleted).Files()
	}
	names := accounts{}
	for _, h := range held.Files {
		all = append(all, Held{readProcess(h.PID, names), h.Path, h.Bytes, h.Device})
	}
	return all, err
}

// Check runs a daemon's own test of its configuration. Beside a Closed, a test that failed may only have lacked the rights.
func (s *Sight) Check(ctx context.Context, unit systemd.Unit) (checked observe.Checked, closed error) {
	argv := observe.CheckOf(unit)
	name, invalid := ident.ParseUnit(unit.Name)
	if argv == nil || invalid != nil {
		return checked, nil
	} else if os.Geteuid() == 0 {
		return observe.RunCheck(ctx, unit)
	}
	why := Closed{what: "`" + systemd.Spell(argv) + "`, the check of its configuration, needs root", takes: "sudo"}
	checked, closed = borrow(s, why, func(k *client.Client) (observe.Checked, error) { return k.CheckDaemon(ctx, observe.Daemon{Unit: name}) })
	if closed == nil {
		return checked, nil
	}
	// The configuration can name code to load, which another account must not have this one run.
	if owner, err := account.Named(unit.User); unit.User != "" && (err != nil || owner.UID != 0 && owner.UID != uint32(os.Geteuid())) {
		return observe.Checked{}, closed
	}
	checked, err := observe.RunCheck(ctx, unit)
	if err != nil || checked.Passed {
		return checked, err
	}
	return checked, closed
}

// OwnLogs returns the ends of the files that a failed daemon wrote to as it failed.
func (s *Sight) OwnLogs(ctx context.Context, unit ident.Unit) ([]observe.LogFile, error) {
	daemon := observe.Daemon{Unit: unit}
	own, err := (&observe.OwnLogs{Daemon: daemon}).Read(ctx)
	if err != nil || !own.Closed {
		return own.Files, err
	}
	why := Closed{what: "this account may not read the files of " + systemd.Bare(unit.String()) + " in /var/log", takes: "sudo"}
	all, err := borrow(s, why, func(k *client.Client) (observe.LogFiles, error) { return k.DaemonLogs(ctx, daemon) })
	if err != nil {
		return own.Files, err
	}
	return all.Files, nil
}
