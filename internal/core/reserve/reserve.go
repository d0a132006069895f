// Package reserve holds disk space back for the two things that must work on a
// full disk: a rollback, and a clean.
package reserve

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
)

// Size is the space that is held, in bytes.
const Size = 16 << 20

// In returns the reserve of a folder of reeve's state.
func In(state string) Reserve { return Reserve(filepath.Join(state, "apt", "reserve")) }

// A Reserve is the path of a file that holds space.
type Reserve string

// Make does its best: nothing is refused for the reserve's sake.
func (r Reserve) Make() {
	if info, err := os.Stat(string(r)); err == nil && info.Size() == Size {
		return
	}
	if durable.Mkdir(filepath.Dir(string(r)), 0o755) != nil || r.free() < 2*Size {
		return
	}
	if f, err := os.OpenFile(string(r), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		unix.Fallocate(int(f.Fd()), 0, 0, Size)
		f.Close()
	}
}

// Spend gives the space up, if the disk is nearly full.
func (r Reserve) Spend() {
	if r.free() < Size {
		r.Release()
	}
}

// Release gives the space up.
func (r Reserve) Release() { os.Remove(string(r)) }

func (r Reserve) free() uint64 {
	var disk unix.Statfs_t
	unix.Statfs(filepath.Dir(string(r)), &disk)
	return disk.Bavail * uint64(disk.Bsize)
}
