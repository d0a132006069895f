// Package airgap is the switch that stops all cloud traffic. The keeper moves
// it, and egress obeys it.
package airgap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"reeve/internal/base/durable"
)

// A Switch is the path of a file that exists while the airgap is on. Its
// content does not matter, so no damage to it can turn the airgap off.
type Switch string

// In returns the switch in the keeper's state folder, which every account must be able to enter.
func In(state string) Switch { return Switch(filepath.Join(state, "airgap")) }

// On reports whether the airgap is on. With an error, it reports true.
func (s Switch) On() (bool, error) {
	_, err := os.Lstat(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return true, fmt.Errorf("cannot tell whether the airgap is on: %w", err)
	}
	return true, nil
}

// Raise turns the airgap on. The file is empty, so that a full disk has room for it.
func (s Switch) Raise() error {
	if err := durable.Mkdir(filepath.Dir(string(s)), 0o755); err != nil {
		return fmt.Errorf("cannot raise the airgap: %w", err)
	}
	return durable.Write(string(s), nil, 0o644)
}

// Lower turns the airgap off.
func (s Switch) Lower() error { return durable.Remove(string(s)) }
