package source

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"
)

// A component is one application in DEP-11.
type component struct {
	kind, pkg, name, summary string
	id, icon, origin         string
	keywords                 []string // with its categories
	languages                int
	mediaTypes               []string
}

// An App is an application that a package ships for the desktop, in DEP-11's own words.
type App struct {
	Package, ID, Name string
	Origin, Icon      string // its icon's folder in AppStream's cache, and file
}

// Apps calls each with every one in a DEP-11 file.
func Apps(r io.Reader, each func(App)) error {
	return readComponents(r, func(c component) {
		if c.kind == "desktop-application" {
			each(App{c.pkg, c.id, strings.ReplaceAll(c.name, "''", "'"), c.origin, c.icon})
		}
	})
}

// readComponents reads the few fields of DEP-11 that reeve uses. It goes by
// the block layout that the archives' generator writes: a YAML parser takes
// longer over these files, which are mostly translations, than all the rest of a build.
func readComponents(r io.Reader, each func(component)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), 4<<20)
	var c component
	var field string
	var untranslated, opens, cached bool
	flush := func() {
		if c.pkg != "" {
			each(c)
		}
		c, field = component{origin: c.origin}, "" // the first document has it, for all
	}
	for scanner.Scan() {
		line := scanner.Bytes()
		item, isItem := bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte("- "))
		key, value, isPair := bytes.Cut(line, []byte(":"))
		switch {
		case string(line) == "---":
			flush()
		case isItem && field == "Categories":
			c.keywords = append(c.keywords, splitCamel(scalar(item)))
		case isItem && field == "Keywords" && untranslated:
			c.keywords = append(c.keywords, scalar(item))
		case isItem && field == "Provides" && opens:
			c.mediaTypes = append(c.mediaTypes, strings.ToLower(scalar(item)))
		case isItem && field == "Icon" && cached:
			if name, named := bytes.CutPrefix(item, []byte("name:")); named {
				c.icon = scalar(name)
			}
		case isItem || !isPair:
		case line[0] != ' ':
			switch field = string(key); field {
			case "Type":
				c.kind = scalar(value)
			case "Package":
				c.pkg = scalar(value)
			case "ID":
				c.id = scalar(value)
			case "Origin":
				c.origin = scalar(value)
			}
		default:
			untranslated, cached = string(key) == "  C", string(key) == "  cached"
			opens = string(key) == "  mediatypes" || string(key) == "  mimetypes"
			switch {
			case field == "Name" && untranslated:
				c.name = scalar(value)
			case field == "Summary" && untranslated:
				c.summary = scalar(value)
			case field == "Summary":
				c.languages++
			}
		}
	}
	flush()
	return scanner.Err()
}

func scalar(value []byte) string { return string(bytes.Trim(value, ` '"`)) }

// splitCamel turns "TerminalEmulator" into "Terminal Emulator".
func splitCamel(s string) string {
	var out strings.Builder
	var last rune
	for _, r := range s {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			out.WriteByte(' ')
		}
		out.WriteRune(r)
		last = r
	}
	return out.String()
}
