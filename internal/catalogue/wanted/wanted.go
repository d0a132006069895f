// Package wanted reads what a build or a program printed, and says which files,
// modules and commands it lacked. The text is data: nothing in it is acted on.
package wanted

import (
	"regexp"
	"slices"
	"strings"
)

// A Kind is a way in which a tool names what it lacks.
type Kind string

// The kinds, each as a sentence would call it.
const (
	File       Kind = "file"    // a name or a path, such as libGL.so.1 or tikz.sty
	Header     Kind = "header"  // as in an #include
	Library    Kind = "library" // as after the linker's -l
	PkgConfig  Kind = "pkg-config module"
	Dependency Kind = "dependency" // CMake's, Meson's or configure's name for any of the above
	Python     Kind = "Python module"
	Perl       Kind = "Perl module"
	Typelib    Kind = "GObject namespace"
	Firmware   Kind = "firmware"
	Command    Kind = "command"
)

// A Thing is one thing that was missing. Its name is safe to print.
type Thing struct {
	Kind Kind
	Name string
}

func (t Thing) String() string { return "the " + string(t.Kind) + " " + t.Name }

// Limits on a text. In reads no further than MaxText, and returns the first MaxThings.
const (
	MaxText   = 16 << 20 // bytes
	MaxThings = 100
	maxLine   = 4 << 10 // bytes of a line that are read
	maxName   = 200
)

// In returns what a text says is missing, in order and once each. It leaves out what
// a configure script, CMake or Meson only looked for and could do without.
func In(text string) []Thing {
	r := reader{rules: rules()}
	for line := range strings.FieldsFuncSeq(text[:min(len(text), MaxText)], func(c rune) bool { return c == '\n' || c == '\r' }) {
		line = strings.ReplaceAll(line[:min(len(line), maxLine)], "\u00a0", " ") // as in a copy from a web page
		if r.line(uncoloured(line)); len(r.found) >= MaxThings {
			return r.found[:MaxThings]
		}
	}
	// A check that is all there is was pasted because it mattered.
	if r.lines == 1 {
		r.add(r.pending)
	}
	return r.found
}

type reader struct {
	rules   []rule
	lines   int
	found   []Thing
	pending []Thing // what the latest check did not find, which matters only if an error follows
	warning bool    // within a "CMake Warning"
}

func (r *reader) line(line string) {
	r.lines++
	lower := strings.ToLower(line)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
	}
	fatal := has("configure: error", "a required package was not found", "required packages were not found")
	switch {
	case has("cmake warning"):
		r.warning = true
	case has("cmake error"), !strings.HasPrefix(line, " "):
		r.warning = false
	}
	if strings.HasPrefix(lower, "checking ") || has("-- checking for") {
		r.pending = nil
	}
	probing := strings.HasPrefix(line, "-- ") || strings.HasPrefix(line, "checking ") || has("configure: warning")
	for i := range r.rules {
		if rule := &r.rules[i]; has(rule.cue) && !r.warning {
			if things := rule.read(line); probing || rule.probe {
				r.pending = append(r.pending, things[:min(len(things), max(MaxThings-len(r.pending), 0))]...)
			} else {
				r.add(things)
			}
		}
	}
	if fatal {
		// This error goes on to name the very modules, where the check named them all.
		if !has("package requirements") {
			r.add(r.pending)
		}
		r.pending = nil
	}
}

func (r *reader) add(things []Thing) {
	for _, thing := range things {
		if len(r.found) < MaxThings && !slices.Contains(r.found, thing) {
			r.found = append(r.found, thing)
		}
	}
}

// uncoloured takes out the terminal's sequences, which compilers put in the middle of a message.
func uncoloured(line string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(line, "\x1b[")
		if !found && out.Len() == 0 {
			return line
		}
		if out.WriteString(before); !found {
			return out.String()
		}
		line = rest[min(strings.IndexFunc(rest+"m", func(c rune) bool { return c >= '@' && c <= '~' })+1, len(rest)):]
	}
}

// A rule is one message of one tool.
type rule struct {
	cue     string // in lower case: a line without it is not worth the pattern
	pattern string // NAME stands for a name in any quotes or none, and its first group is what is wanted
	kind    Kind
	probe   bool                       // the message alone is no error
	things  func(got []string) []Thing // nil where the first group is the name

	compiled *regexp.Regexp // when first needed
}

func (r *rule) read(line string) (things []Thing) {
	if r.compiled == nil {
		const name = "[\"'`‘“]?" + `([\w./][\w.+/@-]*)["'’”]?`
		r.compiled = regexp.MustCompile("(?i)" + strings.ReplaceAll(r.pattern, "NAME", name))
	}
	for _, got := range r.compiled.FindAllStringSubmatch(line, MaxThings) {
		if r.things != nil {
			things = append(things, r.things(got[1:])...)
		} else {
			things = append(things, Thing{r.kind, got[1]})
		}
	}
	for i, thing := range things {
		things[i].Name = strings.TrimRight(thing.Name, ".")
	}
	return slices.DeleteFunc(things, func(t Thing) bool {
		// What is beside the source is the project's own.
		return t.Name == "" || len(t.Name) > maxName || t.Name[0] == '.' || t.Name[0] == '-'
	})
}
