package dpkg

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/machine"
)

const info = "var/lib/dpkg/info/"

func (r Reader) Files(_ context.Context, name string) (files []string, installed bool, err error) {
	bare, _, _ := strings.Cut(name, ":")
	db, err := r.database("dpkg", bare)
	s := db.installed[db.plain(name)]
	if s == nil {
		return nil, false, err
	}
	files, err = r.files(s)
	return files, true, err
}

func (r Reader) files(s stanza) (files []string, err error) {
	list, err := os.ReadFile(r.path(info + s["package"] + ":" + s["architecture"] + ".list"))
	if err != nil {
		list, err = os.ReadFile(r.path(info + s["package"] + ".list"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the files of %s: %w", s["package"], err)
	}
	paths, folders := strings.Split(strings.TrimSpace(string(list)), "\n"), map[string]bool{"": true, "/.": true}
	for _, path := range paths {
		folders[filepath.Dir(path)] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		if folders[path] {
			return true
		}
		stat, err := os.Lstat(r.path(path))
		return err == nil && stat.IsDir()
	}), nil
}

// Owners follows a link that no package ships, such as an alternative, one step at a time.
func (r Reader) Owners(_ context.Context, path string) (owners []machine.Owner, err error) {
	db, err := r.database("dpkg")
	if err != nil {
		return nil, err
	}
	steps := [][]string{spellings(r.Root, path)}
	for range 8 {
		target, err := os.Readlink(r.path(path))
		if err != nil {
			break
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path, steps = target, append(steps, spellings(r.Root, target))
	}
	found := make([][]machine.Owner, len(steps))
	files, _ := filepath.Glob(r.path(info + "*.list"))
	for _, file := range files {
		list, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read the packages' lists of files: %w", err)
		}
		for i, step := range steps {
			if at := slices.IndexFunc(step, func(path string) bool { return bytes.Contains(list, []byte("\n"+path+"\n")) }); at >= 0 {
				found[i] = append(found[i], machine.Owner{Package: db.plain(strings.TrimSuffix(filepath.Base(file), ".list")), Path: step[at]})
			}
		}
	}
	for _, owners := range found {
		if len(owners) > 0 {
			return owners, nil
		}
	}
	return nil, nil
}

// spellings are the names that a package may have for a path, as where /bin is a link to /usr/bin.
func spellings(root, path string) []string {
	names := []string{filepath.Clean(path)}
	if folder, err := filepath.EvalSymlinks(filepath.Join(root, filepath.Dir(path))); err == nil {
		names = append(names, filepath.Join("/", strings.TrimPrefix(folder, root), filepath.Base(path)))
	}
	for _, name := range names {
		if rest, below := strings.CutPrefix(name, "/usr/"); below {
			top, _, _ := strings.Cut(rest, "/")
			if target, _ := os.Readlink(filepath.Join(root, top)); strings.TrimPrefix(target, "/") == "usr/"+top {
				names = append(names, "/"+rest)
			}
		}
	}
	return names
}
