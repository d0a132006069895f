package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// largest is how many folders and files a scan keeps, at each level.
const largest = 10

// A Usage is the space that a folder or a file takes on its disk.
type Usage struct {
	Path  string  `json:"path"`
	Bytes int64   `json:"bytes"`
	Parts []Usage `json:"-"` // its largest folders, largest first
}

// Core follows the largest part for as long as that is most of the whole.
func (u Usage) Core() Usage {
	core := u
	for len(core.Parts) > 0 && core.Parts[0].Bytes*2 > u.Bytes {
		core = core.Parts[0]
	}
	return core
}

// A Survey is what a scan has found.
type Survey struct {
	Usage
	Files  []Usage // the largest, largest first
	Closed int64   // folders that could not be read, and so are not counted
}

type scanner struct {
	ctx     context.Context
	device  uint64
	workers chan struct{}
	buffers sync.Pool

	seen, closed atomic.Int64
	least        atomic.Int64 // what a file must pass to be among the largest

	mu     sync.Mutex
	linked map[uint64]bool
	files  []Usage
}

// Scan measures a folder as `du -x` does: on one file system, following no link,
// and counting a file with several names once. Every so often it tells progress
// how many names it has seen.
func Scan(ctx context.Context, folder string, progress func(names int64)) (Survey, error) {
	var top unix.Stat_t
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Survey{}, fmt.Errorf("cannot measure %s: %w", folder, err)
	}
	unix.Fstat(fd, &top)
	s := &scanner{ctx: ctx, device: uint64(top.Dev), workers: make(chan struct{}, 2*runtime.NumCPU()), linked: map[uint64]bool{}}
	s.buffers.New = func() any { return new([32 << 10]byte) }
	done := make(chan Usage)
	go func() { done <- s.folder(fd, folder, top.Blocks*512) }()
	for ticks := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ticks:
			progress(s.seen.Load())
		case usage := <-done:
			return Survey{usage, s.files, s.closed.Load()}, ctx.Err()
		}
	}
}

// folder measures an open folder that itself takes so many bytes, and closes it.
func (s *scanner) folder(fd int, path string, bytes int64) Usage {
	defer unix.Close(fd)
	var parts []*Usage
	var others sync.WaitGroup
	for _, name := range s.names(fd) {
		var stat unix.Stat_t
		switch err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT); {
		case errors.Is(err, unix.EACCES):
			s.closed.Add(1)
		case err != nil, uint64(stat.Dev) != s.device && stat.Mode&unix.S_IFMT == unix.S_IFDIR:
		case stat.Mode&unix.S_IFMT != unix.S_IFDIR:
			bytes += s.file(path, name, &stat)
		default:
			part := &Usage{Path: filepath.Join(path, name), Bytes: stat.Blocks * 512}
			parts = append(parts, part)
			select {
			case s.workers <- struct{}{}:
				others.Go(func() {
					s.enter(fd, name, part)
					<-s.workers
				})
			default:
				s.enter(fd, name, part)
			}
		}
	}
	others.Wait()
	usage := Usage{Path: path, Bytes: bytes}
	for _, part := range parts {
		usage.Bytes, usage.Parts = usage.Bytes+part.Bytes, rank(usage.Parts, *part)
	}
	// What is small beside its folder is never shown, and would only fill the memory.
	for i, part := range usage.Parts {
		if part.Bytes < 1<<20 {
			usage.Parts[i].Parts = nil
		}
	}
	return usage
}

func (s *scanner) enter(parent int, name string, part *Usage) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		*part = s.folder(fd, part.Path, part.Bytes)
	} else if !errors.Is(err, unix.ENOENT) {
		s.closed.Add(1)
	}
}

func (s *scanner) names(fd int) (names []string) {
	buffer := s.buffers.Get().(*[32 << 10]byte)
	defer s.buffers.Put(buffer)
	for s.ctx.Err() == nil {
		n, err := unix.Getdents(fd, buffer[:])
		if err != nil {
			s.closed.Add(1)
		}
		if n <= 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	s.seen.Add(int64(len(names)))
	return names
}

// file returns what a file adds to its folder.
func (s *scanner) file(folder, name string, stat *unix.Stat_t) int64 {
	bytes := stat.Blocks * 512
	if stat.Nlink < 2 && bytes <= s.least.Load() {
		return bytes
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stat.Nlink > 1 {
		if s.linked[stat.Ino] {
			return 0
		}
		s.linked[stat.Ino] = true
	}
	if bytes > s.least.Load() {
		if s.files = rank(s.files, Usage{Path: filepath.Join(folder, name), Bytes: bytes}); len(s.files) == largest {
			s.least.Store(s.files[largest-1].Bytes)
		}
	}
	return bytes
}

// rank adds to a list of the largest.
func rank(list []Usage, u Usage) []Usage {
	at, _ := slices.BinarySearchFunc(list, u, func(a, b Usage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path)) })
	list = slices.Insert(list, at, u)
	return list[:min(len(list), largest)]
}
