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
