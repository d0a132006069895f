package dpkg

import (
	"context"

	"reeve/internal/core/host/apt/logbook"
	"reeve/internal/machine"
)

func (r Reader) Runs(context.Context) ([]machine.Run, []error) {
	db, err := r.database()
	if err != nil {
		return nil, []error{err}
	}
	return logbook.Read(r.Root, db.native)
}
