// Package history is what the keeper has stored of one machine's changes.
package history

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

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
)

// A Store is what the keeper knows of this one machine:
//
//	applied.json     the genome that the machine has, and the host's record
//	changes/N.json   one change, and the step that it has reached
//	output/N.json    the last lines of what failed in it, for root alone
//	plans/N.json     its plan, for recovery and for undo
type Store struct{ Dir string }

const storeFormat = 1

// Applied is the genome that the machine has, and what its drivers remember.
type Applied struct {
	Change int           `json:"change"`
	Genome genome.Genome `json:"genome"`
	change.Memory
}

// An Entry is a change in the history, with what recovery and undo need.
type Entry struct {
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

	Printed []string `json:"-"` // kept apart, for root alone
}

// Had adds what a step of the host's has to tell.
func (c *Entry) Had(e host.Effects) {
	c.Notes, c.Outside = append(c.Notes, e.Notes...), append(c.Outside, e.Outside...)
	c.Saved, c.Stale = c.Saved || e.Saved, cmp.Or(e.Stale, c.Stale)
}

// Told is the change for the caller who made or ended it.
func (c *Entry) Told() *protocol.Change {
	told := c.Change
	told.Output = c.Printed
	return &told
}

func (c *Entry) Fail(next protocol.Outcome, why error) {
	f := fault.From(why)
	c.Outcome, c.Reason, c.Remedy = next, plain.Clip(f.Message, 2000), f.Advice()
	c.Class, c.Code = f.Class, f.Code
}

func (c *Entry) TurnBack(why string) { c.Fail(protocol.RollingBack, errors.New(why)) }

func (c *Entry) Record() journal.Record {
	return journal.Record{
		Kind: journal.Outcome, Principal: string(c.Principal), Account: c.Account,
		Proposal: c.Proposal, Change: c.ID, Result: string(c.Outcome), Detail: c.Reason, Commit: c.Commit,
	}
}

func (s Store) Path(folder string, id int) string {
	return filepath.Join(s.Dir, folder, fmt.Sprintf("%d.json", id))
}

func (s Store) write(path string, value any) error {
	if err := durable.Mkdir(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return durable.Save(path, storeFormat, value, 0o644)
}

func (s Store) Applied() (a Applied, err error) {
	if err = durable.Load(filepath.Join(s.Dir, "applied.json"), storeFormat, &a); errors.Is(err, fs.ErrNotExist) {
		return Applied{}, nil
	}
	return a, err
}

func (s Store) SetApplied(a Applied) error { return s.write(filepath.Join(s.Dir, "applied.json"), a) }

func (s Store) Save(c *Entry) error { return s.write(s.Path("changes", c.ID), c) }

func (s Store) Change(id int) (*Entry, error) {
	c := &Entry{}
	return c, durable.Load(s.Path("changes", id), storeFormat, c)
}

func (s Store) SaveOutput(c *Entry) error {
	if err := durable.Mkdir(filepath.Join(s.Dir, "output"), 0o700); err != nil {
		return err
	}
	return durable.Save(s.Path("output", c.ID), storeFormat, c.Printed, 0o600)
}

// Output is empty where there was none, and for a keeper that is not root.
func (s Store) Output(id int) (lines []string) {
	durable.Load(s.Path("output", id), storeFormat, &lines)
	return lines
}

func (s Store) SavePlan(id int, plan *change.Plan) error {
	if err := durable.Mkdir(filepath.Join(s.Dir, "plans"), 0o755); err != nil {
		return err
	}
	return plan.Save(s.Path("plans", id))
}

func (s Store) Plan(id int) (*change.Plan, error) { return change.Load(s.Path("plans", id)) }

func (s Store) ids() ([]int, error) {
	entries, err := os.ReadDir(filepath.Join(s.Dir, "changes"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []int
	for _, Entry := range entries {
		if id, err := strconv.Atoi(strings.TrimSuffix(Entry.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (s Store) NextID() (int, error) {
	ids, err := s.ids()
	return slices.Max(append(ids, 0)) + 1, err
}

// Troubles returns what changes have left wrong.
func (s Store) Troubles() (troubles []protocol.Trouble, err error) {
	if err = durable.Load(filepath.Join(s.Dir, "unmended.json"), storeFormat, &troubles); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return troubles, err
}

func (s Store) SetTroubles(troubles []protocol.Trouble) error {
	return s.write(filepath.Join(s.Dir, "unmended.json"), troubles)
}

// Last returns the newest change, or nil. No other can be unfinished.
func (s Store) Last() (*Entry, error) {
	next, err := s.NextID()
	if err != nil || next == 1 {
		return nil, err
	}
	return s.Change(next - 1)
}

// All returns every change, oldest first.
func (s Store) All() ([]*Entry, error) {
	ids, err := s.ids()
	changes := make([]*Entry, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		changes[i], err = s.Change(ids[i])
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// Standing returns the changes that an undo could take back, oldest first.
func (s Store) Standing() ([]*Entry, error) {
	changes, err := s.All()
	return slices.DeleteFunc(changes, func(c *Entry) bool { return !c.Stands() }), err
}

// Stands reports whether a change is applied, and neither an undo nor undone.
func (c *Entry) Stands() bool {
	return c.Outcome == protocol.Applied && c.Undoes == 0 && c.UndoneBy == 0
}

// Pasts is standing, as a host sees it.
func (s Store) Pasts() ([]change.Past, error) {
	standing, err := s.Standing()
	pasts := make([]change.Past, len(standing))
	for i := 0; i < len(standing) && err == nil; i++ {
		pasts[i], err = s.Past(standing[i])
	}
	return pasts, err
}
