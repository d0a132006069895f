// Package proposed keeps what other agents have left for the person to review, and what became of it.
// It gives no rights: the keeper plans each action afresh, as that agent's, when the person looks.
package proposed

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
)

// Limits.
const (
	MaxWaiting = 16  // from one client
	MaxReason  = 300 // characters
	maxEnded   = 256
	life       = 24 * time.Hour
	remembered = 7 * 24 * time.Hour
)

const format = 1

// A State is how a proposal stands.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Applied  State = "applied"
	Declined State = "declined"
	Failed   State = "failed"
	Expired  State = "expired"
)

// A Proposal is an action that another agent has left. It holds no token and no review.
type Proposal struct {
	ID     string     `json:"id,omitempty"` // its file's name
	Client string     `json:"client"`
	Action action.Box `json:"action"`
	Reason string     `json:"reason,omitempty"` // in that agent's words
	Time   time.Time  `json:"time"`
	End    `json:",inline"`
	path   string
}

// An End is what became of a proposal. It is zero while that waits.
type End struct {
	State  State  `json:"state,omitempty"`
	Detail string `json:"detail,omitempty"`
	Change int    `json:"change,omitzero"`
}

// A Tray is one person's proposals. The process must run as the person to change it.
type Tray struct {
	dir    string
	others []string
}

// Of returns the person's tray. Its place does not depend on XDG_STATE_HOME, which sudo and most
// MCP clients leave out of the environment. What waits under that folder is still read.
func Of(person account.Account) Tray {
	return Tray{filepath.Join(person.HomeDir(), ".local/state/reeve/proposed"), []string{filepath.Join(person.StateDir(), "proposed")}}
}

func (t Tray) ended() string { return filepath.Join(t.dir, "ended") }

func read(dirs ...string) (all []Proposal, err error) {
	for _, dir := range sets.Distinct(dirs) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			var p Proposal
			id, ours := strings.CutSuffix(entry.Name(), ".json")
			if !ours || !entry.Type().IsRegular() {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			switch err := durable.Load(path, format, &p); {
			case errors.Is(err, fs.ErrNotExist): // another review has just answered it
			case err != nil:
				return nil, fault.Failed("%w", err).Then("Move that file away to go on without the proposal that it holds.")
			case p.Action.Action != nil && !slices.ContainsFunc(all, func(other Proposal) bool { return other.ID == id }):
				p.ID, p.path = id, path
				all = append(all, p)
			}
		}
	}
	slices.SortFunc(all, func(a, b Proposal) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func (t Tray) unanswered() ([]Proposal, error) { return read(append([]string{t.dir}, t.others...)...) }

// older reports whether a proposal is past an age. The clock may have been set back.
func (p Proposal) older(age time.Duration) bool { return time.Since(p.Time).Abs() > age }

// Waiting returns what waits for the person, oldest first. It changes nothing.
func (t Tray) Waiting() ([]Proposal, error) {
	all, err := t.unanswered()
	return slices.DeleteFunc(all, func(p Proposal) bool { return p.older(life) }), err
}

// Find returns one of a client's proposals, with its State set.
func (t Tray) Find(client, id string) (Proposal, error) {
	// In this order, one that ends meanwhile is seen in one place or the other.
	open, err := t.unanswered()
	ended, endedErr := read(t.ended())
	if err = errors.Join(err, endedErr); err != nil {
		return Proposal{}, err
	}
	for _, p := range slices.Concat(ended, open) {
		if p.ID != id || p.Client != client {
			continue
		} else if p.State == "" && p.older(life) {
			p.State = Expired
		} else if p.State == "" {
			p.State = Waiting
		}
		return p, nil
	}
	return Proposal{}, fault.Usage("you have no proposal %.40q", id).Then("reeve remembers a proposal for a week.")
}

// Twin returns the proposal of that client's that already waits with that action, if there is one.
// Otherwise it fails if there is no room for another.
func (t Tray) Twin(p Proposal) (*Proposal, error) {
	waiting, err := t.Waiting()
	waiting = slices.DeleteFunc(waiting, func(other Proposal) bool { return other.Client != p.Client })
	wanted, _ := action.Encode(p.Action.Action)
	for _, other := range waiting {
		if form, _ := action.Encode(other.Action.Action); bytes.Equal(form, wanted) {
			return &other, nil
		}
	}
	if err == nil && len(waiting) >= MaxWaiting {
		err = fault.Refused("%d of your proposals are already waiting for the person", MaxWaiting)
	}
	return nil, err
}

// Leave keeps a proposal, unless its twin waits, and returns the one that stands. One with an End does not wait.
func (t Tray) Leave(p Proposal) (_ Proposal, fresh bool, err error) {
	unlock, err := t.lock()
	if err != nil {
		return p, false, err
	}
	defer unlock()
	t.sweep()
	if twin, err := t.Twin(p); err != nil {
		return p, false, err
	} else if twin != nil && p.State == "" {
		return *twin, false, nil
	} else if twin != nil {
		return *twin, false, t.end(*twin, p.End)
	}
	p.ID, p.Time = strings.ToLower(rand.Text()[:8]), time.Now()
	if p.State != "" {
		return p, true, t.end(p, p.End)
	}
	p.path = filepath.Join(t.dir, p.ID+".json")
	return p, true, durable.Save(p.path, format, p, 0o600)
}

// Answer records what became of those of the proposals that still wait.
func (t Tray) Answer(end End, proposals ...Proposal) error {
	unlock, err := t.lock()
	if err != nil {
		return err
	}
	defer unlock()
	for _, p := range proposals {
		if durable.Exists(p.path) {
			err = errors.Join(err, t.end(p, end))
		}
	}
	return err
}

func (t Tray) lock() (unlock func(), err error) {
	if err := durable.Mkdir(t.ended(), 0o700); err != nil {
		return nil, err
	}
	return durable.Lock(filepath.Join(t.dir, "lock"))
}

func (t Tray) end(p Proposal, end End) error {
	p.End = end
	if err := durable.Save(filepath.Join(t.ended(), p.ID+".json"), format, p, 0o600); err != nil || p.path == "" {
		return err
	}
	return durable.Remove(p.path)
}

// sweep forgets what is old. What it cannot remove is tried again the next time.
func (t Tray) sweep() {
	open, _ := t.unanswered()
	for _, p := range open {
		if p.older(life) {
			t.end(p, End{State: Expired})
		}
	}
	ended, _ := read(t.ended())
	for i, p := range ended {
		if p.older(remembered) || len(ended)-i > maxEnded {
			os.Remove(p.path)
		}
	}
}
