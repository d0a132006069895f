package apt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
	index "reeve/internal/core/stem/apt/lists"
)

// A memo is the last list of all updates. It lies in the cache of the account that asked, which no other can write.
type memo struct {
	Grounds string         `json:"grounds"`
	Updates []host.Package `json:"updates,omitempty"`
}

const memoFormat = 1

// grain is how far apart two writes must be for a file's times to tell them apart, on the coarsest file system.
const grain = 2 * time.Second

// pending lists the updates of some installed packages or, with none named, of all. For all, apt
// is asked only if something that it goes by has changed. read is when the reading of db began.
func (b *backend) pending(ctx context.Context, db *stem.Database, read time.Time, only []action.Package) ([]host.Package, error) {
	lists := stem.ListsDir(b.cacheDir)
	if lists == "" {
		return nil, nil
	}
	file, scope := filepath.Join(b.cacheDir, "apt", "updates.json"), sorted(db.Installed)
	var now, last memo
	if names := action.Names(only); len(names) > 0 {
		scope = slices.DeleteFunc(scope, func(id string) bool { return !slices.Contains(names, id) })
	} else {
		now.Grounds = grounds(index.Visible(lists, b.cacheDir), read.Add(-grain))
	}
	if now.Grounds != "" && durable.Load(file, memoFormat, &last) == nil && last.Grounds == now.Grounds {
		return last.Updates, nil
	}
	apt := advisor{db, stem.Sourced(b.cacheDir)}
	var err error
	now.Updates, err = apt.updates(ctx, scope, action.Upgrade{Packages: only}, func(id string) bool { return db.Installed[id].Held() })
	if err == nil && now.Grounds != "" && durable.Mkdir(filepath.Dir(file), 0o755) == nil {
		durable.Save(file, memoFormat, now, 0o600) // without it, apt is asked again
	}
	return now.Updates, err
}

// grounds identifies the state of every file by which apt chooses versions, and of this program. It is empty where
// that cannot be told: a file has changed since the time given, or apt is set to read from other places.
func grounds(lists string, settled time.Time) string {
	settings := append(entriesOf("/etc/apt/apt.conf.d"), "/etc/apt/apt.conf")
	paths := slices.Concat(entriesOf(lists), entriesOf(stem.DpkgDir+"/updates"),
		[]string{stem.DpkgDir + "/status", stem.DpkgDir + "/arch", "/etc/machine-id", "/proc/self/exe"})
	for _, path := range entriesOf("/etc/apt") {
		paths = append(append(paths, path), entriesOf(path)...)
	}
	sum := sha256.New()
	for _, path := range paths {
		var file unix.Stat_t
		err := unix.Stat(path, &file)
		if time.Unix(file.Ctim.Unix()).After(settled) {
			return ""
		}
		fmt.Fprintln(sum, path, err, file.Dev, file.Ino, file.Size, file.Mtim, file.Ctim)
	}
	for _, path := range settings {
		if text, _ := durable.Read(path, 1<<20); redirects(string(text)) {
			return ""
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// entriesOf returns the paths in a folder, and none for anything else.
func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// redirects reports whether settings may have apt read its sources, pins, lists or further settings from another place.
func redirects(settings string) bool {
	settings = strings.ToLower(settings)
	if !strings.Contains(settings, "dir") {
		return strings.Contains(settings, "#include")
	}
	// Dir::Etc::apt-NAME belongs to the program of that name, such as apt-file.
	harmless := strings.NewReplacer("dir::cache", "", "dir::log", "", "dir::media", "", "dir::etc::apt-", "")
	return regexp.MustCompile(`#include|\b(root)?dir\b`).MatchString(harmless.Replace(settings))
}
