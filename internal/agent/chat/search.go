package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
)

// Limits on a search.
const (
	maxMatches    = 100
	maxMatching   = 30   // files
	maxPattern    = 1000 // steps, once compiled
	maxSearchTime = 20 * time.Second
)

func (c *Conversation) searchFiles(a struct {
	Pattern string `json:"pattern" doc:"RE2; empty to list the files' names"`
	Path    string `json:"path,omitzero" path:"read"`
	Name    string `json:"name,omitzero" doc:"only files with such a name, like *.go"`
}) (Step, error) {
	pattern, err := compile(a.Pattern)
	if _, bad := filepath.Match(a.Name, ""); err != nil || bad != nil {
		return Step{}, fault.Usage("cannot search: %v", errors.Join(err, bad))
	}
	// Only the owner's fence: in /etc, a search would go on into files that a command cannot read.
	return c.reading(c.fence, fmt.Sprintf("search for %q in", a.Pattern), a.Path, func(ctx context.Context, top *os.File, isDir bool) (string, error) {
		limited, cancel := context.WithTimeout(ctx, maxSearchTime)
		defer cancel()
		var found []string
		var files int
		search := func(f *os.File) error {
			data, notText := text(f)
			if notText != nil {
				return nil
			}
			lines, err := c.matches(ctx, limited.Done(), pattern, data)
			files += min(len(lines), 1)
			for _, line := range lines {
				found = append(found, plain.Line(c.fence.Short(f.Name()))+":"+line)
			}
			return err
		}
		var err error
		if !isDir {
			err = search(top)
		} else {
			err = c.fence.Walk(top, func(real string, entry fs.DirEntry) error {
				named, _ := filepath.Match(a.Name, entry.Name())
				switch {
				case len(found) >= maxMatches || files >= maxMatching || limited.Err() != nil && ctx.Err() == nil:
					return fs.SkipAll
				case entry.Name() == ".git" || entry.Name() == "node_modules":
					return fs.SkipDir
				case ctx.Err() != nil || !entry.Type().IsRegular() || a.Name != "" && !named:
					return ctx.Err()
				case a.Pattern == "":
					found = append(found, plain.Line(c.fence.Short(real)))
					return nil
				}
				f, closed := fence.OpenReal(real)
				if closed != nil {
					return nil
				}
				defer f.Close()
				return search(f)
			})
		}
		if err == fs.SkipAll || len(found) > maxMatches {
			found, err = append(found[:min(len(found), maxMatches)], "[the search stopped here: narrow it]"), nil
		}
		return strings.Join(found, "\n"), err
	})
}

// compile refuses a large pattern: a match cannot be stopped, and its time grows with the size.
func compile(pattern string) (*regexp.Regexp, error) {
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPattern {
			return nil, errors.New("the pattern is too large")
		}
	}
	return regexp.Compile(pattern)
}

// matches returns the matching lines, numbered, or fs.SkipAll once stop is closed. A pattern
// could ask about a credential one character at a time, so it never meets a known shape,
// and a line that holds a registered value is left out whether it matches or not.
func (c *Conversation) matches(ctx context.Context, stop <-chan struct{}, pattern *regexp.Regexp, data []byte) (lines []string, err error) {
	matching := map[string]bool{}
	for line := range strings.Lines(secret.Scrub(string(data))) {
		select {
		case <-stop:
			return nil, cmp.Or(ctx.Err(), fs.SkipAll)
		default:
		}
		if pattern.MatchString(strings.TrimRight(line, "\r\n")) {
			matching[line] = true
		}
	}
	if len(matching) == 0 {
		return nil, nil
	}
	clean, err := c.scrub(ctx, string(data))
	number := 0
	for line := range strings.Lines(clean) {
		if number++; matching[line] && len(lines) <= maxMatches {
			lines = append(lines, fmt.Sprintf("%d: %s", number, plain.Clip(line, 240)))
		}
	}
	return lines, err
}
