package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
)

// A store is what the keeper knows of this one machine:
//
//	applied.json     the genome that the machine has, and the host's record
//	changes/N.json   one change, and the step that it has reached
//	output/N.json    the last lines of what failed in it, for root alone
//	plans/N.json     its plan, for recovery and for undo
type store struct{ dir string }

const storeFormat = 1

type applied struct {
	Change int           `json:"change"`
	Genome genome.Genome `json:"genome"`
	change.Memory
}

// An entry is a change in the history, with what recovery and undo need.
type entry struct {
	protocol.Change
	Asked    *action.Box         `json:"asked,omitzero"`
	Proposal uint64              `json:"proposal"`
	Diff     []genome.Difference `json:"diff"`
	Brought  []string            `json:"brought,omitempty"`
	OnDisk   string              `json:"on_disk,omitempty"` // the digest of the genome's files when it began
	Exported time.Time           `json:"exported,omitzero"` // when the export that it applies was made

	Boot         string           `json:"boot"`
	Baseline     jsontext.Value   `json:"baseline,omitzero"`
	TrialSeconds int              `json:"trial_seconds,omitzero"`
	Outside      []string         `json:"outside,omitempty"`
	Untouched    bool             `json:"untouched,omitzero"` // activation failed before it began
	Begun        int              `json:"begun,omitzero"`     // how many of its parts, once it is being activated
	Settled      bool             `json:"settled,omitzero"`   // the host is done, and there is no way back
	Unready      protocol.Unready `json:"unready,omitempty"`

	output []string
}

// had adds what a step of the host's has to tell.
func (c *entry) had(e host.Effects) {
	c.Notes, c.Outside = append(c.Notes, e.Notes...), append(c.Outside, e.Outside...)
	c.Saved, c.Stale = c.Saved || e.Saved, cmp.Or(e.Stale, c.Stale)
}

// A trail is an entry as the runner keeps it up to date.
type trail struct {
	*entry
	store store
}

func (t trail) Reached() int       { return t.Begun }
func (t trail) Had(e host.Effects) { t.had(e) }

func (t trail) Reach(part int) error {
	t.Begun = part
	return t.store.save(t.entry)
}

// told is the change for the caller who made or ended it.
func (c *entry) told() *protocol.Change {
	told := c.Change
	told.Output = c.output
	return &told
}

func (c *entry) fail(next protocol.Outcome, why error) {
	f := fault.From(why)
	c.Outcome, c.Reason, c.Remedy = next, plain.Clip(f.Message, 2000), f.Advice()
	c.Class, c.Code = f.Class, f.Code
}

func (c *entry) turnBack(why string) { c.fail(protocol.RollingBack, errors.New(why)) }

func (c *entry) record() journal.Record {
	return journal.Record{
		Kind: journal.Outcome, Principal: string(c.Principal), Account: c.Account,
		Proposal: c.Proposal, Change: c.ID, Result: string(c.Outcome), Detail: c.Reason, Commit: c.Commit,
	}
}

// distinct joins lists, and keeps the first of each line.
func distinct[T comparable](lists ...[]T) (out []T) {
	for _, line := range slices.Concat(lists...) {
		if !slices.Contains(out, line) {
			out = append(out, line)
		}
	}
	return out
}

func (s store) path(folder string, id int) string {
	return filepath.Join(s.dir, folder, fmt.Sprintf("%d.json", id))
}

func (s store) write(path string, value any) error {
	if err := durable.Mkdir(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return durable.Save(path, storeFormat, value, 0o644)
}

func (s store) applied() (a applied, err error) {
	if err = durable.Load(filepath.Join(s.dir, "applied.json"), storeFormat, &a); errors.Is(err, fs.ErrNotExist) {
		return applied{}, nil
	}
	return a, err
}

func (s store) setApplied(a applied) error { return s.write(filepath.Join(s.dir, "applied.json"), a) }

func (s store) save(c *entry) error { return s.write(s.path("changes", c.ID), c) }

func (s store) change(id int) (*entry, error) {
	c := &entry{}
	return c, durable.Load(s.path("changes", id), storeFormat, c)
}

func (s store) saveOutput(c *entry) error {
	if err := durable.Mkdir(filepath.Join(s.dir, "output"), 0o700); err != nil {
		return err
	}
	return durable.Save(s.path("output", c.ID), storeFormat, c.output, 0o600)
}

// output is empty where there was none, and for a keeper that is not root.
func (s store) output(id int) (lines []string) {
	durable.Load(s.path("output", id), storeFormat, &lines)
	return lines
}

func (s store) savePlan(id int, plan *change.Plan) error {
	if err := durable.Mkdir(filepath.Join(s.dir, "plans"), 0o755); err != nil {
		return err
	}
	return plan.Save(s.path("plans", id))
}

func (s store) plan(id int) (*change.Plan, error) { return change.Load(s.path("plans", id)) }

func (s store) ids() ([]int, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, "changes"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []int
	for _, entry := range entries {
		if id, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (s store) nextID() (int, error) {
	ids, err := s.ids()
	return slices.Max(append(ids, 0)) + 1, err
}

// last returns the newest change, or nil. No other can be unfinished.
func (s store) last() (*entry, error) {
	next, err := s.nextID()
	if err != nil || next == 1 {
		return nil, err
	}
	return s.change(next - 1)
}

// all returns every change, oldest first.
func (s store) all() ([]*entry, error) {
	ids, err := s.ids()
	changes := make([]*entry, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		changes[i], err = s.change(ids[i])
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// standing returns the changes that an undo could take back, oldest first.
func (s store) standing() ([]*entry, error) {
	changes, err := s.all()
	return slices.DeleteFunc(changes, func(c *entry) bool {
		return c.Outcome != protocol.Applied || c.Undoes != 0 || c.UndoneBy != 0
	}), err
}

// pasts is standing, as a host sees it.
func (s store) pasts() ([]change.Past, error) {
	standing, err := s.standing()
	pasts := make([]change.Past, len(standing))
	for i := 0; i < len(standing) && err == nil; i++ {
		c := standing[i]
		if pasts[i].ID, pasts[i].Title = c.ID, c.Title; c.Asked != nil {
			pasts[i].Action = c.Asked.Action
		}
		pasts[i].Plan, err = s.plan(c.ID)
	}
	return pasts, err
}
