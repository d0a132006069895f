package secret

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
)

// Limits on the registry.
const (
	MaxLength  = 16 << 10 // bytes in a value
	MaxSecrets = 256
)

const registryFormat = 1

// A Registry is the folder, in memory, that holds the owner's secrets. The
// keeper writes it and egress reads it. Its one file exists only while there are
// secrets, so an account that may not read them can still tell when there are none.
type Registry string

// Machine returns this machine's registry. Containers often have /run on disk,
// and there it is in /dev/shm.
func Machine() Registry {
	if inMemory(filepath.Dir(layout.Run)) {
		return layout.Run + "/secrets"
	}
	return "/dev/shm/reeve-secrets"
}

func inMemory(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && (uint32(info.Type) == unix.TMPFS_MAGIC || uint32(info.Type) == unix.RAMFS_MAGIC)
}

func (r Registry) file() string { return filepath.Join(string(r), "registry.json") }

type stored struct {
	Key     []byte   `json:"key"` // of the fingerprints
	Secrets []record `json:"secrets"`
}

type record struct {
	Entry
	Value []byte `json:"value"`
}

// errForeign is for a folder that another account made, as any can in /dev/shm.
var errForeign = errors.New("it belongs to another account, or others can write to it")

func (r Registry) folder() (fs.FileInfo, error) {
	info, err := os.Lstat(string(r))
	if err != nil {
		return nil, err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() {
		return nil, errForeign
	} else if !info.IsDir() || info.Mode()&0o022 != 0 {
		return nil, errors.New("it is not a folder that only its owner can write to")
	}
	return info, nil
}

// Load reads the secrets. It fails unless it knows all of them.
func (r Registry) Load() (*Set, error) {
	var s stored
	_, err := r.folder()
	if err == nil {
		err = durable.Load(r.file(), registryFormat, &s)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.Refused("cannot read the registered secrets: only root and reeve's service may").
			Then("Run reeve with sudo, or install its service.")
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errForeign): // nothing is ever added to a foreign one
		return nil, fault.Failed("cannot read the registered secrets in %s: it is damaged, or a newer reeve wrote it", r).
			Then("Move that folder away, and add the secrets again: reeve then knows none of those in it.")
	}
	return &Set{stored: s}, nil
}

// Add registers a value. If it is registered already, its binding is replaced.
func (r Registry) Add(value []byte, b Binding) (added Entry, err error) {
	if b, err = b.Check(); err != nil {
		return Entry{}, err
	} else if err := CheckValue(value); err != nil {
		return Entry{}, err
	}
	err = r.change(func(s *stored) error {
		if s.Key == nil {
			s.Key = []byte(rand.Text())
		}
		mac := hmac.New(sha256.New, s.Key)
		mac.Write(value)
		added = Entry{hex.EncodeToString(mac.Sum(nil)[:6]), b}
		s.Secrets = slices.DeleteFunc(s.Secrets, func(old record) bool { return bytes.Equal(old.Value, value) })
		switch {
		case b.Name != "" && slices.ContainsFunc(s.Secrets, func(old record) bool { return old.Name == b.Name }):
			return fault.Usage("cannot add the secret: another is named %s", b.Name).
				Then("Choose another name, or first run `reeve secret forget %s`.", b.Name)
		case strings.Contains(b.Name+" "+b.Origin+" "+b.Program, string(value)):
			return fault.Usage("cannot add the secret: its name or binding, which is shown, holds its value")
		case len(s.Secrets) >= MaxSecrets:
			return fault.Usage("cannot add the secret: the limit is %d", MaxSecrets).Then("Forget one first.")
		}
		s.Secrets = append(s.Secrets, record{added, value})
		return nil
	})
	return added, err
}

// CheckValue returns a usage fault for a value that cannot be registered.
func CheckValue(value []byte) error {
	switch {
	case len(bytes.TrimSpace(value)) < MinLength:
		return fault.Usage("cannot add the secret: it is too short, and ordinary text would match it").
			Then("A secret has at least %d bytes.", MinLength)
	case len(value) > MaxLength:
		return fault.Usage("cannot add the secret: it is longer than the limit of %d bytes", MaxLength)
	}
	return nil
}

// Forget removes the secret with that fingerprint or name.
func (r Registry) Forget(which string) (gone Entry, err error) {
	err = r.change(func(s *stored) error {
		i := slices.IndexFunc(s.Secrets, func(old record) bool { return old.Fingerprint == which })
		if i < 0 && which != "" {
			i = slices.IndexFunc(s.Secrets, func(old record) bool { return old.Name == which })
		}
		if i < 0 {
			return fault.Usage("cannot forget %s: no secret has that fingerprint or name", plain.Clip(Scrub(which), 64)).
				Then("See `reeve secret list`.")
		}
		gone = s.Secrets[i].Entry
		s.Secrets = slices.Delete(s.Secrets, i, i+1)
		return nil
	})
	return gone, err
}

// change edits the registry under a lock, since standalone keepers may run side by side.
func (r Registry) change(edit func(*stored) error) error {
	err := errors.Join(durable.Mkdir(filepath.Dir(string(r)), 0o755), durable.Mkdir(string(r), 0o711))
	var info fs.FileInfo
	if err == nil {
		info, err = r.folder()
	}
	if err == nil && !inMemory(string(r)) {
		err = errors.New("it is on a disk, and secrets are kept only on tmpfs or ramfs")
	}
	var lock *os.File
	if err == nil {
		lock, err = os.Open(string(r))
	}
	if err == nil {
		defer lock.Close()
		err = unix.Flock(int(lock.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		return fmt.Errorf("cannot keep secrets in %s: %w", r, err)
	}
	set, err := r.Load()
	if err != nil {
		return err
	}
	if err := edit(&set.stored); err != nil {
		return err
	} else if len(set.stored.Secrets) == 0 {
		return durable.Remove(r.file())
	}
	// Installed, the folder is set-group-ID, which gives the file to egress's group.
	mode := fs.FileMode(0o600)
	if info.Mode()&fs.ModeSetgid != 0 {
		mode = 0o640
	}
	return durable.Save(r.file(), registryFormat, set.stored, mode)
}
