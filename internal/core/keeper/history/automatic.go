package history

import (
	"errors"
	"io/fs"
	"path/filepath"

	"reeve/internal/base/durable"
	"reeve/internal/core/keeper/protocol"
)

// Automatic returns how automatic updates stand. Every account can read that.
func (s Store) Automatic() (a protocol.Automatic, err error) {
	if err = durable.Load(filepath.Join(s.Dir, "automatic.json"), storeFormat, &a); errors.Is(err, fs.ErrNotExist) {
		return a, nil
	}
	return a, err
}

func (s Store) SetAutomatic(a protocol.Automatic) error {
	return s.write(filepath.Join(s.Dir, "automatic.json"), a)
}
