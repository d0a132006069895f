package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
)

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// maxFile is the limit on a file of sources or of pins, and on a key, in bytes.
const maxFile = 4 << 20

// An Entry is one line or one stanza of sources.list(5).
type Entry struct {
	Name ident.SourceName // by which a request switches it off
	File string
	// First and Last are its lines, from 1, and Line is the one with its address.
	First, Last, Line int

	Addresses, Suites, Components []string // an address may hold a password
	Options                       []Option // all its other fields, as a stanza spells them

	Binary   bool // it is not only of source code
	Enabled  bool
	Switched bool // reeve has switched it off
}

// An Option is a field of a stanza. A folded value keeps its line feeds.
type Option struct{ Name, Value string }

// Option returns the value of a field, or nothing.
func (e Entry) Option(name string) string {
	for _, o := range e.Options {
		if strings.EqualFold(o.Name, name) {
			return strings.TrimSpace(o.Value)
		}
	}
	return ""
}

// Reeves reports whether the entry is in a file that reeve writes.
func (e Entry) Reeves() bool {
	base := filepath.Base(e.File)
	return base == archiveFile || strings.HasPrefix(base, ownPrefix) && filepath.Ext(base) == ".sources"
}

// Where is the entry's addresses and suites, for a person.
func (e Entry) Where() string {
	var words []string
	for _, address := range e.Addresses {
		words = append(words, Anonymous(address))
	}
	return plain.Clip(strings.Join(append(words, e.Suites...), " "), 200)
}

// prefixes are how the names of the entry's files begin among apt's lists, one for each address and suite.
func (e Entry) prefixes() (all []string) {
	for _, address := range e.Addresses {
		for _, suite := range e.Suites {
			all = append(all, ListPrefix(address, suite))
		}
	}
	return all
}

// repeats reports whether two entries have an address and a suite in common, which apt takes for one source.
func (e Entry) repeats(other Entry) bool {
	return slices.ContainsFunc(e.prefixes(), func(p string) bool { return slices.Contains(other.prefixes(), p) })
}

// Entries reads the sources in a folder such as /etc/apt, in apt's order.
// Beside an error, it returns those of the files that it could read.
func Entries(dir string) (all []Entry, err error) {
	files, _ := filepath.Glob(dir + "/sources.list.d/*")
	for _, file := range append([]string{dir + "/sources.list"}, files...) {
		base, ext := filepath.Base(file), filepath.Ext(file)
		if ext != ".list" && ext != ".sources" || base[0] == '.' || !plain.MadeOf(base, lower+upper+digits+"_-.:") {
			continue // as apt does
		}
		data, readErr := durable.Read(file, maxFile)
		if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
		all = append(all, Parse(file, string(data))...)
	}
	return all, err
}

// Parse reads one file, in the form that its name says.
func Parse(file, text string) (all []Entry) {
	stanzas := filepath.Ext(file) == ".sources"
	oneLine := regexp.MustCompile(`^[ \t]*(deb|deb-src)[ \t]+(?:\[([^\]]*)\][ \t]*)?((?:\[[^\]]*\]|[^\s#])+)[ \t]+([^\s#]+)([^#]*)`)
	var e Entry
	finish := func() {
		if e.File = file; e.takeFields() {
			all = append(all, e)
		}
		e = Entry{}
	}
	for i, line := range strings.Split(text, "\n") {
		name, line := unmarked(strings.TrimRight(line, "\r"))
		if line == "" {
			finish()
			continue
		} else if strings.HasPrefix(line, "#") {
			continue
		}
		if e.Last = i + 1; e.First == 0 {
			e.First, e.Line, e.Name, e.Switched = i+1, i+1, name, name != ""
		}
		field, value, isField := strings.Cut(line, ":")
		switch folded := line[0] == ' ' || line[0] == '\t'; {
		case !stanzas:
			if m := oneLine.FindStringSubmatch(line); m != nil && strings.TrimSpace(m[3]) != "" {
				e.Options = append(lineOptions(m[2]), Option{"Types", m[1]}, Option{"Suites", m[4]}, Option{"Components", m[5]})
				e.Addresses = []string{m[3]} // that of a disc has spaces in it
			}
			finish()
		case folded && len(e.Options) > 0:
			e.Options[len(e.Options)-1].Value += "\n" + line
		case isField:
			if e.Options = append(e.Options, Option{strings.TrimSpace(field), strings.TrimSpace(value)}); strings.EqualFold(field, "URIs") {
				e.Line = i + 1
			}
		}
	}
	finish()
	giveNames(all)
	return all
}

// takeFields moves what every entry has out of its options, and reports whether it is an entry at all.
func (e *Entry) takeFields() bool {
	take := func(name string) []string {
		words := strings.Fields(e.Option(name))
		e.Options = slices.DeleteFunc(e.Options, func(o Option) bool { return strings.EqualFold(o.Name, name) })
		return words
	}
	e.Addresses, e.Suites, e.Components = append(e.Addresses, take("URIs")...), take("Suites"), take("Components")
	e.Binary = slices.Contains(take("Types"), "deb")
	off := slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, strings.ToLower(strings.Join(take("Enabled"), "")))
	e.Enabled = !off && !e.Switched
	return len(e.Addresses) > 0 && len(e.Suites) > 0
}

