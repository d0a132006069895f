package action

import "errors"

// Undo takes back one change: the one named, or the last that still stands.
type Undo struct {
	Change int `json:"change,omitzero"`
}

func (Undo) Kind() Kind { return "undo" }
func (a Undo) check() error {
	if a.Change < 0 || a.Change > 1<<30 {
		return errors.New("changes are numbered from 1")
	}
	return nil
}
