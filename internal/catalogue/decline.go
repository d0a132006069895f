package catalogue

import (
	"os"
	"path/filepath"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	stem "reeve/internal/core/stem/apt/lists"
)

// UseContents says whether the caller fetches Contents from now on. Root says so for the machine.
func UseContents(use bool) (err error) {
	file := stem.DeclineFile()
	if use {
		err = durable.Remove(file)
	} else if err = durable.Mkdir(filepath.Dir(file), configMode()); err == nil {
		err = durable.Write(file, nil, 0o644)
	}
	if err != nil {
		return fault.Failed("cannot keep the choice about Contents: %w", err)
	} else if use && stem.Declined() {
		return fault.Refused("cannot fetch Contents: this machine does without them").Then("`sudo reeve catalogue update --contents` ends that.")
	}
	return nil
}

// configMode keeps a person's folder private, since their key goes there too. Every account reads the machine's.
func configMode() os.FileMode {
	if os.Geteuid() == 0 {
		return 0o755
	}
	return 0o700
}
