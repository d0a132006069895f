package dpkg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/machine"
)

// A Definition is an enabled source, with where it is written and how it is trusted.
type Definition struct {
	machine.Source
	Line     int
	SignedBy string // files, fingerprints or a key itself; empty for apt's own keys
	Trusted  bool   // without a signature
}

// Definitions returns them beside the error of any file that it could not read.
func (r Reader) Definitions(ctx context.Context) (all []Definition, err error) {
	sources, err := r.Sources(ctx)
	option := func(name, text string) string {
		if m := regexp.MustCompile(`(?i)[\[ ]` + name + `=([^\s\]]+)|(?m:^)` + name + `:(.*(?:\n[ \t].*)*)`).FindStringSubmatch(text); m != nil {
			return strings.TrimSpace(m[1] + m[2])
		}
		return ""
	}
	for _, source := range slices.DeleteFunc(sources, func(s machine.Source) bool { return !s.Enabled }) {
		data, _ := os.ReadFile(r.path(source.File))
		text := regexp.MustCompile(`(?m)^([ \t]*#.*|deb-src.*)$`).ReplaceAllString(strings.ReplaceAll(string(data), "\r", ""), "#")
		entries := strings.SplitAfter(text, map[bool]string{true: "\n\n", false: "\n"}[filepath.Ext(source.File) == ".sources"])
		d, line := Definition{Source: source}, 1
		_, place, _ := strings.Cut(source.Address, ":")
		place = strings.TrimPrefix(place, "//")
		for _, entry := range entries {
			if at := strings.Index(entry, place); at >= 0 && slices.Contains(strings.Fields(entry), source.Suite) {
				d.Line, d.SignedBy = line+strings.Count(entry[:at], "\n"), option("signed-by", entry)
				d.Trusted = slices.Contains([]string{"yes", "true"}, strings.ToLower(option("trusted", entry)))
				break
			}
			line += strings.Count(entry, "\n")
		}
		all = append(all, d)
	}
	return all, err
}

// Folder is the address of the folder that holds the source's Release file, with a last slash.
func (d Definition) Folder() string {
	base := strings.TrimSuffix(d.Address, "/") + "/"
	if strings.HasSuffix(d.Suite, "/") { // a flat repository
		return base + strings.TrimPrefix(d.Suite, "/")
	}
	return base + "dists/" + d.Suite + "/"
}

// ListPrefix is how the names of its files begin among apt's lists.
func (d Definition) ListPrefix() string {
	_, place, _ := strings.Cut(d.Folder(), ":")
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
