// Package proposed keeps what other agents have left for the person to review, and what became of it.
// It gives no rights: the keeper plans each action afresh, as that agent's, when the person looks.
package proposed

import (
	"bytes"
	"cmp"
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
	maxEnded   = 256 // of one client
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

// load reads one proposal, and returns nil where the folder has none of that ID.
func load(dir, id string) (*Proposal, error) {
	path := filepath.Join(dir, id+".json")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || strings.Contains(id, "/") {
		return nil, nil
	}
	var p Proposal
	switch err := durable.Load(path, format, &p); {
	case errors.Is(err, fs.ErrNotExist): // another review has just answered it
		return nil, nil
	case err != nil:
		return nil, fault.Failed("%w", err).Then("Move that file away to go on without the proposal that it holds.")
	case p.Action.Action == nil:
		return nil, nil
	}
	p.ID, p.path = id, path
	return &p, nil
}

func read(dirs ...string) (all []Proposal, err error) {
	for _, dir := range sets.Distinct(dirs) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			id, ours := strings.CutSuffix(entry.Name(), ".json")
			if !ours || slices.ContainsFunc(all, func(other Proposal) bool { return other.ID == id }) {
				continue
			}
			if p, err := load(dir, id); err != nil {
				return nil, err
			} else if p != nil {
				all = append(all, *p)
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

// Find returns one of a client's proposals, with its State set. It reads no other, as a client that waits asks often.
func (t Tray) Find(client, id string) (Proposal, error) {
	// The ended ones come first, since they have the last word, and again last, for one that ends meanwhile.
	for _, dir := range slices.Concat([]string{t.ended(), t.dir}, t.others, []string{t.ended()}) {
		switch p, err := load(dir, id); {
		case err != nil:
			return Proposal{}, err
		case p == nil || p.Client != client:
		case p.State == "" && p.older(life):
			p.State = Expired
			return *p, nil
		default:
			p.State = cmp.Or(p.State, Waiting)
			return *p, nil
		}
	}
	return Proposal{}, fault.Usage("you have no proposal %.40q", id).Then("reeve remembers a proposal for a week.")
}

// Twin returns the proposal of that client's that already waits with that action, if there is one.
// Otherwise it fails if there is no room for another.
func (t Tray) Twin(p Proposal) (*Proposal, error) {
	waiting, err := t.Waiting()
	if err != nil {
		return nil, err
	}
	return p.twin(waiting)
}

func (p Proposal) twin(waiting []Proposal) (*Proposal, error) {
	waiting = slices.DeleteFunc(waiting, func(other Proposal) bool { return other.Client != p.Client })
	wanted, _ := action.Encode(p.Action.Action)
	for _, other := range waiting {
		if form, _ := action.Encode(other.Action.Action); bytes.Equal(form, wanted) {
			return &other, nil
		}
	}
	if len(waiting) >= MaxWaiting {
		return nil, fault.Refused("%d of your proposals are already waiting for the person", MaxWaiting)
	}
	return nil, nil
}

// Leave keeps a proposal, unless its twin waits, and returns the one that stands. One with an End does not wait.
func (t Tray) Leave(p Proposal) (_ Proposal, fresh bool, err error) {
	unlock, err := t.lock()
	if err != nil {
		return p, false, err
	}
	defer unlock()
	waiting, err := t.sweep()
	if err != nil {
		return p, false, err
	}
	if twin, err := p.twin(waiting); err != nil {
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

// sweep forgets what is old, and returns what still waits. What it cannot remove is tried again the next time.
func (t Tray) sweep() (waiting []Proposal, err error) {
	open, err := t.unanswered()
	for _, p := range open {
		if p.older(life) {
			t.end(p, End{State: Expired})
		} else {
			waiting = append(waiting, p)
		}
	}
	ended, _ := read(t.ended())
	counted := map[string]int{}
	for _, p := range slices.Backward(ended) {
		if counted[p.Client]++; p.older(remembered) || counted[p.Client] > maxEnded {
			os.Remove(p.path)
		}
	}
	return waiting, err
}
