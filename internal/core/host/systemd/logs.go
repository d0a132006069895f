package systemd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
)

const logs = "/var/log/journal"

// OldLogs names and measures the files that journald has finished with. It
// leaves out those being written, and needs no root.
func OldLogs() []host.Deletion {
	paths, _ := filepath.Glob(logs + "/*/*@*")
	var old []host.Deletion
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && archived(path) {
			old = append(old, host.Deletion{Target: action.Logs, Name: path, Bytes: info.Sys().(*syscall.Stat_t).Blocks * 512})
		}
	}
	return old
}

// archived reports whether path has the form of a journal file that was rotated away.
func archived(path string) bool {
	whole, _ := filepath.Match(logs+"/[0-9a-f]*/*@*.journal", strings.TrimSuffix(path, "~"))
	return whole && filepath.Clean(path) == path
}

// Vacuum is the operation that deletes the files that OldLogs named. It does
// what `journalctl --vacuum-time` does, to exactly the files that were reviewed.
type Vacuum struct {
	Files []string `json:"files"`
}

// VacuumOf returns the operation for the logs among deletions, or nil if there are none.
func VacuumOf(deletions []host.Deletion) *Vacuum {
	var v Vacuum
	for _, deletion := range deletions {
		if deletion.Target == action.Logs {
			v.Files = append(v.Files, deletion.Name)
		}
	}
	if len(v.Files) == 0 {
		return nil
	}
	return &v
}

func (*Vacuum) Name() string { return "systemd.vacuum" }

func (v *Vacuum) Validate() error {
	for _, path := range v.Files {
		if !archived(path) {
			return fmt.Errorf("%.200q is not an archived journal file", path)
		}
	}
	return nil
}

func (v *Vacuum) Perform(context.Context, host.Report) (any, error) {
	root, err := os.OpenRoot(logs)
	if err != nil {
		return nil, fmt.Errorf("cannot delete old logs: %w", err)
	}
	defer root.Close()
	for _, path := range v.Files {
		if err := root.Remove(strings.TrimPrefix(path, logs+"/")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot delete old logs: %w", err)
		}
	}
	return nil, nil
}
