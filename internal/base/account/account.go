// Package account finds the person for whom reeve is working.
package account

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// An Account is an entry of the user database.
type Account struct {
	Name     string
	UID, GID uint32
	Home     string
}

// Nobody is the UID and GID that stand in where there is no person, only root.
const Nobody = 65534

// Normal reports whether a person, not the system, uses the account. It goes
// by the UID ranges that systemd, Debian and NixOS share. Nix's builders are
// inside them.
func (a Account) Normal() bool {
	builder := strings.HasPrefix(a.Name, "nixbld")
	return a.UID >= 1000 && a.UID <= 60513 && !builder || a.UID > 65535 && a.UID < 1<<31
}

// Credential is what a child needs to run as the account, with its groups.
func (a Account) Credential() (*syscall.Credential, error) {
	groups, err := a.Groups()
	return &syscall.Credential{Uid: a.UID, Gid: a.GID, Groups: groups}, err
}

// Person returns the account that runs this process or, under sudo, the one
// behind it. It is root only where there is nobody else.
func Person() (Account, error) {
	return Lookup(Behind(uint32(os.Geteuid()), os.Getpid()))
}

// Behind returns the UID of the person behind the process pid, which runs as
// uid. Only root has anyone behind it: the account that sudo names or, where
// the process's environment cannot be read, its nearest ancestor that is not
// root. Root could name any account anyway, so this is a courtesy and not a check.
func Behind(uid uint32, pid int) uint32 {
	if uid != 0 {
		return uid
	}
	if environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); err == nil {
		for entry := range bytes.SplitSeq(environ, []byte{0}) {
			if value, ok := bytes.CutPrefix(entry, []byte("SUDO_UID=")); ok {
				behind, _ := strconv.ParseUint(string(value), 10, 32)
				return uint32(behind)
			}
		}
		return 0
	}
	for depth := 0; pid > 1 && uid == 0 && depth < 64; depth++ {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		uid, pid = uint32(statusField(status, "Uid:")), statusField(status, "PPid:")
	}
	return uid
}

func statusField(status []byte, name string) (value int) {
	_, rest, _ := strings.Cut(string(status), "\n"+name)
	fmt.Sscan(rest, &value)
	return value
}

// ConfigDir is the account's folder for reeve's settings.
func (a Account) ConfigDir() string { return a.dir("XDG_CONFIG_HOME", ".config") }

// StateDir is the account's folder for memory, snapshots and traces.
func (a Account) StateDir() string { return a.dir("XDG_STATE_HOME", ".local/state") }

// CacheDir is the account's folder for what can be made again.
func (a Account) CacheDir() string { return a.dir("XDG_CACHE_HOME", ".cache") }

// HomeDir is the account's home. The environment speaks only for the account
// that this process runs as: under sudo it describes root.
func (a Account) HomeDir() string {
	if home := os.Getenv("HOME"); a.current() && filepath.IsAbs(home) {
		return home
	}
	return a.Home
}

func (a Account) dir(variable, underHome string) string {
	if base := os.Getenv(variable); a.current() && filepath.IsAbs(base) {
		return filepath.Join(base, "reeve")
	}
	return filepath.Join(a.HomeDir(), underHome, "reeve")
}

func (a Account) current() bool { return a.UID == uint32(os.Geteuid()) }

// Become makes a process that runs as root run as the account, for good, in
// every thread, and points HOME and the XDG folders at the account's. The
// kernel then keeps the account's other processes from tracing this one, so a
// keeper that was started before stays out of their reach.
func (a Account) Become() error {
	if a.current() {
		return nil
	}
	credential, err := a.Credential()
	if err != nil {
		return err
	}
	groups := make([]int, len(credential.Groups))
	for i, gid := range credential.Groups {
		groups[i] = int(gid)
	}
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(int(a.GID)), syscall.Setuid(int(a.UID))); err != nil {
		return fmt.Errorf("cannot become %s: %w", a.Name, err)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		os.Unsetenv(name)
	}
	return errors.Join(os.Setenv("HOME", a.Home), os.Setenv("USER", a.Name), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}
