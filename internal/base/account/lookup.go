package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/process"
)

// Accounts may live in LDAP, SSSD, winbind or systemd-homed, which only the C
// library's name service knows. getent asks that. Its modules reach their
// daemons over Unix sockets, so it works in a unit that has no network.

// ErrUnknown is matched by the error for an account that does not exist, as
// opposed to one whose directory does not answer in time.
var ErrUnknown = errors.New("there is no such account")

// Lookup returns the account with that UID.
func Lookup(uid uint32) (Account, error) {
	a, err := find(strconv.FormatUint(uint64(uid), 10), func(a Account) bool { return a.UID == uid })
	if err != nil {
		return a, fmt.Errorf("cannot find the account with UID %d: %w", uid, err)
	}
	return a, nil
}

// Named returns the account with exactly that name.
func Named(name string) (Account, error) {
	a, err := find(name, func(a Account) bool { return a.Name == name })
	if err != nil {
		return a, fmt.Errorf("cannot find the account %.64q: %w", name, err)
	}
	return a, nil
}

// find reads /etc/passwd first, as the name service does, which spares most starts a child.
func find(key string, wanted func(Account) bool) (Account, error) {
	local, _ := os.ReadFile("/etc/passwd")
	if a, found := among(string(local), wanted); found {
		return a, nil
	}
	entries, err := getent("passwd", key)
	if a, found := among(entries, wanted); found {
		return a, nil
	}
	return Account{}, cmp.Or(err, ErrUnknown)
}

// among searches lines of NAME:PASSWORD:UID:GID:COMMENT:HOME:SHELL.
func among(entries string, wanted func(Account) bool) (Account, bool) {
	for line := range strings.Lines(entries) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		// A line that starts with a sign refers to NIS.
		if len(fields) < 7 || fields[0] == "" || strings.ContainsAny(fields[0][:1], "#+-") {
			continue
		}
		uid, badUID := strconv.ParseUint(fields[2], 10, 32)
		gid, badGID := strconv.ParseUint(fields[3], 10, 32)
		if a := (Account{Name: fields[0], UID: uint32(uid), GID: uint32(gid), Home: fields[5]}); badUID == nil && badGID == nil && wanted(a) {
			return a, true
		}
	}
	return Account{}, false
}

// Groups returns the GID of each of the account's groups, its own first.
func (a Account) Groups() ([]uint32, error) {
	line, err := getent("initgroups", a.Name) // NAME GID GID …
	if err != nil {
		return nil, fmt.Errorf("cannot find the groups of %s: %w", a.Name, err)
	}
	groups := []uint32{a.GID}
	for word := range strings.FieldsSeq(strings.TrimPrefix(line, a.Name)) {
		gid, err := strconv.ParseUint(word, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("cannot find the groups of %s: getent says %.100q", a.Name, line)
		}
		if !slices.Contains(groups, uint32(gid)) {
			groups = append(groups, uint32(gid))
		}
	}
	return groups, nil
}

// getent returns a database's entry for key, or nothing where it has none.
func getent(database, key string) (string, error) {
	const notFound = 2
	command := process.Command{Program: "getent", Args: []string{"--", database, key}, Timeout: 30 * time.Second, MaxOutput: 1 << 20}
	out, err := command.Output(context.Background())
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.Code == notFound {
		return "", nil
	}
	return string(out), err
}
