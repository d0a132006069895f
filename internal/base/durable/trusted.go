package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const maxTrusted = 256 << 10

// ReadTrusted reads a small file of the owner's, and judges the open file's
// owner and mode.
func ReadTrusted(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if target, notLink := os.Readlink(path); notLink == nil && errors.Is(err, fs.ErrNotExist) {
		// The owner meant there to be a file, so this must not read as its absence.
		return nil, fmt.Errorf("%s is a link to %s, which is missing", path, target)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if !info.Mode().IsRegular() || info.Mode()&0o022 != 0 || owner != 0 && owner != os.Geteuid() {
		return nil, fmt.Errorf("%s must be a file that belongs to root, and that only root can write", path)
	}
	data, err := ReadAll(f, maxTrusted)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
