package catalogue

import (
	"cmp"
	"context"
	_ "embed"
	"io"
	"path"
	"slices"
	"strings"

	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/host/apt/lists"
)

//go:embed usual.txt
var usualTable string

// usualRow returns the packages that the table has for a name, and whether it has a row for it.
func usualRow(name string) (packages []string, listed bool) {
	for line := range strings.Lines(usualTable) {
		names, rest, isRow := strings.Cut(line, " =")
		if !isRow || line[0] == '#' {
			continue
		}
		for known := range strings.SplitSeq(names, ", ") {
			if len(known) == len(name) && strings.EqualFold(known, name) {
				return strings.Fields(rest), true
			}
		}
	}
	return nil, false
}

// usual returns those of a name's usual packages that the catalogue has.
func (x index) usual(name string) (ids []id) {
	packages, _ := usualRow(name)
	for _, p := range packages {
		ids = append(ids, x.named(p)...)
	}
	return ids
}

// An owner is a package that ships a file which was asked for.
type owner struct {
	id       id
	distance int // of the file, from where tools look
	miscased bool
	score    int
}

func ownerIDs(owners []owner, within int) (ids []id) {
	for _, o := range owners {
		if o.distance <= within {
			ids = append(ids, o.id)
		}
	}
	return distinct(ids)
}

// anywhere is a distance that every file is within.
const anywhere = 1 << 20

// owners returns who ships a file whose path ends in any of the tails, the likeliest first.
func (x index) owners(tails ...string) (found []owner) {
	for _, tail := range tails {
		if x.files != nil {
			found = append(found, x.weigh(tail, files.Find(x.files, tail))...)
		}
	}
	return sortOwners(found)
}

func sortOwners(owners []owner) []owner {
	slices.SortStableFunc(owners, func(a, b owner) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
	return owners
}

// weigh prefers a file that is where tools look and is spelt as asked, then a package that others use or that is named for it.
func (x index) weigh(tail string, found []files.File) (owners []owner) {
	popularity := x.Get(keyPopularity)
	stem, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(tail), "lib"), ".")
	stem, _, _ = strings.Cut(stem, "/")
	for _, f := range found {
		for _, i := range x.named(f.Package) {
			o := owner{id: i, distance: f.Distance(tail)}
			o.score = int(popularity[i]) - 40*o.distance
			if o.distance == 0 {
				o.score += 300
			}
			if o.miscased = !strings.HasSuffix(f.Path, tail); o.miscased {
				o.score -= 400
			}
			if len(stem) > 2 && strings.Contains(f.Package, stem) {
				o.score += 50
			}
			owners = append(owners, o)
		}
	}
	return owners
}

// pythonModule returns the packages from which Python imports a module, such as "serial.tools".
func (x index) pythonModule(name string) []id {
	file := strings.ReplaceAll(name, ".", "/")
	var found []owner
	for _, tail := range []string{file + "/__init__.py", file + ".py", file + ".so"} {
		if x.files != nil {
			found = append(found, x.weigh(tail, slices.DeleteFunc(files.Find(x.files, tail), func(f files.File) bool {
				return !strings.HasPrefix(f.Path, "usr/lib/python3")
			}))...)
		}
	}
	usual := x.usual(file + ".py")
	return distinct(append(usual, ownerIDs(sortOwners(found), 0)...))
}

func perlFile(module string) string { return strings.ReplaceAll(module, "::", "/") + ".pm" }

// asPath returns the tail of a path that some words stand for, or "" where they are not one word.
func asPath(text string) (tail string, absolute bool) {
	text = strings.Trim(text, " \t\r\n\"'`‘’“”<>")
	if text == "" || strings.ContainsAny(text, " \t\r\n") && text[0] != '/' || strings.Contains(text, "://") {
		return "", false
	}
	if strings.Contains(text, "::") {
		return perlFile(text), false
	}
	absolute = text[0] == '/'
	if text = strings.TrimPrefix(path.Clean("/"+text), "/"); absolute {
		text = files.Merged(text)
	}
	dir, name := path.Split(text)
	return dir + files.Plain(dir, name), absolute
}

// byFile returns the packages for one word that has the form of a path, a file's
// name, a module or a media type, the usual one first.
func (x index) byFile(text string) []id {
	tail, absolute := asPath(text)
	if !strings.ContainsAny(tail, "./") {
		return nil
	}
	usual := x.usual(tail)
	ids := slices.Concat(usual, ownerIDs(x.owners(tail), anywhere), decodeIDs(x.Get(keyMediaType+strings.ToLower(tail))))
	dir, name := path.Split(tail)
	switch {
	case absolute && strings.HasSuffix(dir, "bin/"): // alternatives make some
		ids = append(ids, x.providers(name)...)
	case len(ids) > 0:
	case dir == "":
		ids = x.pythonModule(name)
	case absolute && files.Typed(name), strings.HasPrefix(tail, "lib/"): // another system keeps it elsewhere
		for rest := tail; len(ids) == 0 && strings.Contains(rest, "/"); {
			_, rest, _ = strings.Cut(rest, "/")
			ids = ownerIDs(x.owners(rest), files.Astray-1)
		}
	}
	if len(ids) == 0 && files.Typed(name) {
		tail = strings.TrimPrefix(tail, "usr/include/")
		if strings.HasPrefix(tail, "usr/") {
			tail = name
		}
		ids = x.byConvention(wanted.Thing{Kind: wanted.File, Name: tail})
	}
	return distinct(ids)
}

