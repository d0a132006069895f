package provider

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// open opens one of the person's private files. It follows no link at the file
// or its folder, and judges each by its open descriptor. The error for a
// missing file matches fs.ErrNotExist.
func open(person account.Account, name string) (*os.File, error) {
	path := filepath.Join(person.ConfigDir(), name)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, err // whatever the state of the folder
	}
	dir, err := openPrivate(person, unix.AT_FDCWD, person.ConfigDir(), person.ConfigDir(), unix.S_IFDIR, 0o700)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return openPrivate(person, int(dir.Fd()), name, path, unix.S_IFREG, 0o600)
}

func openPrivate(person account.Account, at int, name, path string, kind, mode uint32) (*os.File, error) {
	// O_NONBLOCK keeps a FIFO from holding up the open.
	fd, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ELOOP) {
		return nil, fault.Failed("cannot use %s: it is a symbolic link", path).Then("Put the thing itself in its place.")
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	f := os.NewFile(uintptr(fd), path)
	var stat unix.Stat_t
	switch err = unix.Fstat(fd, &stat); {
	case err != nil:
	case stat.Mode&unix.S_IFMT != kind:
		err = fault.Failed("cannot use %s: it is not the kind of file that reeve keeps there", path).Then("Move it away.")
	case stat.Uid != person.UID:
		err = fault.Failed("cannot use %s: it does not belong to %s", path, person.Name).Then("Move it away, and set the provider again.")
	case stat.Mode&0o077 != 0:
		err = fault.Failed("cannot use %s: other accounts have access to it", path).Then("Run `chmod %o %s`.", mode, path)
	default:
		return f, nil
	}
	f.Close()
	return nil, err
}

// read returns a private file's content in the only buffer that has held it.
func read(person account.Account, name string, limit int) ([]byte, error) {
	f, err := open(person, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readInPlace(f, limit)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Name(), err)
	}
	return data, nil
}

// readInPlace is durable.ReadAll without the copies that a growing buffer leaves behind.
func readInPlace(r io.Reader, limit int) ([]byte, error) {
	data := make([]byte, limit+1)
	n, err := io.ReadFull(r, data)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return data[:n], nil
	}
	clear(data)
	if err == nil {
		err = fmt.Errorf("it is larger than the limit of %d bytes", limit)
	}
	return nil, err
}

// write replaces a private file, and makes its folder private first.
func write(person account.Account, name string, data []byte) error {
	dir := person.ConfigDir()
	if err := durable.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make %s: %w", dir, err)
	}
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		os.Chmod(dir, 0o700) // if this fails, the check below says what is wrong
	}
	checked, err := openPrivate(person, unix.AT_FDCWD, dir, dir, unix.S_IFDIR, 0o700)
	if err != nil {
		return err
	}
	checked.Close()
	return durable.Write(filepath.Join(dir, name), data, 0o600)
}

func remove(person account.Account, name string) (existed bool, err error) {
	path := filepath.Join(person.ConfigDir(), name)
	_, missing := os.Lstat(path)
	return missing == nil, durable.Remove(path)
}
