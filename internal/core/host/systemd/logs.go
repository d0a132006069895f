package systemd

import (
	"os"
	"path/filepath"
	"syscall"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/systemd"
)

// OldLogs names and measures the files that journald has finished with. It
// leaves out those being written, and needs no root.
func OldLogs() []host.Deletion {
	paths, _ := filepath.Glob(stem.LogDir + "/*/*@*")
	var old []host.Deletion
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && stem.Archived(path) {
			old = append(old, host.Deletion{Target: action.Logs, Name: path, Bytes: info.Sys().(*syscall.Stat_t).Blocks * 512})
		}
	}
	return old
}
