package apt

import (
	"os"
	"path"
	"strings"

	"reeve/internal/base/plain"
)

// realFolders returns a function that resolves the links in as much of a folder's path as exists, or gives "" for
// a path behind a link that is private. It takes what it remembers from a budget of bytes, since one deep name
// has thousands of long folders.
func realFolders(left *int) (resolve func(dir string) string) {
	known := map[string]string{"/": "/"}
	return func(dir string) string {
		if _, seen := known[dir]; !seen {
			known[dir] = "" // for links that lead in a circle
			if above := resolve(path.Dir(dir)); above != "" {
				known[dir] = followed(path.Join(above, path.Base(dir)), resolve)
			}
			*left -= len(known[dir])
		}
		return known[dir]
	}
}

// followed returns where a path leads whose last part alone may be a link. Root does this for a caller who has
// given no password, and tells them, so it gives "" unless the link is its own, and lies where anyone can read it.
// Each further link on the way comes back here, through resolve.
func followed(name string, resolve func(string) string) string {
	if !LookAt(name).link() {
		return name
	}
	var link *item
	inFolder(name, func(pinned string) error { // one of its folders may have been exchanged since it was looked at
		if os.Geteuid() != 0 || openToAll(path.Dir(pinned), strings.Count(name, "/")) {
			link = ReadItem(pinned, 0)
		}
		return nil
	})
	if !link.link() || link.Unread || link.uid != 0 && link.uid != os.Geteuid() || strings.HasPrefix(name, "/proc/") {
		return ""
	}
	at := plain.Either(path.IsAbs(string(link.data)), "/", path.Dir(name))
	for part := range strings.SplitSeq(string(link.data), "/") { // one by one, as ".." leaves the folder that a link has led to
		if at = resolve(path.Join(at, part)); at == "" {
			break
		}
	}
	return at
}

// openToAll reports whether anyone can pass through that many folders, from dir upwards.
func openToAll(dir string, levels int) bool {
	for range levels {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
		dir += "/.."
	}
	return true
}
