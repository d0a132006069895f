// Package tpm reaches a TPM 2.0.
package tpm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/google/go-tpm/legacy/tpm2"
)

// ErrSilent is matched by the error of a command that got no answer. It says nothing about what the chip holds.
var ErrSilent = errors.New("the TPM does not answer")

// patience is how long one command may take. The kernel itself waits for minutes.
const patience = 20 * time.Second

// Open opens a device, or a simulator's Unix socket, for a few commands. Where
// there is neither, the error matches fs.ErrNotExist.
func Open(path string) (io.ReadWriteCloser, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeCharDevice != 0:
		// os.OpenFile would make it non-blocking. The kernel's driver then runs a command
		// in the background, and until that has ended the device reads as an empty file.
		fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC|syscall.O_NOCTTY, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		return &chip{line: os.NewFile(uintptr(fd), path), patience: patience}, nil
	case info.Mode()&fs.ModeSocket == 0:
		return nil, fmt.Errorf("%s is neither a device nor a socket", path)
	}
	conn, err := net.Dial("unix", path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSilent, err)
	}
	c := &chip{line: conn, patience: patience}
	tpm2.Startup(c, tpm2.StartupClear) // a simulator has no firmware to do this; a second time, it is refused
	return c, nil
}

// A chip waits in Write for the answer, which Read then gives. Once a command
// has gone unanswered all others fail, so that a late answer is not taken for theirs.
type chip struct {
	line     io.ReadWriteCloser
	patience time.Duration
	answer   []byte
	err      error
}

func (c *chip) Write(command []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	answer, done := make([]byte, 4096), make(chan error, 1) // the driver's buffer
	go func() {
		_, err := c.line.Write(command)
		if err == nil {
			var n int
			n, err = c.line.Read(answer)
			answer = answer[:n]
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil {
			c.answer = answer
			return len(command), nil
		}
		c.err = fmt.Errorf("%w: %w", ErrSilent, err)
	case <-time.After(c.patience):
		c.err = fmt.Errorf("%w within %v", ErrSilent, c.patience)
	}
	return 0, c.err
}

func (c *chip) Read(p []byte) (int, error) { return copy(p, c.answer), c.err }
func (c *chip) Close() error               { return c.line.Close() }
