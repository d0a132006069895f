package turn

import (
	"bytes"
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

	"github.com/dustin/go-humanize"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/core/tool/scribe"
)

// Limits on the file tools.
const (
	maxFile       = 2 << 20 // bytes in a file that is read or searched
	maxPage       = MaxResult - 1024
	maxEntries    = 500
	maxMatches    = 100
	maxMatching   = 30   // files
	maxPattern    = 1000 // steps, once compiled
	maxSearchTime = 20 * time.Second
)

// reading is the step of a tool that opens a path and reads from it.
func (c *Conversation) reading(verb, path string, read func(ctx context.Context, f *os.File, isDir bool) (string, error)) (Step, error) {
	path = c.abs(path)
	step := Step{Title: verb + " " + c.fence.Short(path), Label: provenance.Label{Kind: provenance.File, Source: c.fence.Short(path), Class: policy.Personal}}
	real, err := c.fence.Resolve(path, fence.Read)
	if removable(real) {
		step.Label.Kind = provenance.Removable
	}
	step.Do = func(ctx context.Context) (string, error) {
		f, err := c.fence.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return "", err
		}
		return read(ctx, f, info.IsDir())
	}
	return step, err
}

func removable(path string) bool {
	return fence.Within(path, "/media") || fence.Within(path, "/run/media")
}

func text(f *os.File) ([]byte, error) {
	data, err := durable.ReadAll(f, maxFile)
	if err == nil && bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text")
	}
	return bytes.ToValidUTF8(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\uFFFD")), err
}

func (c *Conversation) readFile(a struct {
	Path string `json:"path" path:"read"`
	Line int    `json:"line,omitzero" doc:"the line to start at"`
}) (Step, error) {
	return c.reading("read", a.Path, func(ctx context.Context, f *os.File, isDir bool) (string, error) {
		if isDir {
			return "", fault.Usage("cannot read %s: it is a folder", a.Path).Then("Use list_files.")
		}
		data, err := text(f)
		if err != nil {
			return "", fault.Failed("cannot read %s: %w", a.Path, err)
		}
		// The whole file is scrubbed, or a page could start in the middle of a key.
		whole, err := c.scrub(ctx, string(data))
		var page strings.Builder
		number := 0
		for line := range strings.Lines(whole) {
			if number++; number < a.Line {
				continue
			}
			if page.Len() > 0 && page.Len()+len(line) > maxPage {
				fmt.Fprintf(&page, "\n[there is more, from line %d]", number)
				break
			}
			page.WriteString(line)
		}
		return page.String(), err
	})
}

func (c *Conversation) listFiles(a struct {
	Path string `json:"path,omitzero" path:"read"`
}) (Step, error) {
	return c.reading("list", a.Path, func(_ context.Context, dir *os.File, _ bool) (string, error) {
		entries, err := c.fence.Entries(dir)
		var out strings.Builder
		for _, entry := range entries[:min(len(entries), maxEntries)] {
			out.WriteString(strings.ReplaceAll(plain.Text(entry.Name()), "\n", "\uFFFD"))
			switch info, gone := entry.Info(); {
			case entry.IsDir():
				out.WriteString("/")
			case entry.Type()&fs.ModeSymlink != 0:
				out.WriteString("\t(link)")
			case gone == nil:
				out.WriteString("\t" + humanize.Bytes(uint64(info.Size())))
			}
			out.WriteString("\n")
		}
		if more := len(entries) - maxEntries; more > 0 {
			fmt.Fprintf(&out, "[and %d more]", more)
		}
		return out.String(), err
	})
}

func (c *Conversation) searchFiles(a struct {
	Pattern string `json:"pattern" doc:"RE2; empty to list the files' names"`
	Path    string `json:"path,omitzero" path:"read"`
	Name    string `json:"name,omitzero" doc:"only files with such a name, like *.go"`
}) (Step, error) {
	pattern, err := compile(a.Pattern)
	if _, bad := filepath.Match(a.Name, ""); err != nil || bad != nil {
		return Step{}, fault.Usage("cannot search: %v", errors.Join(err, bad))
	}
	return c.reading(fmt.Sprintf("search for %q in", a.Pattern), a.Path, func(ctx context.Context, top *os.File, isDir bool) (string, error) {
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

func (c *Conversation) writeFile(a struct {
	Path    string `json:"path" path:"write"`
	Content string `json:"content"`
}) (Step, error) {
	path := c.abs(a.Path)
	step := Step{Title: "write " + c.fence.Short(path), Label: provenance.Label{Kind: provenance.Machine, Class: policy.Request}}
	step.Do = func(ctx context.Context) (string, error) {
		real, err := c.fence.Resolve(path, fence.Write)
		if err != nil {
			return "", err
		}
		if err := c.keepsCredentials(ctx, real, a.Content); err != nil {
			return "", err
		}
		w, err := c.scribe.Plan(scribe.Edit{Path: path, To: scribe.Content([]byte(a.Content), 0)})
		if err == nil {
			err = c.write(ctx, w, nil)
		}
		if err != nil {
			if real != path { // the error may name where a stranger's link leads
				c.taint.Add(provenance.Label{Kind: provenance.File, Source: c.fence.Short(path), Class: policy.Personal})
			}
			return "", err
		}
		return "Written.", nil
	}
	return step, nil
}

// keepsCredentials refuses to write back the marks that scrubbing left in a file, in place of its credentials.
func (c *Conversation) keepsCredentials(ctx context.Context, real, content string) error {
	marks := func(text string) int {
		return strings.Count(text, strings.TrimSuffix(secret.Redacted, "]")) + strings.Count(text, secret.HandlePrefix)
	}
	if marks(content) == 0 {
		return nil
	}
	old, _ := scribe.Inspect(real) // the scribe reports what is wrong with it
	seen, err := c.scrub(ctx, strings.ToValidUTF8(string(old.Data), "\uFFFD"))
	if err == nil && marks(seen) > marks(string(old.Data)) {
		return fault.Refused("cannot write the file: it holds a credential, which would be replaced by the mark that hides it")
	}
	return err
}

// write has a planned write reviewed and applied. asks are further reasons to confirm it.
func (c *Conversation) write(ctx context.Context, w *scribe.Write, asks []string) error {
	if w.Empty() {
		return nil
	}
	effect := w.Effect()
	effect.Asks = append(asks, effect.Asks...)
	q := Question{Title: w.Summary()}
	if c.decide(policy.Agent, effect).Verdict == policy.Confirm {
		// Not by shape, or the model could hide a line from the person by dressing it as a credential.
		var failed error
		q.Diff = w.Diff(func(text string) string {
			clean, err := c.Machine.Scrub(ctx, text)
			failed = errors.Join(failed, err)
			return clean
		})
		if failed != nil {
			return failed
		}
	}
	done := "Done: %s. Undo with `reeve undo`."
	if w.Unsaved() != "" {
		q.Warning, done = "This cannot be undone: "+plain.Line(w.Unsaved())+".", "Done: %s. It has no snapshot."
	}
	if unshown := w.Unshown(); len(unshown) > 0 {
		q.Warning = strings.TrimSpace(q.Warning + " Not shown, and may hold anything: " + plain.Clip(plain.List(unshown), 300) + ".")
	}
	if err := c.authorize(ctx, policy.Agent, effect, q); err != nil {
		return err
	}
	if err := c.scribe.Apply(w, policy.Agent); err != nil {
		return err
	}
	c.Front.Notice(fmt.Sprintf(done, w.Summary()))
	return nil
}
