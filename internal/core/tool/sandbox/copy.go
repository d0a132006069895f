package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/scribe"
)

// Limits on a folder that is copied, and on what a command makes of it.
const (
	maxCopyBytes   = 512 << 20
	maxCopyEntries = 50_000
)

// A Copy stands in for a folder while a command writes to it. The folder
// itself changes only if the scribe applies the copy's Edits.
type Copy struct {
	fence  *fence.Fence
	folder string
	temp   string
	tree   string
	before map[string]scribe.State // by relative path, without Data
	links  map[string]string
}

// Copy copies a folder that lies inside both fences, without what is protected
// or cannot be read. The caller must Close it.
func (s *Sandbox) Copy(ctx context.Context, folder string) (*Copy, error) {
	if _, err := s.fence.Resolve(folder, fence.Write); err != nil {
		return nil, err
	}
	dir, err := s.fence.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// It is measured first, so that one that is too large is refused before any of it is copied.
	var size budget
	var found []listed
	if err := s.fence.Walk(dir, func(real string, entry fs.DirEntry) error {
		found = append(found, listed{real, entry})
		return errors.Join(ctx.Err(), size.spend(entry))
	}); err != nil {
		return nil, fmt.Errorf("cannot copy %s for the command to write in: %w", s.fence.Short(folder), err)
	}
	temp, err := os.MkdirTemp("", "reeve-copy-")
	if err != nil {
		return nil, fault.Failed("cannot copy %s: %w", s.fence.Short(folder), err)
	}
	c := &Copy{s.fence, dir.Name(), temp, filepath.Join(temp, "tree"), map[string]scribe.State{}, map[string]string{}}
	own := func(path string) error {
		if s.as == nil {
			return nil
		}
		return os.Lchown(path, int(s.as.Uid), int(s.as.Gid))
	}
	var made []string
	err = os.Mkdir(c.tree, 0o700)
	for _, each := range found {
		var path string
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		} else if path, err = c.add(each.real, each.entry); path != "" {
			made = append(made, path)
		}
	}
	// The other account is let in last, when there is nothing left for root to write.
	for _, path := range append(made, c.tree, temp) {
		if err == nil {
			err = own(path)
		}
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot copy %s for the command to write in: %w", s.fence.Short(folder), err)
	}
	return c, nil
}

type listed struct {
	real  string
	entry fs.DirEntry
}

// add copies one entry, and returns the path of its copy, if it made one.
func (c *Copy) add(real string, entry fs.DirEntry) (string, error) {
	name, _ := filepath.Rel(c.folder, real)
	if above := filepath.Dir(name); above != "." && c.before[above].Kind != scribe.Folder {
		return "", nil // its folder has gone, or become a link
	}
	path := filepath.Join(c.tree, name)
	if target, err := os.Readlink(real); err == nil {
		c.links[name] = target
		return path, os.Symlink(target, path)
	}
	info, gone := entry.Info()
	state, unreadable := scribe.Inspect(real)
	switch {
	case gone != nil || unreadable != nil || state.Kind == scribe.Absent || state.Kind == scribe.File && state.Data == nil:
		return "", nil
	case state.Kind == scribe.Folder:
		c.before[name] = state
		return path, os.Mkdir(path, state.Mode|0o700)
	}
	data := state.Data
	state.Data = nil
	c.before[name] = state
	// make goes by the times.
	return path, errors.Join(os.WriteFile(path, data, 0o600), os.Chmod(path, state.Mode), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

type budget struct{ bytes, entries int64 }

func (b *budget) spend(entry fs.DirEntry) error {
	if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= scribe.MaxBytes {
		b.bytes += info.Size()
	}
	if b.entries++; b.bytes > maxCopyBytes || b.entries > maxCopyEntries {
		return fmt.Errorf("it holds more than %d MiB or %d files", maxCopyBytes>>20, maxCopyEntries)
	}
	return nil
}

// Folder is the real path of the folder that was copied.
func (c *Copy) Folder() string { return c.folder }

// Edits returns what an ended command did to the copy. Only files and folders
// carry over; left names each other thing that it made, changed or removed.
func (c *Copy) Edits() (edits []scribe.Edit, left []string, err error) {
	root, err := os.OpenRoot(c.tree)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	gone, goneLinks := maps.Clone(c.before), maps.Clone(c.links)
	var size budget
	var changed int
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		} else if err := size.spend(entry); err != nil {
			return err
		}
		real := filepath.Join(c.folder, name)
		now, err := stateOf(root, name, entry)
		before, existed := c.before[name]
		if !existed {
			before.Kind = scribe.Absent
		}
		_, wasLink := c.links[name]
		delete(gone, name)
		delete(goneLinks, name)
		switch target, _ := root.Readlink(name); {
		case err != nil || before.Same(now) || wasLink && target == c.links[name]:
			return err
		case now.Kind == "" || wasLink || existed && before.Kind != now.Kind || c.fence.Protected().Names(real) != "":
			if left = append(left, c.fence.Short(real)); entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if changed += len(now.Data); changed > scribe.MaxBytes {
			return wroteTooMuch()
		}
		edits = append(edits, scribe.Edit{Path: real, From: &before, To: now})
		return nil
	})
	if err != nil {
		return nil, nil, fault.Failed("cannot take over what the command wrote: %w", err).Then("Nothing was written.")
	}
	for name, before := range gone {
		edits = append(edits, scribe.Edit{Path: filepath.Join(c.folder, name), From: &before, To: scribe.State{Kind: scribe.Absent}})
	}
	for name := range goneLinks {
		left = append(left, c.fence.Short(filepath.Join(c.folder, name)))
	}
	slices.Sort(left)
	return edits, left, nil
}

func wroteTooMuch() error { return fmt.Errorf("it wrote more than %d MiB", scribe.MaxBytes>>20) }

// stateOf returns the zero State for what is neither a file nor a folder.
func stateOf(root *os.Root, name string, entry fs.DirEntry) (scribe.State, error) {
	info, err := entry.Info()
	switch {
	case err != nil:
		return scribe.State{}, err
	case info.IsDir():
		return scribe.State{Kind: scribe.Folder, Mode: info.Mode().Perm()}, nil
	case !info.Mode().IsRegular():
		return scribe.State{}, nil
	case info.Size() > scribe.MaxBytes: // no such file was copied, so the command made it
		return scribe.State{}, wroteTooMuch()
	}
	data, err := root.ReadFile(name)
	return scribe.Content(data, info.Mode()), err
}

// Close removes the copy.
func (c *Copy) Close() error {
	// The command may have left folders that their owner cannot empty.
	if root, err := os.OpenRoot(c.temp); err == nil {
		fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				root.Chmod(name, 0o700)
			}
			return nil
		})
		root.Close()
	}
	return os.RemoveAll(c.temp)
}
