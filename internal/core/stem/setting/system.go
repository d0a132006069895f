package setting

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"reeve/internal/base/durable"
	"reeve/internal/base/process"
)

// booted reports whether systemd runs this machine.
func booted() bool { return durable.Exists("/run/systemd/system") }

// tell gives one of systemd's daemons a value, so that the kernel and the desktop learn of it. The files are what
// counts, and reeve writes those itself: a daemon does nothing if it remembers the value, though the file has been
// changed behind its back, and a small machine may have no bus.
func tell(ctx context.Context, program string, args ...string) error {
	if !booted() {
		return errors.New("systemd does not run here")
	}
	return process.Command{Program: program, Args: append([]string{"--no-ask-password"}, args...)}.Run(ctx)
}

// link makes or replaces a symbolic link in one step.
func link(target, path string) error {
	os.Remove(path + ".new")
	if err := os.Symlink(target, path+".new"); err != nil {
		return err
	}
	if err := os.Rename(path+".new", path); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return durable.SyncDir(filepath.Dir(path))
}

// replace writes a file whole. One that is a mount, as /etc/hosts is in a container, can only be written in place.
func replace(path string, data []byte, mode os.FileMode) error {
	err := durable.Write(path, data, mode)
	if errors.Is(err, syscall.EBUSY) {
		return os.WriteFile(path, data, mode)
	}
	return err
}
