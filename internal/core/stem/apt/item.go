package apt

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"reeve/internal/base/durable"
)

// maxSaved is the limit, in bytes, on the content that is held or saved at one time.
const maxSaved = 256 << 20

// An item is a plain file, a link or a folder, as it stood at one moment.
type item struct {
	Mode     fs.FileMode
	uid, gid int
	data     []byte // a file's content, or a link's target
	size     int64
	modified time.Time
	changed  time.Time // the kernel's ctime, which no program can set; zero in an item from an archive
	Unread   bool      // it is too large or unreadable, so data is empty
	shipped  bool      // it is what a package holds, so the package's archive has it too
}

// items holds an item for each absolute path.
type items map[string]*item

// LookAt returns the item at a path, unread, or nil where there is none. It follows no link.
func LookAt(path string) *item {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return nil
	}
	return itemOf(info)
}

func itemOf(info fs.FileInfo) *item {
	stat := info.Sys().(*syscall.Stat_t)
	return &item{
		Mode: info.Mode(), uid: int(stat.Uid), gid: int(stat.Gid), size: info.Size(),
		modified: info.ModTime(), changed: time.Unix(stat.Ctim.Unix()), Unread: !info.IsDir(),
	}
}

// ReadItem is LookAt, with the content if that is at most limit bytes.
func ReadItem(path string, limit int64) *item {
	it := LookAt(path)
	switch {
	case it == nil || it.Mode.IsDir():
	case it.link():
		target, err := os.Readlink(path)
		it.data, it.Unread = []byte(target), err != nil
	case it.size <= limit && path != OuterLock: // closing the lock's file would free the lock
		f, info, err := openPlain(path)
		if err != nil {
			break
		}
		defer f.Close()
		it = itemOf(info) // the owner and mode of the very file that is read
		data := make([]byte, min(it.size, limit))
		if n, _ := io.ReadFull(f, data); int64(n) == it.size {
			it.data, it.Unread = data, false
		}
	}
	return it
}

// readPinned is ReadItem for a path with no link in it. It follows none that a service's account has put there since.
func readPinned(path string, limit int64) (it *item) {
	if path == OuterLock {
		return LookAt(path)
	}
	inFolder(path, func(pinned string) error {
		it = ReadItem(pinned, limit)
		return nil
	})
	return it
}

// stillAt reports whether the file that an item was read from has not been touched since.
func (it *item) stillAt(path string) bool {
	now := LookAt(path)
	return now != nil && now.changed.Equal(it.changed) && now.size == it.size
}

func (it *item) link() bool   { return it != nil && it.Mode&fs.ModeSymlink != 0 }
func (it *item) folder() bool { return it != nil && it.Mode.IsDir() }

// Sum identifies an item's kind, mode, owner and content. It is empty for none.
func (it *item) Sum() string {
	if it == nil {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintln(sum, uint32(it.Mode), it.uid, it.gid)
	if it.Unread {
		fmt.Fprintln(sum, it.size, it.modified.UnixNano())
	}
	sum.Write(it.data)
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

func (it *item) is(other *item) bool { return it == other || it.Sum() == other.Sum() }

// withFolders adds the folders above each item, as from has them.
func (all items) withFolders(from items) items {
	for _, path := range sorted(all) {
		for dir := filepath.Dir(path); from[dir].folder(); dir = filepath.Dir(dir) {
			all[dir] = from[dir]
		}
	}
	return all
}

// The records of a tar header that hold an item's flags.
const (
	paxUnread  = "REEVE.unread"
	paxShipped = "REEVE.shipped"
)

// write stores the items as a tar file that only root can read.
func (all items) write(file string) error {
	if err := durable.Mkdir(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return durable.Stream(file, 0o600, func(out io.Writer) error {
		buffer := bufio.NewWriterSize(out, 256<<10)
		archive := tar.NewWriter(buffer)
		for _, path := range sorted(all) {
			header := all[path].header(path)
			if err := archive.WriteHeader(header); err != nil {
				return err
			}
			if _, err := archive.Write(all[path].data[:header.Size]); err != nil {
				return err
			}
		}
		return errors.Join(archive.Close(), buffer.Flush())
	})
}

func (it *item) header(path string) *tar.Header {
	h := &tar.Header{Name: path[1:], Mode: int64(it.Mode.Perm()), Uid: it.uid, Gid: it.gid, ModTime: it.modified, PAXRecords: map[string]string{}}
	for bit, value := range map[fs.FileMode]int64{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if it.Mode&bit != 0 {
			h.Mode |= value
		}
	}
	switch {
	case it.folder():
		h.Typeflag = tar.TypeDir
	case it.link():
		h.Typeflag, h.Linkname = tar.TypeSymlink, string(it.data)
	default:
		h.Typeflag, h.Size = tar.TypeReg, int64(len(it.data))
	}
	if it.Unread {
		h.PAXRecords[paxUnread], h.Format = fmt.Sprint(it.size), tar.FormatPAX // which keeps the exact time
	}
	if it.shipped {
		h.PAXRecords[paxShipped] = "1"
	}
	return h
}

// readItems reads what write stored. The error for a missing file matches fs.ErrNotExist.
func readItems(file string) (items, error) {
	all := items{}
	f, err := os.Open(file)
	if err != nil {
		return all, err
	}
	defer f.Close()
	for archive := tar.NewReader(bufio.NewReader(f)); ; {
		h, err := archive.Next()
		if err == io.EOF {
			return all, nil
		} else if err != nil {
			return all, fmt.Errorf("cannot read %s: %w", file, err)
		}
		it := &item{Mode: h.FileInfo().Mode(), uid: h.Uid, gid: h.Gid, size: h.Size, modified: h.ModTime, shipped: h.PAXRecords[paxShipped] != ""}
		if it.data, err = io.ReadAll(archive); err != nil {
			return all, fmt.Errorf("cannot read %s: %w", file, err)
		}
		if it.link() {
			it.data = []byte(h.Linkname)
		}
		if size := h.PAXRecords[paxUnread]; size != "" {
			it.Unread = true
			fmt.Sscan(size, &it.size)
		}
		all[filepath.Join("/", h.Name)] = it
	}
}
