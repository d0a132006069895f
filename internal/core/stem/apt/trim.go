package apt

import (
	"context"
	"errors"
	"fmt"

	"reeve/internal/base/durable"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

// SnapshotDir has a file ID.tar for each change that saved any.
const SnapshotDir = snapshotDir

// Kept is the archive's path among the kept ones.
func (d Deb) Kept() string { return d.kept() }

// Trim is the operation that deletes some of what is kept for undos.
type Trim struct {
	Archives  []string `json:"archives,omitempty"`  // by their names in KeptDir
	Snapshots []string `json:"snapshots,omitempty"` // by their changes' IDs
}

func (*Trim) Name() string { return "apt.trim" }

func (t *Trim) Validate() error {
	for _, id := range t.Snapshots {
		if !MadeOf(id, Upper+Digits) {
			return fmt.Errorf("%.60q names no snapshot", id)
		}
	}
	return CheckAll(t.Archives, func(name string) error {
		return CheckDeletion(operation.Deletion{Target: ident.Downloads, Name: KeptDir + "/" + name})
	})
}

func (t *Trim) Perform(context.Context, operation.Report) (_ any, err error) {
	for _, name := range t.Archives {
		err = errors.Join(err, durable.Remove(KeptDir+"/"+name))
	}
	if err != nil || len(t.Snapshots) == 0 {
		return nil, err
	}
	// The ledger forgets first, or an undo would look for originals that are gone.
	db, err := ReadDatabase()
	if err != nil {
		return nil, err
	}
	l, err := ReadLedger()
	if err != nil {
		return nil, err
	}
	for _, id := range t.Snapshots {
		if trace := l.Changes[id]; trace != nil {
			trace.Replaced, trace.From = nil, nil
		}
	}
	if err := l.save(db, lastBegun()); err != nil {
		return nil, err
	}
	for _, id := range t.Snapshots {
		err = errors.Join(err, durable.Remove(snapshotFile(id)))
	}
	return nil, err
}
