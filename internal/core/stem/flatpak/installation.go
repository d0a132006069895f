package flatpak

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
)

// An Installation is what a folder of Flatpak's holds. Reading one runs no program and needs no root.
type Installation struct {
	Builds      map[Ref]Build
	Remotes     map[string]Remote
	Masks, Pins []string
}

// A Remote is a source of applications.
type Remote struct {
	URL    string
	Off    bool
	Signed bool
	Hidden bool // it serves only what was installed from it
	Branch string
}

// Present reports whether the machine has the program flatpak.
func Present() bool { return process.Installed("flatpak") }

// Read reads the installation in dir. One that does not exist is empty.
func Read(dir string) (*Installation, error) {
	text, err := readFile(dir + "/repo/config")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read Flatpak's installation: %w", err)
	}
	config := ParseMetadata(string(text))
	in := &Installation{
		Builds: map[Ref]Build{}, Remotes: map[string]Remote{}, Masks: config.List("core", "xa.masked"), Pins: config.List("core", "xa.pinned"),
	}
	for group, keys := range config {
		name, is := strings.CutPrefix(strings.TrimSuffix(group, `"`), `remote "`)
		if is && ident.CheckFlatpakWord(name) == nil {
			in.Remotes[name] = Remote{
				URL: keys["url"], Off: config.is(group, "xa.disable") || keys["url"] == "", Signed: keys["gpg-verify"] != "false",
				Hidden: config.is(group, "xa.noenumerate"), Branch: keys["xa.default-branch"],
			}
		}
	}
	w := walk{dir: dir, in: in}
	if w.visit("app") && w.visit("runtime") {
		return in, nil
	}
	return nil, fmt.Errorf("cannot read Flatpak's installation: %s passes the limit of %d entries or %d MiB of metadata", dir, maxEntries, maxBytes>>20)
}

// The limits on one installation. Root reads those in homes too, which are their people's to fill.
const (
	maxEntries = 10000
	maxBytes   = 32 << 20
)

// A walk goes through the folders of refs, and follows no link to one.
type walk struct {
	dir            string
	in             *Installation
	entries, bytes int
}

// visit reports whether the walk is still within its limits.
func (w *walk) visit(path string) bool {
	if strings.Count(path, "/") == 3 {
		w.deployed(Ref(path))
		return w.bytes <= maxBytes
	}
	folder, err := os.OpenFile(filepath.Join(w.dir, path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return true
	}
	entries, _ := folder.ReadDir(maxEntries + 1)
	folder.Close()
	w.entries += len(entries)
	return w.entries <= maxEntries && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && !w.visit(path+"/"+e.Name()) })
}

// deployed reads one ref. Its link "active" names the commit, and then each language after a hyphen.
func (w *walk) deployed(ref Ref) {
	active := filepath.Join(w.dir, string(ref), "active")
	target, _ := os.Readlink(active)
	parts := strings.Split(target, "-")
	if !isCommit(parts[0]) || strings.Contains(target, "/") {
		return
	}
	data, unread := readFile(active + "/deploy")
	metadata, err := readFile(active + "/metadata")
	if w.bytes += len(data) + len(metadata); err != nil || unread != nil {
		w.bytes += maxMetadata // as much may have been read
	}
	b := parseDeploy(data)
	b.Ref, b.Commit, b.Metadata = ref, parts[0], ParseMetadata(string(metadata))
	b.Languages = slices.DeleteFunc(parts[1:], func(part string) bool { return ident.CheckFlatpakWord(part) != nil })
	if b.check() == nil {
		w.in.Builds[ref] = b
	}
}

// parseDeploy reads the strings of a GVariant of the type (ssasta{sv}), which begins with the remote.
// Each string ends in a zero byte, and more of them pad a key.
func parseDeploy(data []byte) (b Build) {
	first := func(data []byte) string {
		text, _, _ := bytes.Cut(data, []byte{0})
		return plain.Clip(string(text), 200)
	}
	value := func(key string) string {
		_, rest, _ := bytes.Cut(data, []byte(key+"\x00"))
		return first(bytes.TrimLeft(rest, "\x00"))
	}
	b.Remote, b.Name, b.Summary, b.Version = first(data), value("appdata-name"), value("appdata-summary"), value("appdata-version")
	return b
}

// readFile neither waits on a pipe nor reads a device, since a person's installation is theirs to fill.
func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return durable.ReadAll(f, maxMetadata)
}

// Refs lists all that is installed, in order.
func (in *Installation) Refs() []Ref { return slices.Sorted(maps.Keys(in.Builds)) }

// Apps returns the applications with that ID, one for each branch, or all of them for "".
func (in *Installation) Apps(id string) (apps []Build) {
	for _, ref := range in.Refs() {
		if ref.IsApp() && (id == "" || ref.ID() == id) {
			apps = append(apps, in.Builds[ref])
		}
	}
	return apps
}

// State says how a remote stands.
func (in *Installation) State(remote string) State {
	switch r, there := in.Remotes[remote]; {
	case !there:
		return Absent
	case r.Off:
		return Off
	}
	return On
}

// An OSTree repository keeps each commit that a file under refs names, and Flatpak heeds only its own such files.
const (
	repository = System + "/repo"
	inUse      = repository + "/refs/heads/reeve/in-use" // by commit: both sides of the change that is under way
	kept       = repository + "/refs/heads/reeve/kept"   // by ref: the commit that it had before, for an undo
)

func readRef(path string) string {
	text, _ := readFile(path)
	return strings.TrimSpace(string(text))
}

func writeRef(path, commit string) error {
	if err := durable.Mkdir(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return durable.Write(path, []byte(commit+"\n"), 0o644)
}

// head is the file that names the commit which Flatpak last pulled for a ref, and would deploy.
func (d Deployment) head() string {
	return filepath.Join(repository, "refs/remotes", d.Remote, string(d.Ref))
}

func stored(commit string) bool {
	return durable.Exists(filepath.Join(repository, "objects", commit[:2], commit[2:]+".commit"))
}

// Kept returns the earlier commit that reeve keeps of each ref.
func Kept() map[Ref]string {
	all := map[Ref]string{}
	files, _ := filepath.Glob(kept + "/*/*/*/*")
	for _, file := range files {
		if ref, commit := Ref(strings.TrimPrefix(file, kept+"/")), readRef(file); ref.Check() == nil && isCommit(commit) && stored(commit) {
			all[ref] = commit
		}
	}
	return all
}

// Bytes measures the files below a folder of the system's installation. With alone, it counts only those that
// have no second name: in the repository, those that nothing installed shares.
func Bytes(folder string, alone bool) (total int64) {
	filepath.WalkDir(filepath.Join(System, folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || alone && filepath.Ext(path) != ".file" {
			return nil
		}
		if info, err := entry.Info(); err == nil && (!alone || info.Sys().(*syscall.Stat_t).Nlink == 1) {
			total += info.Size()
		}
		return nil
	})
	return total
}
