// Package tpm reaches a TPM 2.0.
package tpm

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/google/go-tpm/legacy/tpm2"
)

// Open opens a device, or a simulator's Unix socket, for a few commands. Where
// there is neither, the error matches fs.ErrNotExist.
func Open(path string) (io.ReadWriteCloser, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeCharDevice != 0:
		return os.OpenFile(path, os.O_RDWR, 0)
	case info.Mode()&fs.ModeSocket == 0:
		return nil, fmt.Errorf("%s is neither a device nor a socket", path)
	}
	conn, err := net.Dial("unix", path)
	if err != nil {
		return nil, err
	}
	conn.SetDeadline(time.Now().Add(20 * time.Second))
	tpm2.Startup(conn, tpm2.StartupClear) // a simulator has no firmware to do this; a second time, it is refused
	return conn, nil
}