// byModule returns the packages for a bare word that a program would import or include: "cv2", "DBI", "QApplication".
func (x index) byModule(word string) []id {
	if x.files == nil || word == "" || strings.ContainsAny(word, " ./") {
		return nil
	}
	ids := ownerIDs(x.owners(word+".pc"), 0)
	if word == strings.ToLower(word) {
		return distinct(append(x.pythonModule(word), ids...))
	}
	spelt := slices.DeleteFunc(x.owners(word+"/__init__.py", word+".py", word+".so", word+".pm", word+"Config.cmake"), func(o owner) bool { return o.miscased })
	return distinct(slices.Concat(ownerIDs(spelt, 0), x.pythonModule(word), ids, ownerIDs(x.weighHeaders(word), 3)))
}

// weighHeaders finds a header that has no extension, as C++ libraries have them.
func (x index) weighHeaders(name string) []owner {
	return sortOwners(x.weigh(name, slices.DeleteFunc(files.Find(x.files, name), func(f files.File) bool {
		return !strings.HasPrefix(f.Path, "usr/include/") || !strings.HasSuffix(f.Path, name)
	})))
}

// find is a search that knows files and errors too.
func (x index) find(text string, limit int) []id {
	var supplied []id
	for _, thing := range wanted.In(text) {
		supplied = slices.Concat(supplied, x.supply(thing), x.byConvention(thing))
	}
	if len(supplied) > 0 {
		return distinct(supplied)
	}
	if _, absolute := asPath(text); absolute {
		return x.byFile(text)
	}
	q := x.naming(text)
	owners := x.byFile(text)
	if len(owners) > 0 { // the words of a file's name say little
		return distinct(slices.Concat(q.ownName(), x.providers(q.text), q.byProduct().ids, owners))
	} else if tail, _ := asPath(text); files.Typed(tail) && len(q.ownName()) == 0 && len(x.providers(q.text)) == 0 {
		if _, isName := x.alias(q.folded); !isName {
			return nil
		}
	}
	q = x.query(text)
	ids, modules := q.search(limit), x.byModule(q.text)
	if len(modules) == 0 || len(q.purpose(q.needs)) > 0 || len(q.needs) == 1 && len(q.needs[0].group) > 1 {
		return ids
	}
	// A module comes after what has the word for its name or its command, or is described by an everyday word.
	at := len(distinct(slices.Concat(q.ownName(), q.byProduct().ids, decodeIDs(x.Get(keyCommand+q.text)))))
	if q.ordinary() && q.text != strings.ToUpper(q.text) {
		at = 2
	}
	at = min(at, 2, len(ids))
	return distinct(slices.Concat(ids[:at], modules[:1], ids[at:], modules))
}

// Unindexed reports whether words could name a file of a sort that only Scan finds.
func (c *Catalogue) Unindexed(text string) bool {
	tail, absolute := asPath(text)
	return ask(c, func(x index) bool {
		dir, name := path.Split(tail)
		if x.files == nil || absolute {
			return x.files != nil && name != "" && !files.Covers(dir) && len(x.owners(tail)) == 0
		}
		switch extension := strings.TrimPrefix(path.Ext(name), "."); {
		case strings.Trim(extension, "0123456789") == "", slices.Contains([]string{"js", "io", "net", "org", "com"}, extension):
			return false // a version, or a product
		}
		_, isName := x.alias(x.naming(text).folded)
		return !isName && !files.Typed(name) && len(x.providers(text)) == 0 && len(x.byFile(text)) == 0
	})
}

// Scan returns the packages that ship any file at all, best first. It reads every Contents, which takes a second or two.
func (c *Catalogue) Scan(ctx context.Context, text string, limit int) ([]Entry, error) {
	tail, _ := asPath(text)
	var found []files.File
	for _, f := range ask(c, func(x index) []lists.File { return contentsIn(x.files, keyContents) }) {
		err := f.Read(func(r io.Reader) error {
			more, err := files.Scan(ctx, r, tail)
			found = append(found, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return ask(c, func(x index) []Entry { return x.entries(ownerIDs(sortOwners(x.weigh(tail, found)), anywhere), limit) }), nil
}
