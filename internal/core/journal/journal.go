package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/secret"
)

// A Journal is the file at one path. It holds nothing open, so several
// processes can use one file.
type Journal struct {
	path string
	also func(line []byte, r Record, head Head)
}

// At returns the journal at path, which need not exist yet.
func At(path string) Journal { return Journal{path: path} }

// Path is where the journal is.
func (j Journal) Path() string { return j.path }

// CopiedTo returns the same journal, which gives also each record that it appends, once that is on the disk.
func (j Journal) CopiedTo(also func(line []byte, r Record, head Head)) Journal {
	return Journal{j.path, also}
}

// Append scrubs credentials from a record, writes it to the disk, and returns
// the new head. It reads only the end of the file. A broken chain does not stop
// it: the break stays where it is, for Verify to name.
func (j Journal) Append(r Record) (Head, error) {
	return j.AppendAfter(func(Head) (Record, error) { return r, nil })
}

// AppendAfter is Append for a record that depends on the head before it.
func (j Journal) AppendAfter(compose func(Head) (Record, error)) (Head, error) {
	head, err := j.append(compose)
	if err != nil {
		return Head{}, fault.Failed("cannot write the journal: %w", err).WithCode("journal-unwritable")
	}
	return head, nil
}

func (j Journal) append(compose func(Head) (Record, error)) (Head, error) {
	unlock, err := durable.Lock(j.path + ".lock")
	if err != nil {
		return Head{}, err
	}
	defer unlock()
	f, err := os.OpenFile(j.path, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return Head{}, err
	}
	defer f.Close()
	before, err := f.Stat()
	if err != nil {
		return Head{}, err
	}
	head, out, err := resume(f, before.Size())
	if err != nil {
		return Head{}, err
	}
	r, err := compose(head)
	if err != nil {
		return Head{}, err
	}
	r = scrubbed(r)
	line, head, err := head.encode(r)
	if err != nil {
		return Head{}, err
	}
	if _, err = f.Write(append(out, line...)); err == nil {
		err = f.Sync()
	}
	if err == nil && before.Size() == 0 {
		f.Chmod(0o644) // whatever the umask; it fails on a file that is already append-only
		err = durable.SyncDir(filepath.Dir(j.path))
	}
	if err != nil {
		return Head{}, err
	}
	if after, err := f.Stat(); err == nil && (before.Size() == 0 || j.checked(before)) {
		j.markChecked(after)
	}
	if j.also != nil {
		j.also(line[:len(line)-1], r, head)
	}
	return head, nil
}

func scrubbed(r Record) Record {
	r.Time = time.Now().UTC()
	r.Request, r.Detail = clipped(secret.Scrub(r.Request)), clipped(secret.Scrub(r.Detail))
	if secret.Looks(string(r.Action)) {
		r.Action = []byte(`{"action":"refuse","reason":"left out: it looks like a credential"}`)
	}
	return r
}

// clipped keeps a long reason, such as a child's output, from costing an outcome its record.
func clipped(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText-len("…")], "") + "…"
}

// resume returns the chain's head, and what must be written before the next
// record: nothing, unless the last line is unfinished.
func resume(f *os.File, size int64) (head Head, out []byte, err error) {
	head, tail, open, err := lastRecord(f, size)
	if open {
		out = []byte("\n")
	}
	if err != nil || !head.torn(tail) {
		return head, out, err
	}
	sum := digest(tail)
	line, head, err := head.encode(Record{Time: time.Now().UTC(), Kind: Torn, Detail: string(sum[:])})
	return head, append(out, line...), err
}

// lastRecord returns the claim of the last line that has a record's shape, the
// bytes after it, and whether the file lacks a final line feed.
func lastRecord(f *os.File, size int64) (head Head, tail []byte, open bool, err error) {
	end := make([]byte, min(size, maxTail+maxLine))
	if _, err := f.ReadAt(end, size-int64(len(end))); err != nil {
		return Head{}, nil, false, err
	}
	open = len(end) > 0 && end[len(end)-1] != '\n'
	for rest := end; len(rest) > 0; {
		start := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
		if claimed, ok := claim(bytes.TrimSuffix(rest[start:], []byte("\n"))); ok {
			return claimed, end[len(rest):], open, nil
		}
		if err := newer(rest[start:]); err != nil {
			return Head{}, nil, false, err
		}
		rest = rest[:start]
	}
	return emptyHead(), end, open, nil
}

// Head returns the end of the chain, without checking the rest of it.
func (j Journal) Head() (Head, error) {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return emptyHead(), nil
	} else if err != nil {
		return Head{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Head{}, err
	}
	head, _, _, err := lastRecord(f, info.Size())
	return head, err
}

// The mark is the file's identity, size and change time when its chain was last
// known to be whole. Any write moves the change time, so Glance can trust a mark
// that still fits. Verify never does.

func mark(info fs.FileInfo) []byte {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Appendln(nil, stat.Ino, stat.Size, stat.Ctim.Nano())
}

func (j Journal) checked(info fs.FileInfo) bool {
	stored, _ := durable.Read(j.path+".checked", 256)
	return bytes.Equal(stored, mark(info))
}

// markChecked may fail, which costs only a full check next time.
func (j Journal) markChecked(info fs.FileInfo) {
	if os.WriteFile(j.path+".checked", mark(info), 0o644) == nil {
		os.Chmod(j.path+".checked", 0o644)
	}
}