// lineOptions turns "arch+=i386 signed-by=FILE" into the fields of a stanza, whose names heed no letter case.
func lineOptions(text string) (options []Option) {
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		name := strings.TrimRight(key, "+-")
		suffix := map[string]string{"+": "-Add", "-": "-Remove"}[key[len(name):]]
		if spelt, differs := map[string]string{"arch": "Architectures", "lang": "Languages", "target": "Targets", "signed-by": "Signed-By"}[name]; differs {
			name, value = spelt, strings.ReplaceAll(value, ",", " ")
		}
		if name != "" {
			options = append(options, Option{plain.Capital(name) + suffix, value})
		}
	}
	return options
}

// giveNames names each entry of a file for that file, with as much more as it takes to tell it from the others.
func giveNames(all []Entry) {
	for i, e := range all {
		if e.Switched {
			continue
		}
		name := func(e Entry, parts int) ident.SourceName {
			_, place, _ := strings.Cut(Anonymous(e.Addresses[0]), ":")
			return slug([]string{stemOf(e.File), e.Suites[0], place}[:parts]...)
		}
		parts := 1
		for parts < 3 && slices.ContainsFunc(all, func(other Entry) bool { return other.Where() != e.Where() && name(other, parts) == name(e, parts) }) {
			parts++
		}
		switch all[i].Name = name(e, parts); {
		case strings.HasPrefix(e.Addresses[0], "cdrom:"):
			all[i].Name = "cdrom"
		case filepath.Base(e.File) == archiveFile && isBackports(e.Suites[0]):
			all[i].Name = ident.Backports
		case filepath.Base(e.File) == archiveFile: // it goes by its components
			all[i].Name = ""
		case e.Reeves():
			all[i].Name = ident.SourceName(strings.TrimPrefix(stemOf(e.File), ownPrefix))
		}
	}
}

func stemOf(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

func slug(parts ...string) ident.SourceName {
	words := strings.FieldsFunc(strings.ToLower(strings.Join(parts, " ")), func(r rune) bool { return !strings.ContainsRune(lower+digits+"._", r) })
	name := strings.Trim(strings.Join(words, "-"), "._-")
	if name == "" {
		return "unnamed"
	}
	return ident.SourceName(name[:min(len(name), ident.MaxSourceName)])
}

// mark begins each line of an entry that reeve has switched off. To apt, the line is then a comment.
func mark(name ident.SourceName) string { return "#reeve-off " + string(name) + "# " }

func unmarked(line string) (ident.SourceName, string) {
	rest, marked := strings.CutPrefix(line, "#reeve-off ")
	if name, rest, whole := strings.Cut(rest, "# "); marked && whole && ident.SourceName(name).Check() == nil {
		return ident.SourceName(name), rest
	}
	return "", line
}

// flip switches an entry off under a name or, with none, on again. Every other byte of its file stays as it is.
func (e Entry) flip(name ident.SourceName) error {
	file, err := filepath.EvalSymlinks(e.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	data, readErr := durable.Read(file, maxFile)
	lines := strings.Split(string(data), "\n")
	if err = errors.Join(err, readErr); err != nil {
		return err
	} else if e.Last > len(lines) {
		return fmt.Errorf("%s has just changed", e.File)
	}
	for i := e.First - 1; i < e.Last; i++ {
		if _, lines[i] = unmarked(lines[i]); name != "" {
			lines[i] = mark(name) + lines[i]
		}
	}
	return durable.Write(file, []byte(strings.Join(lines, "\n")), info.Mode().Perm())
}

// Anonymous returns an address without its account, password and query.
func Anonymous(address string) string {
	if u, err := url.Parse(address); err == nil && u.User == nil && u.RawQuery == "" && u.Fragment == "" { // "me:12#a@b" parses too
		return address
	}
	if scheme, rest, found := strings.Cut(address, "://"); found { // a password may hold a question mark
		authority, _, _ := strings.Cut(rest, "/")
		address = scheme + "://" + rest[strings.LastIndexByte(authority, '@')+1:]
	}
	address, _, _ = strings.Cut(address, "?")
	if scheme, rest, found := strings.Cut(address, "://"); found {
		return scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
	}
	return address
}

// site is the server of an address as a pin names it: without its port, and empty for a folder.
func site(address string) string {
	u, err := url.Parse(Anonymous(address))
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// Folder is the address of the folder that holds a suite's Release file, with a last slash.
func Folder(address, suite string) string {
	base := strings.TrimSuffix(Anonymous(address), "/") + "/"
	if strings.HasSuffix(suite, "/") { // a flat repository
		return base + strings.TrimPrefix(suite, "/")
	}
	return base + "dists/" + suite + "/"
}

// ListPrefix is how the names of a suite's files begin among apt's lists.
func ListPrefix(address, suite string) string {
	_, place, _ := strings.Cut(Folder(address, suite), ":")
	var name strings.Builder
	for _, c := range []byte(strings.TrimPrefix(place, "//")) {
		switch {
		case c == '/':
			name.WriteByte('_')
		case c <= ' ' || c > '~' || strings.IndexByte(`\|{}[]<>"^~_=!@#$%&*`, c) >= 0:
			fmt.Fprintf(&name, "%%%02x", c)
		default:
			name.WriteByte(c)
		}
	}
	return name.String()
}

// stanza writes an entry in the deb822 form.
func (e Entry) stanza() string {
	text := "\nTypes: deb\n"
	for _, o := range slices.Concat([]Option{
		{"URIs", strings.Join(e.Addresses, " ")}, {"Suites", strings.Join(e.Suites, " ")}, {"Components", strings.Join(e.Components, " ")},
	}, e.Options) {
		if o.Value != "" {
			text += o.Name + ": " + o.Value + "\n"
		}
	}
	return text
}
