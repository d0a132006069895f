package scribe

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"reeve/internal/base/plain"
)

// Summary is one line: "create ~/projects/site/Makefile", or "change 3 files in ~/projects/site".
func (w *Write) Summary() string {
	files := slices.DeleteFunc(slices.Clone(w.changes), change.folder)
	if len(files) == 0 {
		files = w.changes
	}
	switch len(files) {
	case 0:
		return "change nothing"
	case 1:
		return files[0].verb() + " " + plain.Line(w.short(files[0].Path))
	}
	first, last := strings.Split(files[0].Path, "/"), strings.Split(files[len(files)-1].Path, "/")
	shared := 1
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	return fmt.Sprintf("change %d files in %s", len(files), plain.Line(w.short("/"+strings.Join(first[1:shared], "/"))))
}

// Diff shows every change: a heading that starts with its verb, and the hunks
// of a unified diff. Each line of content starts with +, - or a space, so none
// can pass for a heading. clean is given each whole text before it is compared.
func (w *Write) Diff(clean func(string) string) string {
	var out strings.Builder
	for _, c := range w.changes {
		fmt.Fprintf(&out, "%s %s", c.verb(), plain.Line(w.short(c.Path)))
		switch {
		case c.folder():
			out.WriteString("/\n")
			continue
		case c.Before.Kind == File && c.After.Kind == File && c.Before.Mode != c.After.Mode:
			fmt.Fprintf(&out, " (mode %o becomes %o)", c.Before.Mode, c.After.Mode)
		case c.Before.Kind == Absent && c.After.Mode&0o111 != 0:
			out.WriteString(" (executable)")
		}
		before := c.Before.Data
		if !c.After.text() || !c.Before.text() && c.After.Kind == Absent {
			fmt.Fprintf(&out, " (not shown as text; %d bytes afterwards)\n", len(c.After.Data))
			continue
		} else if !c.Before.text() {
			out.WriteString(" (what it held is not shown)")
			before = nil
		}
		out.WriteString("\n")
		hunks := diff.Diff("", []byte(clean(string(before))), "", []byte(clean(string(c.After.Data))))
		if start := bytes.Index(hunks, []byte("@@")); start >= 0 {
			// A carriage return inside a line ends it for some interpreters, so it is made visible.
			out.WriteString(plain.Text(strings.NewReplacer("\r\n", "\n", "\r", "\uFFFD").Replace(string(hunks[start:]))))
		} else if c.Before.Kind == File && c.Before.Sum == c.After.Sum {
			out.WriteString("@@ the content stays as it is @@\n")
		} else if c.Before.text() && c.Before.Kind == c.After.Kind {
			out.WriteString("@@ a credential changes, and is not shown @@\n")
		}
	}
	return out.String()
}

// Unshown names the files whose new content Diff leaves out, apart from git's own data.
func (w *Write) Unshown() (paths []string) {
	for _, c := range w.changes {
		if gitData := strings.Contains(c.Path, "/.git/") && inGit(c.Path) == ""; !c.After.text() && !gitData {
			paths = append(paths, plain.Line(w.short(c.Path)))
		}
	}
	return paths
}

// text allows some stray bytes, since a shell runs a script that has them.
func (s State) text() bool {
	large := s.Kind == File && s.Data == nil && !s.Same(Content(nil, s.Mode))
	stray := bytes.Count(s.Data, []byte{0}) + len(s.Data) - len(bytes.ToValidUTF8(s.Data, nil))
	return !large && stray <= len(s.Data)/10
}

func (c change) folder() bool { return c.Before.Kind == Folder || c.After.Kind == Folder }

func (c change) verb() string {
	switch {
	case c.Before.Kind == Absent:
		return "create"
	case c.After.Kind == Absent:
		return "delete"
	}
	return "change"
}
