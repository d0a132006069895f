package action

import "errors"

// Rebuild brings a NixOS machine to what the owner's own configuration says, or to a generation that it has had.
type Rebuild struct {
	Generation int `json:"generation,omitzero"`
}

func (Rebuild) Kind() Kind { return "rebuild" }

func (a Rebuild) check() error {
	if a.Generation < 0 {
		return errors.New("no generation has that number")
	}
	return nil
}

func (Rebuild) ownersAlone() string { return "it replaces the whole system" }
