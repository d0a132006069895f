package apt

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// ledgerFile is for root alone: it has hashes of private files.
const ledgerFile = stateDir + "/measured.json"

const ledgerFormat = 1

// A Ledger is what the stem has seen reeve's changes do to files. It is all
// that tells a package's own files from the person's.
type Ledger struct {
	// Packages has, for each package that reeve installed where nothing of it
	// was, the ID of that change and of each that has moved it since.
	Packages map[string][]string `json:"packages"`
	Changes  map[string]*trace   `json:"changes"`
	Made     map[string]made     `json:"made"` // what changes have made in /etc
}

// A trace is what is remembered of one change.
type trace struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// Replaced has what it overwrote or deleted. Its snapshot has the originals.
	Replaced map[string]replaced `json:"replaced,omitempty"`
	// From has the version at which it found each package, if it replaced anything.
	From map[string]string `json:"from,omitempty"`
}

// replaced has the sums of a file as a change found it and as it left it.
type replaced struct {
	Was  string `json:"was"`
	Left string `json:"left"`
}

// made says which change made a file, and has its sum as reeve's changes left it.
type made struct {
	By  string `json:"by"`
	Sum string `json:"sum"`
}

func ReadLedger() (*Ledger, error) {
	l := &Ledger{Packages: map[string][]string{}, Changes: map[string]*trace{}, Made: map[string]made{}}
	if err := durable.Load(ledgerFile, ledgerFormat, l); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.From(err).Then("Move that file away to go on. The undo of an earlier change then leaves its configuration.")
	}
	return l, nil
}

// save leaves out what concerns only packages that dpkg no longer knows.
func (l *Ledger) save(db *Database, current string) error {
	known := func(id string) bool { return db.Installed[id] != nil || db.Residue[id] != nil }
	wanted := set{current: true}
	maps.DeleteFunc(l.Packages, func(id string, changes []string) bool { return !known(id) && !slices.Contains(changes, current) })
	for _, changes := range l.Packages {
		for _, change := range changes {
			wanted[change] = true
		}
	}
	maps.DeleteFunc(l.Changes, func(change string, t *trace) bool { return !wanted[change] && len(t.Replaced) == 0 })
	maps.DeleteFunc(l.Made, func(path string, m made) bool { return !wanted[m.By] && LookAt(path) == nil })
	return durable.Save(ledgerFile, ledgerFormat, l, 0o600)
}

// installOf returns the trace of the change that brought a package, or nil.
func (l *Ledger) installOf(id string) *trace {
	if changes := l.Packages[id]; len(changes) > 0 {
		return l.Changes[changes[0]]
	}
	return nil
}

// owns reports whether what is at a path is a package's own: its install made
// it, and nobody has touched it since. In /etc, the item must have been read.
func (l *Ledger) owns(id, path string, it *item) bool {
	install := l.installOf(id)
	switch {
	case install == nil:
		return false
	case PlaceOf(path) == ConfigurationPlace:
		m, found := l.Made[path]
		return found && m.Sum == it.Sum() && (it.folder() || slices.Contains(l.Packages[id], m.By))
	case it.folder():
		return install.bore(path)
	}
	// A file that a script rewrote is born anew too, but not in a new folder.
	return !it.changed.After(install.Ended) && install.bore(path) && (PlaceOf(path) != dataPlace || install.bore(filepath.Dir(path)))
}

// bore reports whether the file system says that a file was born during the change.
func (t *trace) bore(path string) bool {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return false
	}
	born := time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	return !born.Before(t.Began) && !born.After(t.Ended)
}

// touched reports whether something that is not a package's own has changed or appeared since its install.
func (l *Ledger) touched(id, path string, it *item) bool {
	install := l.installOf(id)
	if r, found := install.Replaced[path]; found && (r.Was == it.Sum() || r.Left == it.Sum()) {
		return false
	}
	return it.changed.After(install.Ended)
}

// original reports whether an item is one that a change had replaced, and that has come back.
func (l *Ledger) original(path string, it *item) bool {
	for _, t := range l.Changes {
		if r, found := t.Replaced[path]; found && it != nil && r.Was == it.Sum() {
			return true
		}
	}
	return false
}
