package observe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// A Daemon names a service.
type Daemon struct {
	Unit ident.Unit `json:"unit"`
}

func (d *Daemon) Validate() error {
	if path.Ext(d.Unit.String()) != ".service" {
		return fmt.Errorf("%q is not a service", d.Unit)
	}
	return nil
}

func (d *Daemon) unit(ctx context.Context) (systemd.Unit, error) {
	units, err := systemd.Show(ctx, d.Unit.String())
	if err != nil {
		return systemd.Unit{}, err
	} else if len(units) != 1 || !units[0].Exists() {
		return systemd.Unit{}, fmt.Errorf("there is no service %s", d.Unit)
	}
	return units[0], nil
}

// Check runs a daemon's own test of its configuration, from systemd's table. Its result is Checked.
type Check struct{ Daemon }

// Checked is what came of that. The zero value says that no test is known.
type Checked struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Output  string `json:"output"` // only of one that failed: one that passes may print the whole configuration
}

// maxText is the limit on a check's output, and on the end of a log file.
const maxText = 64 << 10

// CheckOf is the unit's test, where that only looks, or nil.
func CheckOf(unit systemd.Unit) []string {
	argv := systemd.CheckOf(unit)
	_, instance, _ := strings.Cut(systemd.Bare(unit.Name), "@")
	switch {
	case argv == nil:
	case path.Base(argv[0]) == "postfix": // its check also repairs
		return []string{"postconf", "-n"}
	case instance != "" && unit.Changed == 0: // whoever asks could make one up, and with it the file that is read
		return nil
	}
	return argv
}

func (*Check) Name() string { return "observe.check" }

func (c *Check) Perform(ctx context.Context, _ operation.Report) (any, error) {
	unit, err := c.unit(ctx)
	if err != nil {
		return nil, err
	}
	return RunCheck(ctx, unit)
}

// RunCheck runs the test as the account that the daemon starts as, where this process is root:
// the configuration may be that account's to write, and can name code to load.
func RunCheck(ctx context.Context, unit systemd.Unit) (Checked, error) {
	argv := CheckOf(unit)
	if argv == nil {
		return Checked{}, nil
	}
	var printed, complaints bytes.Buffer
	c := process.Command{Program: argv[0], Args: argv[1:], Stdout: &printed, Stderr: &complaints, Timeout: 20 * time.Second, MaxOutput: 1 << 20}
	if unit.User != "" && os.Geteuid() == 0 {
		owner, err := account.Named(unit.User)
		if err == nil {
			c.As, err = owner.Credential()
		}
		if err != nil {
			return Checked{}, fmt.Errorf("cannot check the configuration of %s: %w", unit.Name, err)
		}
	}
	err := c.Run(ctx)
	checked := Checked{Command: systemd.Spell(argv), Passed: err == nil}
	if _, refused := errors.AsType[*process.ExitError](err); !refused {
		return checked, err
	}
	if checked.Output = complaints.String() + "\n" + printed.String(); len(checked.Output) > maxText {
		checked.Output = checked.Output[:strings.LastIndexByte(checked.Output[:maxText], '\n')+1] // so no secret is cut in two
	}
	return checked, nil
}

// OwnLogs asks for the ends of the files in /var/log that a failed daemon wrote to as it failed. Its result is LogFiles.
type OwnLogs struct{ Daemon }

// LogFiles are those, the likeliest to tell of an error first.
type LogFiles struct {
	Files []LogFile `json:"files"`
	// Closed says that this account may not read all that there may be.
	Closed bool `json:"closed,omitzero"`
}

// A LogFile is the end of one.
type LogFile struct {
	Path    string    `json:"path"`
	End     string    `json:"end"`
	Written time.Time `json:"written"`
}

const maxLogFiles = 4

func (*OwnLogs) Name() string { return "observe.logs" }

func (o *OwnLogs) Perform(ctx context.Context, _ operation.Report) (any, error) { return o.Read(ctx) }

// Read looks now.
func (o *OwnLogs) Read(ctx context.Context) (found LogFiles, err error) {
	unit, err := o.unit(ctx)
	if err != nil || unit.Active != "failed" {
		return found, err
	}
	// A daemon that systemd waits for in vain may have written its last words that long before it was given up.
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	since := time.Now().Add(unit.Changed - time.Duration(now.Nano()) - 2*time.Minute)
	stem, _, _ := strings.Cut(systemd.Bare(unit.Name), "@")
	folder := filepath.Join("/var/log", stem)
	names := []string{folder + "/error.log", folder + ".log"}
	entries, err := os.ReadDir(folder)
	found.Closed = os.IsPermission(err)
	for _, entry := range entries {
		if name := entry.Name(); path.Ext(name) == ".log" && name != "error.log" && !strings.Contains(name, "access") {
			names = append(names, folder+"/"+name)
		}
	}
	for _, name := range names {
		end, written, err := Tail(name)
		if found.Closed = found.Closed || os.IsPermission(err); end != "" && written.After(since) && len(found.Files) < maxLogFiles {
			found.Files = append(found.Files, LogFile{name, end, written})
		}
	}
	return found, nil
}

// Tail returns the whole lines of a file's last 64 KiB, and when it was written. The
// file's folder may be a daemon's to write in, so it reads nothing through a link of either kind.
func Tail(name string) (end string, written time.Time, err error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", written, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink != 1 {
		return "", written, err
	}
	_, whole := file.Seek(-maxText, io.SeekEnd)
	data, err := io.ReadAll(io.LimitReader(file, maxText))
	if whole == nil {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return string(data), info.ModTime(), err
}
