package history

import (
	"slices"

	"reeve/internal/core/change"
	"reeve/internal/core/keeper/protocol"
)

// NoteUndo brings each change's UndoneBy up to date with one that is about to be applied. When an undo
// is itself taken back, what it took back stands again. It is safe to repeat.
func (s Store) NoteUndo(latest *Entry) error {
	if len(latest.TakesBack()) == 0 {
		return nil
	}
	changes, err := s.All()
	by := map[int]int{}
	for _, c := range slices.Backward(changes) {
		if by[c.ID] == 0 && (c.ID == latest.ID || c.Outcome == protocol.Applied) {
			for _, id := range c.TakesBack() {
				by[id] = c.ID
			}
		}
		if err == nil && c.UndoneBy != by[c.ID] {
			c.UndoneBy = by[c.ID]
			err = s.Save(c)
		}
	}
	return err
}

// TakesBack returns the numbers of the changes that this one undoes.
func (c *Entry) TakesBack() []int {
	if c.Undoes != 0 {
		return []int{c.Undoes}
	}
	return c.UndoesAll
}

// Past is a change as a host sees it.
func (s Store) Past(c *Entry) (past change.Past, err error) {
	if past.ID, past.Title = c.ID, c.Title; c.Asked != nil {
		past.Action = c.Asked.Action
	}
	past.Plan, err = s.Plan(c.ID)
	return past, err
}
