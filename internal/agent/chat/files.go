package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/provenance"
)

// Limits on the file tools.
const (
	maxFile    = 2 << 20 // bytes in a file that is read or searched
	maxPage    = MaxResult - 1024
	maxEntries = 500
)

// fenceFor returns the fence that judges a path: for reading in /etc, unless the owner's covers it, the one that is like a command's view.
func (c *Conversation) fenceFor(path string, access fence.Access) *fence.Fence {
	if access == fence.Read && fence.Within(path, "/etc") && c.fence.Check(path, access) != nil {
		return c.etc
	}
	return c.fence
}

// reading is the step of a tool that opens a path and reads from it.
func (c *Conversation) reading(within *fence.Fence, verb, path string, read func(ctx context.Context, f *os.File, isDir bool) (string, error)) (Step, error) {
	path = c.abs(path)
	step := Step{Title: verb + " " + c.fence.Short(path), Label: provenance.Label{Kind: provenance.File, Source: c.fence.Short(path), Class: policy.Personal}}
	real, err := within.Resolve(path, fence.Read)
	if removable(real) {
		step.Label.Kind = provenance.Removable
	} else if within == c.etc {
		step.Label.Class = policy.Machine
	}
	step.Do = func(ctx context.Context) (string, error) {
		f, err := within.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return "", err
		}
		if within == c.etc && !c.sandbox.Reads(f.Name(), info) {
			return "", fault.Refused("cannot %s %s: commands run as nobody, who may not read it", verb, path)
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
	return c.reading(c.fenceFor(c.abs(a.Path), fence.Read), "read", a.Path, func(ctx context.Context, f *os.File, isDir bool) (string, error) {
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
	return c.reading(c.fenceFor(c.abs(a.Path), fence.Read), "list", a.Path, func(_ context.Context, dir *os.File, _ bool) (string, error) {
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
