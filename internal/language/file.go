package language

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
)

// Files are the person's own, among which may be packages.
type Files interface {
	// Has reports whether a path leads to something that is, or is named as, a Debian package.
	Has(path string) bool
	// Open returns the package in a file, and the file's hash. Its error says what is wrong with the file.
	Open(path string) (action.Package, action.Hash, error)
}

// aboutFiles reads a request to install files, or returns the zero Reading. A path may hold spaces and any
// punctuation, so each is found in the text itself, and one word stands in for it while the rest is read.
func (r *reader) aboutFiles(words string) Reading {
	if r.Files == nil || !strings.Contains(words, "/") && !strings.Contains(strings.ToLower(words), ".deb") {
		return Reading{}
	}
	marked, paths := markPaths(words, r.Files.Has)
	if len(paths) == 0 {
		return Reading{}
	}
	// The customary `apt-get -f install` after `dpkg -i` has nothing left to do.
	if s := r.Words.Split(marked); len(r.w("file.mending").TrimEnd(s)) < len(s.Bare()) {
		marked = r.w("file.mending").TrimEnd(s).Typed()
	}
	r.paths = paths
	reading := r.request(marked)
	if r.paths = nil; !r.sawFile || !reading.has("install refuse") {
		return Reading{}
	}
	for word, path := range paths {
		for _, texts := range [][]string{reading.Notes, reading.Unread} {
			for i := range texts {
				texts[i] = strings.ReplaceAll(texts[i], word, plain.Line(path))
			}
		}
	}
	return reading
}

// markPaths returns the text with a word in the place of each package's path, and the path for each such word.
func markPaths(text string, has func(path string) bool) (string, map[string]string) {
	paths := map[string]string{}
	var out strings.Builder
	done := 0
	// A path ends with ".deb", or with a word that may be a download under another name.
	ends := regexp.MustCompile(`(?i)(\.deb|(?:/|\.deb\.)[^\s"'‘’“”]*?)["'’”]?[,;.!?)]*(?:\s|$)`)
	for _, at := range ends.FindAllStringSubmatchIndex(text, 2*action.MaxPackages) {
		start, end, path := pathEnding(text, done, at[3], has)
		if path != "" {
			word := fmt.Sprintf("debfile%02d", len(paths))
			out.WriteString(text[done:start] + word)
			paths[word], done = path, end
		}
	}
	return out.String() + text[done:], paths
}

// pathEnding returns the longest path that exists in text[from:end], with its place and that of any quotes. Failing that,
// it is the last word, if that ends in ".deb".
func pathEnding(text string, from, end int, has func(string) bool) (start, _ int, path string) {
	const quotes, longest = `"'‘’“”`, 1024
	spelt := func(start int) string {
		return strings.TrimPrefix(strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")").Replace(strings.TrimLeft(text[start:end], quotes)), "file://")
	}
	fresh := true
	for i, c := range text[from:end] {
		if begins := fresh && !unicode.IsSpace(c); begins {
			if start = from + i; end-start <= longest && has(spelt(start)) {
				break
			}
		}
		fresh = unicode.IsSpace(c)
	}
	if path = spelt(start); strings.Contains(path, "://") || !has(path) && !strings.HasSuffix(strings.ToLower(path), ".deb") {
		return 0, 0, ""
	}
	return start, len(text) - len(strings.TrimLeft(text[end:], quotes)), path
}

// addFile takes the package in a file.
func (r *reader) addFile(t *things, f *form, path string) {
	if r.sawFile = true; !r.Files.Has(path) {
		t.Action = refuse(fmt.Sprintf(r.say("no-file"), plain.Clip(path, 100))).Action
		return
	}
	p, hash, err := r.Files.Open(path)
	if err != nil {
		r.err = err
		return
	}
	f.Files = map[action.Package]action.Hash{p: hash}
	r.take(t, p.String(), catalogue.Match{Entry: catalogue.Entry{Name: p.String()}, Found: true, Exact: true, How: catalogue.ByName})
}
