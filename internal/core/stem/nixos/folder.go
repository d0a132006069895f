package nixos

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
)

// The configuration's folder often belongs to a person, who can put a link
// anywhere in it at any moment. Root therefore reaches what is in it only
// through open, which follows none.

func (c Configuration) open(name string, flags uint64) (*os.File, error) {
	path := filepath.Join(c.Folder, name)
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: flags | unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if errors.Is(err, unix.ELOOP) {
		err = errors.New("reeve follows no link inside the configuration")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// Read returns the content of one of the configuration's files.
func (c Configuration) Read(name string) (string, error) {
	f, err := c.open(name, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := durable.ReadAll(f, 16<<20)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", f.Name(), err)
	}
	return string(data), nil
}

// replace writes one of the configuration's files whole. A file that exists
// keeps its owner and mode; a new one belongs to the folder's owner.
func (c Configuration) replace(name, content string) error {
	dir, err := c.open(filepath.Dir(name), unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer dir.Close()
	path := fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(name))
	uid, gid, mode := c.uid, c.gid, fs.FileMode(0o644)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		uid, gid = owner(info)
		mode = info.Mode().Perm()
	}
	err = durable.Stream(path, mode, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		if err == nil && os.Geteuid() == 0 {
			err = w.(*os.File).Chown(int(uid), int(gid))
		}
		return err
	})
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(c.Folder, name), errno)
	}
	return err
}

// makeFolder makes a folder and those above it, for the configuration's owner, unless they are there.
func (c Configuration) makeFolder(name string) error {
	if name == "." {
		return nil
	} else if err := c.makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	dir, err := c.open(filepath.Dir(name), unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Mkdirat(int(dir.Fd()), filepath.Base(name), 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot make %s: %w", filepath.Join(c.Folder, name), err)
	}
	made, err := c.open(name, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer made.Close()
	if os.Geteuid() == 0 {
		err = made.Chown(int(c.uid), int(c.gid))
	}
	return errors.Join(err, made.Chmod(0o755), dir.Sync())
}
