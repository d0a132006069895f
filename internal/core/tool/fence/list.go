package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Group is a row of a table of paths.
//
// A pattern that starts with / or ~/ holds from there. Any other holds at every
// depth, so that ".ssh" also covers a backup, a bind mount and another home.
// A name may use the wildcards of filepath.Match, and case is ignored. A
// pattern covers everything beneath what it matches.
type Group struct {
	What     string   `json:"what"`
	Patterns []string `json:"patterns"`
	Except   []string `json:"except,omitempty"` // last names that the patterns do not cover
}

// A List is a table of paths, ready to be asked.
type List struct {
	byName   map[string][]rule // by the pattern's last name
	wildcard []rule            // those whose last name has a wildcard
}

type rule struct {
	names []string // the first is "" in a pattern that holds from the root
	group *Group
}

// NewList prepares groups for the person with that home. Where a match in the
// home is a symbolic link, as dotfile managers make them, its target is covered too.
func NewList(home string, groups []Group) *List {
	l := &List{byName: map[string][]rule{}}
	for i := range groups {
		group := &groups[i]
		for _, pattern := range group.Patterns {
			pattern = filepath.Clean(expand(pattern, escape(home)))
			l.add(pattern, group)
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(escape(home), pattern)
			} else if !strings.ContainsAny(pattern, "*?[") {
				// It may not exist yet, and still lie behind a link.
				if real, err := resolve(pattern); err == nil && real != pattern {
					l.add(escape(real), group)
				}
			}
			matches, _ := filepath.Glob(pattern)
			for _, match := range matches {
				if !slices.Contains(group.Except, filepath.Base(match)) {
					l.addTargets(match, group)
				}
			}
		}
	}
	return l
}

func (l *List) add(pattern string, group *Group) {
	r := rule{strings.Split(strings.ToLower(strings.TrimSuffix(pattern, "/")), "/"), group}
	if last := r.names[len(r.names)-1]; wild(last) {
		l.wildcard = append(l.wildcard, r)
	} else {
		l.byName[last] = append(l.byName[last], r)
	}
}

// addTargets covers where path really is, and the files that its own entries link to.
func (l *List) addTargets(path string, group *Group) {
	if real, err := filepath.EvalSymlinks(path); err == nil && real != path {
		l.add(escape(real), group)
	}
	if Within(path, "/proc") || Within(path, "/sys") || Within(path, "/dev") {
		return // /dev/stdin is a link to whatever is being read
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			continue
		}
		real, err := filepath.EvalSymlinks(filepath.Join(path, entry.Name()))
		if info, missing := os.Stat(real); err == nil && missing == nil && info.Mode().IsRegular() {
			l.add(escape(real), group)
		}
	}
}

// Covers returns what the list says of a clean absolute path, or of a folder
// above it. It is empty for a path that is not on the list.
func (l *List) Covers(path string) string {
	for {
		if what := l.Names(path); what != "" || path == "/" {
			return what
		}
		path = filepath.Dir(path)
	}
}

// Names is Covers for a path whose folder is known not to be covered.
func (l *List) Names(path string) string {
	name := strings.ToLower(path[strings.LastIndexByte(path, '/')+1:])
	for _, rules := range [][]rule{l.byName[name], l.wildcard} {
		for _, r := range rules {
			if r.matches(path) && !slices.Contains(r.group.Except, name) {
				return r.group.What
			}
		}
	}
	return ""
}

func (r rule) matches(path string) bool {
	for _, pattern := range slices.Backward(r.names) {
		if pattern == "" {
			return path == "" || path == "/"
		}
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		// A name such as "notes [old]" is also taken as it is written.
		if name := strings.ToLower(path[slash+1:]); name != pattern {
			if ok, _ := filepath.Match(pattern, name); !ok {
				return false
			}
		}
		path = path[:slash]
	}
	return true
}

func wild(name string) bool { return strings.ContainsAny(name, `*?[\`) }

// escape makes a pattern that matches only path.
func escape(path string) string {
	if !wild(path) {
		return path
	}
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

func expand(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// Within reports whether path is dir, or lies beneath it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
