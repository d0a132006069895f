package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/stem/operation"
)

func snapshotFile(id string) string { return snapshotDir + "/" + id + ".tar" }

// addToSnapshot saves items for `reeve restore`. A second state of a path is saved beside the first.
func addToSnapshot(change string, more items) error {
	if len(more) == 0 {
		return nil
	}
	had, err := readItems(snapshotFile(change))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, path := range sorted(more) {
		name := path
		for had[name] != nil && !had[name].is(more[path]) && !more[path].folder() {
			name += ".reeve-later"
		}
		had[name] = cmp.Or(had[name], more[path])
	}
	return had.write(snapshotFile(change))
}

// saveFiles keeps the configuration files of the packages that a change removes or replaces.
func saveFiles(w Work, db *Database) error {
	files := items{}
	for _, m := range w.Moves {
		if p := db.Installed[m.ID]; p != nil && !m.Marks() {
			for path := range p.Configuration() {
				if it := ReadItem(path, maxSaved); it != nil && it.Unread {
					return fmt.Errorf("cannot save %s: it is unreadable, or larger than the limit of %d MiB", plain.Line(path), maxSaved>>20)
				} else if it != nil {
					files[path] = it
				}
			}
		}
	}
	return addToSnapshot(w.ID, files)
}

// RestoreFiles is the operation behind RestoreConfiguration.
type RestoreFiles struct {
	ID    string `json:"id"`
	IfAny bool   `json:"if_any,omitzero"` // a change that saved nothing is no error
}

func (*RestoreFiles) Name() string { return "apt.restore-files" }

func (r *RestoreFiles) Validate() error {
	if !MadeOf(r.ID, Upper+Digits) {
		return errors.New("it names no snapshot")
	}
	return nil
}

func (r *RestoreFiles) Perform(context.Context, operation.Report) (any, error) {
	saved, err := readItems(snapshotFile(r.ID))
	if errors.Is(err, fs.ErrNotExist) && r.IfAny {
		return nil, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Failed("that change has no snapshot: it deleted and replaced no file that needed one")
	} else if err != nil {
		return nil, err
	}
	paths := []string{}
	for _, path := range sorted(saved) {
		it := saved[path]
		if it.folder() && durable.Exists(path) || it.shipped && dangles(path, it) || it.is(ReadItem(path, maxSaved)) {
			continue
		}
		if putErr := put(path, it, true); putErr != nil {
			err = cmp.Or(err, fmt.Errorf("cannot put %s back: %w", plain.Line(path), putErr))
		} else if !it.folder() {
			paths = append(paths, plain.Line(path))
		}
	}
	if err != nil {
		return nil, fault.From(err).Then("%d other files were put back. All of them are in %s.", len(paths), snapshotFile(r.ID))
	}
	return paths, nil
}

// inFolder calls do with another name for path, which stays in the folder that
// it is in now. A service's account may own that folder, or one above it, so
// root follows no link on the way there.
func inFolder(path string, do func(pinned string) error) error {
	how := &unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	dir, err := unix.Openat2(unix.AT_FDCWD, filepath.Dir(path), how)
	if err == unix.ELOOP {
		return errors.New("one of its folders is a link")
	} else if err != nil {
		return err
	}
	defer unix.Close(dir)
	return do(fmt.Sprintf("/proc/self/fd/%d/%s", dir, filepath.Base(path)))
}

// put writes an item, and the folders that it lacks. With aside, what it replaces is kept beside it.
func put(path string, it *item, aside bool) error {
	if dir := filepath.Dir(path); LookAt(dir) == nil {
		if err := put(dir, &item{Mode: fs.ModeDir | 0o755, uid: os.Geteuid(), gid: os.Getegid()}, false); err != nil {
			return err
		}
	}
	return inFolder(path, func(path string) error {
		if _, err := os.Lstat(path); err == nil && aside {
			err := os.Link(path, path+".reeve-old")
			for n := 2; errors.Is(err, fs.ErrExist); n++ {
				err = os.Link(path, fmt.Sprint(path, ".reeve-old.", n))
			}
			if err != nil {
				return err
			}
		}
		switch {
		case it.folder():
			if err := cmp.Or(durable.Remove(path), os.Mkdir(path, 0o700)); err != nil {
				return err
			}
			dir, err := os.OpenFile(path, unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
			if err != nil {
				return err
			}
			return cmp.Or(dir.Chown(it.uid, it.gid), dir.Chmod(it.Mode), dir.Close())
		case it.link():
			return cmp.Or(durable.Remove(path), os.Symlink(string(it.data), path), os.Lchown(path, it.uid, it.gid))
		}
		return durable.Stream(path, it.Mode, func(w io.Writer) error {
			f := w.(*os.File)
			_, err := f.Write(it.data)
			return cmp.Or(err, f.Chown(it.uid, it.gid), os.Chtimes(fmt.Sprint("/proc/self/fd/", f.Fd()), time.Time{}, it.modified))
		})
	})
}

// deleteItem deletes a file, a link or a folder. One that is gone, and a folder that holds something, are no error.
func deleteItem(path string) error {
	err := inFolder(path, os.Remove)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTEMPTY) {
		return nil
	}
	return err
}
