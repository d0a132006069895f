package observe

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/core/stem/operation"
)

// PIDs returns the processes that are in sight, in order.
func PIDs() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	slices.Sort(all)
	return all
}

// descriptors visits each open file of each process that this account may look into.
func descriptors(visit func(pid int, link, target string)) {
	for _, pid := range PIDs() {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			target, _ := os.Readlink(dir + entry.Name())
			visit(pid, dir+entry.Name(), target)
		}
	}
}

// Sockets asks which process holds each of some sockets. Its result is Holders.
type Sockets struct {
	Inodes []uint64 `json:"inodes"`
}

// MaxSockets is the limit on Sockets.
const MaxSockets = 16384

// Holders has the process of each socket that was asked about, in the same order. It is 0 where none was seen.
type Holders struct {
	PIDs []int `json:"pids"`
}

func (*Sockets) Name() string { return "observe.sockets" }

func (s *Sockets) Validate() error {
	if len(s.Inodes) > MaxSockets {
		return fmt.Errorf("there are more than %d sockets", MaxSockets)
	}
	return nil
}

func (s *Sockets) Perform(context.Context, operation.Report) (any, error) { return s.Holders(), nil }

// Holders takes the first process that has a socket, but a daemon before the systemd that handed it over.
func (s *Sockets) Holders() Holders {
	holders := map[string]int{}
	descriptors(func(pid int, _, target string) {
		if strings.HasPrefix(target, "socket:") && holders[target] <= 1 {
			holders[target] = pid
		}
	})
	pids := make([]int, len(s.Inodes))
	for i, inode := range s.Inodes {
		pids[i] = holders[fmt.Sprintf("socket:[%d]", inode)]
	}
	return Holders{pids}
}

// Deleted asks for the largest files that are deleted, and whose space stays in use while a process has them open.
// Its result is HeldFiles.
type Deleted struct{}

// HeldFiles has each such file once, largest first.
type HeldFiles struct {
	Files []Held `json:"files"`
}

// A Held is one of them.
type Held struct {
	PID    int    `json:"pid"`
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Device uint64 `json:"device"`
}

const maxHeld = 20

func (*Deleted) Name() string    { return "observe.deleted" }
func (*Deleted) Validate() error { return nil }

func (d *Deleted) Perform(context.Context, operation.Report) (any, error) { return d.Files(), nil }

// Files looks now.
func (*Deleted) Files() HeldFiles {
	var all []Held
	seen := map[[2]uint64]bool{}
	descriptors(func(pid int, link, target string) {
		path, deleted := strings.CutSuffix(target, " (deleted)")
		if !deleted || strings.HasPrefix(path, "/memfd:") {
			return
		}
		var stat unix.Statx_t // from what the kernel has, since a file's server may never answer
		if unix.Statx(unix.AT_FDCWD, link, unix.AT_STATX_DONT_SYNC, unix.STATX_BASIC_STATS, &stat) != nil || stat.Nlink > 0 {
			return
		}
		if id := [2]uint64{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}; !seen[id] {
			seen[id], all = true, append(all, Held{pid, path, int64(stat.Blocks) * 512, id[0]})
		}
	})
	slices.SortFunc(all, func(a, b Held) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return HeldFiles{all[:min(len(all), maxHeld)]}
}
