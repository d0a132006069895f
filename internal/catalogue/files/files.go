// Package files indexes which package ships which file, by the file's last name.
package files

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"path"
	"strings"

	"reeve/internal/catalogue/store"
)

// A key's first byte says what its row holds.
const (
	// keyName, and a name in lower case: for each such file, the number of its place and,
	// where it is not that same name, its own after a length.
	keyName = "f"
	// keyPlace, and a number: a folder, NUL, and the packages that have the file, parted by commas.
	keyPlace = "d"
)

// packageFile makes a folder a Python package. There are so many that their keys have the folder too.
const packageFile = "__init__.py"

// A File is one package's file. Its path has no leading slash, and is as on a machine with a merged /usr.
type File struct{ Path, Package string }

// Merged returns a path as a File has it.
func Merged(file string) string {
	switch top, _, _ := strings.Cut(file, "/"); top {
	case "bin", "sbin", "lib", "lib32", "lib64", "libx32":
		return "usr/" + file
	}
	return file
}

// Covers reports whether the index has the files of a folder, whatever their names.
func Covers(dir string) bool { return sortOf(dir) == whole }

type coverage int

const (
	none   coverage = iota
	byType          // only files whose names say that programs are built from them, or load them
	whole
)

// sortOf leaves out documents, pictures and the like, which are three quarters of all files.
func sortOf(dir string) coverage {
	for _, row := range []struct {
		under string
		coverage
	}{
		{"usr/share/doc/", none}, {"usr/share/icons/", none}, {"usr/share/man/", none}, {"usr/share/help/", none},
		{"usr/share/locale/", none}, {"usr/lib/debug/", none}, {"usr/src/", none}, {"usr/share/cargo/", none},
		{"usr/share/gocode/", none}, {"usr/lib/gcc-cross/", none},
		{"usr/include/", whole}, {"etc/", whole}, {"usr/bin/", whole}, {"usr/sbin/", whole}, {"usr/games/", whole},
		{"usr/libexec/", whole}, {"usr/lib/firmware/", whole}, {"usr/lib/systemd/", whole}, {"usr/lib/udev/", whole},
		{"usr/share/texlive/texmf-dist/doc/", none}, {"usr/share/texlive/texmf-dist/source/", none},
		{"usr/share/texlive/texmf-dist/tex/", whole}, {"usr/share/texlive/texmf-dist/bibtex/", whole}, {"usr/share/texmf/", whole},
		{"usr/share/applications/", whole}, {"usr/share/dict/", whole}, {"usr/share/fonts/", whole},
	} {
		if strings.HasPrefix(dir, row.under) {
			return row.coverage
		}
	}
	return byType
}

// Typed reports whether a name is that of a file which is indexed wherever programs look for one.
func Typed(name string) bool {
	switch path.Ext(name) {
	case ".h", ".hh", ".hpp", ".hxx", ".so", ".a", ".o", ".pc", ".cmake", ".m4", ".typelib", ".gir", ".vapi", ".py", ".pm", ".pl",
		".sty", ".cls", ".bst", ".tfm", ".ttf", ".otf", ".jar":
		return true
	}
	return strings.Contains(name, ".so.")
}

// Plain returns a file's name without what differs between machines: the Python
// that an extension was built for, and the compression of firmware.
func Plain(dir, name string) string {
	if module, tag, ok := strings.Cut(name, "."); ok && (strings.HasPrefix(tag, "cpython-") || tag == "abi3.so") && strings.HasSuffix(tag, ".so") {
		return module + ".so"
	} else if strings.Contains(dir, "firmware/") {
		return strings.TrimSuffix(strings.TrimSuffix(name, ".zst"), ".xz")
	}
	return name
}

func nameKey(dir, name string) string {
	if name == packageFile {
		name = path.Base(dir) + "/" + name
	}
	return keyName + strings.ToLower(name)
}

func placeKey(n uint32) string { return string(binary.BigEndian.AppendUint32([]byte(keyPlace), n)) }

// lines calls each with the path and the owners in every line of a Contents file that keep takes.
func lines(ctx context.Context, r io.Reader, keep func(line []byte) bool, each func(file, owners []byte)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), 4<<20)
	for n := 0; scanner.Scan(); n++ {
		if n%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if !keep(scanner.Bytes()) {
			continue
		}
		// A path may hold spaces; the list of owners cannot.
		line := bytes.TrimSpace(scanner.Bytes())
		if cut := max(bytes.LastIndexByte(line, ' '), bytes.LastIndexByte(line, '\t')); cut > 0 {
			each(bytes.TrimPrefix(bytes.TrimRight(line[:cut], " \t"), []byte("./")), line[cut+1:])
		}
	}
	return scanner.Err()
}

