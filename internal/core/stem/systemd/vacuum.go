package systemd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

const LogDir = "/var/log/journal"

// Archived reports whether path has the form of a journal file that was rotated away.
func Archived(path string) bool {
	whole, _ := filepath.Match(LogDir+"/[0-9a-f]*/*@*.journal", strings.TrimSuffix(path, "~"))
	return whole && filepath.Clean(path) == path
}

// Vacuum is the operation that deletes the files that OldLogs named. It does
// what `journalctl --vacuum-time` does, to exactly the files that were reviewed.
type Vacuum struct {
	Files []string `json:"files"`
}

func (*Vacuum) Name() string { return "systemd.vacuum" }

func (v *Vacuum) Validate() error {
	for _, path := range v.Files {
		if !Archived(path) {
			return fmt.Errorf("%.200q is not an archived journal file", path)
		}
	}
	return nil
}

func (v *Vacuum) Perform(context.Context, operation.Report) (any, error) {
	root, err := os.OpenRoot(LogDir)
	if err != nil {
		return nil, fmt.Errorf("cannot delete old logs: %w", err)
	}
	defer root.Close()
	for _, path := range v.Files {
		if err := root.Remove(strings.TrimPrefix(path, LogDir+"/")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot delete old logs: %w", err)
		}
	}
	return nil, nil
}

// VacuumOf returns the operation for the logs among deletions, or nil if there are none.
func VacuumOf(deletions []operation.Deletion) *Vacuum {
	var v Vacuum
	for _, deletion := range deletions {
		if deletion.Target == ident.Logs {
			v.Files = append(v.Files, deletion.Name)
		}
	}
	if len(v.Files) == 0 {
		return nil
	}
	return &v
}
