package action

import "reeve/internal/core/ident"

// Runtimes is the target of a clean that only Flatpak has.
const Runtimes = ident.Runtimes

// Flatpak is the share of a request that concerns Flatpak. It is in no table, so no caller can send one: the
// keeper recasts an Install, a Remove and the like as this, by where they point and by what the machine has.
type Flatpak struct {
	Verb Kind // of the action that it stands for
	// Names are words to look up in an install, and otherwise the IDs of installed applications.
	Names []string
	From  string // the remote of an install; empty for any
	Off   bool   // of a source
}

func (Flatpak) Kind() Kind   { return "flatpak" }
func (Flatpak) check() error { return nil }
