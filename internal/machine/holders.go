package machine

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// A Held is a file that has been deleted, and whose space stays in use while a process has it open.
type Held struct {
	Process
	Path   string
	Bytes  int64
	Device uint64
}

// HeldOpen returns each such file once. whole is false where other accounts' processes are closed to this one.
func HeldOpen() (all []Held, whole bool) {
	names, seen := accounts{}, map[[2]uint64]bool{}
	for _, pid := range pids() {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			target, _ := os.Readlink(dir + entry.Name())
			path, deleted := strings.CutSuffix(target, " (deleted)")
			var stat unix.Stat_t
			if !deleted || strings.HasPrefix(path, "/memfd:") || unix.Stat(dir+entry.Name(), &stat) != nil || stat.Nlink > 0 {
				continue
			}
			if id := [2]uint64{uint64(stat.Dev), stat.Ino}; !seen[id] {
				seen[id], all = true, append(all, Held{readProcess(pid, names), path, stat.Blocks * 512, id[0]})
			}
		}
	}
	return all, os.Geteuid() == 0
}

// LockHolder returns the process that has a lock on a file. It takes none itself, and needs no right to open the file.
func LockHolder(path string) (Process, bool) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Process{}, false
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
			return Process{}, false
		}
		return readProcess(int(lock.Pid), accounts{}), true
	}
	for line := range strings.Lines(text("/proc/locks")) { // NUMBER: POSIX ADVISORY WRITE PID MAJOR:MINOR:INODE START END
		if f := strings.Fields(line); len(f) == 8 && f[1] == "POSIX" && strings.HasSuffix(f[5], fmt.Sprint(":", stat.Ino)) {
			if p := readProcess(int(number(f[4])), accounts{}); p.Account == "root" || p.Name == "" {
				return p, true
			}
		}
	}
	return Process{}, false
}
