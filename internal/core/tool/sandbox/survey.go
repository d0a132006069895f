package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A mask hides one file or folder behind a mount.
type mask struct {
	path   string
	folder bool
}

func (m mask) options() []string {
	if m.folder {
		return []string{"--perms", "0000", "--size", "4096", "--tmpfs", m.path}
	}
	return []string{"--ro-bind", "/dev/null", m.path} // no device can be opened on such a mount
}

// crowded is the most masks inside one folder. Past it the folder is masked whole, since each mask is a mount.
const crowded = 256

// A folder is what a survey found directly inside one. It holds until the folder's change time moves.
type folder struct {
	id      inode
	changed unix.Timespec
	settled bool // it was old enough, when read, for any later change to move that time
	masks   []mask
	linked  []linked
	folders []string
}

type inode struct{ device, number uint64 }

// linked is one name of a file that has several.
type linked struct {
	path  string
	id    inode
	names int
}

// survey finds all that must be masked beneath the roots: what is protected, a
// FIFO (which a read-only mount leaves writable), a folder that cannot be
// searched, a remote file system, and a file with a hard link that lies out of sight.
func (s *Sandbox) survey(ctx context.Context, roots []string) ([]mask, error) {
	seen := map[inode]int{}
	var masks []mask
	for _, root := range roots {
		var stat unix.Stat_t
		if err := unix.Lstat(root, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink > 1 {
				masks = append(masks, mask{root, false})
			}
			delete(s.known, root) // it may have been a folder
			continue
		}
		if err := s.refresh(ctx, root, stat.Dev, seen); err != nil {
			return nil, err
		}
	}
	for _, root := range roots {
		if _, isFolder := s.known[root]; isFolder {
			masks = append(masks, s.collect(root, seen)...)
		}
	}
	return masks, nil
}

// refresh brings what is known of a tree up to date, and counts the names of its linked files.
func (s *Sandbox) refresh(ctx context.Context, path string, device uint64, seen map[inode]int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || !s.enters(&stat) || stat.Dev != device && foreign(path) {
		s.known[path] = nil
		return nil
	}
	f := s.known[path]
	if f == nil || !f.settled || f.changed != stat.Ctim || f.id != (inode{stat.Dev, stat.Ino}) {
		f = s.read(path, &stat)
		if s.known[path] = f; f == nil {
			return nil
		}
	}
	for _, file := range f.linked {
		seen[file.id]++
	}
	for _, sub := range f.folders {
		if err := s.refresh(ctx, sub, stat.Dev, seen); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) read(path string, stat *unix.Stat_t) *folder {
	// Change times are as coarse as two seconds on some file systems.
	f := &folder{id: inode{stat.Dev, stat.Ino}, changed: stat.Ctim, settled: time.Since(time.Unix(stat.Ctim.Unix())) > 2*time.Second}
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil
	}
	fd := int(dir.Fd())
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			continue // its target is judged where it lies
		}
		path := filepath.Join(path, entry.Name())
		var stat unix.Stat_t
		switch {
		case s.fence.Protected().Names(path) != "" || entry.Type()&fs.ModeNamedPipe != 0:
			if !s.closed(fd, entry) {
				f.masks = append(f.masks, mask{path, entry.IsDir()})
			}
		case entry.IsDir():
			f.folders = append(f.folders, path)
		case unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Nlink > 1:
			f.linked = append(f.linked, linked{path, inode{stat.Dev, stat.Ino}, int(stat.Nlink)})
		}
	}
	return f
}

// closed reports whether permissions alone keep the program out of one of
// root's files or folders, as with /etc/shadow, so that it needs no mount.
func (s *Sandbox) closed(dir int, entry fs.DirEntry) bool {
	var stat unix.Stat_t
	if unix.Fstatat(dir, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Uid != 0 || stat.Mode&0o007 != 0 {
		return false
	}
	if s.as != nil {
		return stat.Gid != s.as.Gid
	}
	return !slices.ContainsFunc([]uint32{unix.R_OK, unix.W_OK, unix.X_OK}, func(how uint32) bool {
		return unix.Faccessat2(dir, entry.Name(), how, unix.AT_EACCESS) != unix.EACCES
	})
}

func (s *Sandbox) collect(path string, seen map[inode]int) []mask {
	f := s.known[path]
	if f == nil {
		return []mask{{path, true}}
	}
	masks := slices.Clone(f.masks)
	for _, file := range f.linked {
		if seen[file.id] < file.names {
			masks = append(masks, mask{file.path, false})
		}
	}
	for _, sub := range f.folders {
		masks = append(masks, s.collect(sub, seen)...)
	}
	if len(masks) > crowded {
		return []mask{{path, true}}
	}
	return masks
}

// foreign reports whether a mount is the kernel's, or may be another machine's.
func foreign(path string) bool {
	var mount unix.Statfs_t
	return unix.Statfs(path, &mount) != nil || slices.Contains([]uint32{
		unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.SMB2_SUPER_MAGIC, unix.AUTOFS_SUPER_MAGIC,
	}, uint32(mount.Type))
}