// withoutSections turns "libs/a,non-free/libs/b" into a and b.
func withoutSections(owners string) (names []string) {
	for owner := range strings.SplitSeq(owners, ",") {
		names = append(names, owner[strings.LastIndexByte(owner, '/')+1:])
	}
	return names
}

// A Builder makes the rows of an index. What it holds does not grow with its input.
type Builder struct {
	rows   *store.Rows
	places map[string]uint32 // the latest, by folder and owners
	count  uint32
	key    []byte
}

// NewBuilder returns a builder that adds to rows.
func NewBuilder(rows *store.Rows) *Builder { return &Builder{rows: rows, places: map[string]uint32{}} }

const pythonPackages = "usr/lib/python3/dist-packages/"

// Read takes in one Contents file.
func (b *Builder) Read(ctx context.Context, r io.Reader) error {
	var listed, dir, namespace string
	var covered coverage
	notADocument := func(line []byte) bool { return !bytes.HasPrefix(line, []byte("usr/share/doc/")) }
	return lines(ctx, r, notADocument, func(file, owners []byte) {
		cut := bytes.LastIndexByte(file, '/') + 1
		if string(file[:cut]) != listed {
			listed = string(file[:cut])
			dir = Merged(listed)
			covered = sortOf(dir)
		}
		if covered == none || covered == byType && !Typed(string(file[cut:])) {
			return
		}
		b.add(dir, Plain(dir, string(file[cut:])), owners)
		// Python imports a folder that has no __init__.py too.
		if rest, ok := strings.CutPrefix(dir, pythonPackages); ok && rest != "" {
			if top := dir[:len(pythonPackages)+strings.IndexByte(rest, '/')+1]; top+string(owners) != namespace {
				namespace = top + string(owners)
				b.add(top, packageFile, owners)
			}
		}
	})
}

func (b *Builder) add(dir, name string, owners []byte) {
	if len(name) > 255 {
		return
	}
	b.key = append(append(append(b.key[:0], dir...), 0), owners...)
	place, known := b.places[string(b.key)]
	if !known {
		if len(b.places) == 1<<12 { // the lines of a folder are together, or nearly
			clear(b.places)
		}
		place, b.count = b.count, b.count+1
		b.places[string(b.key)] = place
		b.rows.Add(placeKey(place), []byte(dir+"\x00"+strings.Join(withoutSections(string(owners)), ",")))
	}
	key := nameKey(dir, name)
	if strings.HasSuffix(key, name) {
		name = ""
	}
	b.rows.Add(key, append(append(binary.LittleEndian.AppendUint32(b.key[:0], place), byte(len(name))), name...))
}

// ends reports whether a path is that tail or ends in it, in any letter case.
func ends(file, tail string) bool {
	at := len(file) - len(tail)
	return at >= 0 && (at == 0 || file[at-1] == '/') && strings.EqualFold(file[at:], tail)
}

// Find returns the files whose paths end in tail. Like the table, it may panic with store.ErrDamaged.
func Find(t *store.Table, tail string) (found []File) {
	dir, base := path.Split(tail)
	for entries := t.Get(nameKey(dir, base)); len(entries) > 0; {
		if len(entries) < 5 || len(entries) < 5+int(entries[4]) {
			panic(store.ErrDamaged)
		}
		place, name := binary.LittleEndian.Uint32(entries), string(entries[5:5+int(entries[4])])
		if entries = entries[5+len(name):]; name == "" {
			name = strings.ToLower(base)
		}
		folder, owners, _ := strings.Cut(string(t.Get(placeKey(place))), "\x00")
		if ends(folder+name, tail) {
			for owner := range strings.SplitSeq(owners, ",") {
				found = append(found, File{folder + name, owner})
			}
		}
	}
	return found
}

// Names returns the first few names that begin with start, in lower case.
func Names(t *store.Table, start string) (names []string) {
	for key := range t.Keys(keyName + strings.ToLower(start)) {
		if names = append(names, key[len(keyName):]); len(names) == 20 {
			break
		}
	}
	return names
}

// maxScanned bounds what Scan returns.
const maxScanned = 10_000

// Scan is Find for any file at all, by reading the whole of a Contents file.
func Scan(ctx context.Context, r io.Reader, tail string) (found []File, err error) {
	base := []byte(path.Base(tail))
	err = lines(ctx, r, func(line []byte) bool { return bytes.Contains(line, base) }, func(listed, owners []byte) {
		if file := Merged(string(listed)); ends(file, tail) && len(found) < maxScanned {
			for _, owner := range withoutSections(string(owners)) {
				found = append(found, File{file, owner})
			}
		}
	})
	return found, err
}
