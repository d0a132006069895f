package access

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
)

// keyless says why an account could not log in without a password, given sshd's values for it.
// It is empty where it could, and where that cannot be known from here.
func keyless(values map[string][]string, who account.Account) string {
	value := func(keyword string) string { return strings.Join(values[keyword], " ") }
	given := func(keyword string) bool { return value(keyword) != "" && value(keyword) != "none" }
	needsOne := func(list string) bool {
		return strings.Contains(list, "password") || strings.Contains(list, "keyboard-interactive")
	}
	lists := strings.Fields(value("authenticationmethods"))
	switch {
	case len(lists) > 0 && len(slices.DeleteFunc(lists, needsOne)) == 0:
		return "AuthenticationMethods asks " + who.Name + " for a password or a code at every login"
	case value("gssapiauthentication") == "yes" || value("hostbasedauthentication") == "yes":
		return ""
	case value("pubkeyauthentication") == "no":
		return "the server takes no keys (PubkeyAuthentication no)"
	case given("authorizedkeyscommand") || given("trustedusercakeys"):
		return ""
	}
	why := who.Name + " has no authorized key"
	tokens := strings.NewReplacer("%%", "%", "%h", who.Home, "%u", who.Name, "%U", fmt.Sprint(who.UID))
	for _, path := range strings.Fields(value("authorizedkeysfile")) {
		if path = tokens.Replace(path); !filepath.IsAbs(path) {
			path = filepath.Join(who.Home, path)
		}
		text, err := readKeys(path)
		if errors.Is(err, fs.ErrPermission) { // as in a home on the network
			return ""
		} else if !holdsKey(text) {
			continue
		}
		loose := looseOnTheWay(path, who)
		if loose == "" || value("strictmodes") == "no" {
			return ""
		}
		why = fmt.Sprintf("sshd ignores the keys of %s, because others can write to %s", who.Name, plain.Line(loose))
	}
	return why
}

// readKeys does not wait on a pipe, which the account could have put there.
func readKeys(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := durable.ReadAll(f, 4<<20)
	return string(data), err
}

// holdsKey reports whether some key gives a shell. One that is tied to a command does not.
func holdsKey(text string) bool {
	for line := range strings.Lines(text) {
		options, _, found := strings.Cut(line, " AAAA") // each key's blob begins with the length of its type
		if found && !strings.HasPrefix(strings.TrimSpace(line), "#") && !strings.Contains(strings.ToLower(options), `command="`) {
			return true
		}
	}
	return false
}

// looseOnTheWay returns the file, or a folder up to the home, that fails sshd's StrictModes.
// Debian lets an account's own group write, so that much is left to the trial.
func looseOnTheWay(path string, who account.Account) string {
	for ; path != "/" && path != filepath.Dir(who.Home); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil {
			if owner := info.Sys().(*syscall.Stat_t).Uid; info.Mode()&0o002 != 0 || owner != 0 && owner != who.UID {
				return path
			}
		}
	}
	return ""
}
