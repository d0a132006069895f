package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"reeve/internal/base/fault"
)

// A Report is what a check of the chain found.
type Report struct {
	Records uint64 `json:"records"` // those before any break
	Head    string `json:"head"`    // the hash of the last of them
	// Torn says that the file ends in a line that a crash cut short. The next
	// record takes note of it. It is no sign of tampering.
	Torn  bool   `json:"torn"`
	Break *Break `json:"break,omitempty"`
}

// A Break is the first place at which the journal is not what was written.
type Break struct {
	Record uint64 `json:"record"`
	What   string `json:"what"` // changed, removed, reordered or inserted
}

// Err is nil where the chain is whole, and otherwise names the break.
func (r Report) Err() error {
	if r.Break == nil {
		return nil
	}
	return fault.Failed("the journal is broken: record %d was %s", r.Break.Record, r.Break.What).WithCode("journal-broken").
		Then("The %d records before it are whole. Compare the rest with a backup or a witness line.", r.Records)
}

// Verify checks the whole chain in constant memory. If each is not nil, it
// gets every whole record in turn: the line, valid only during the call, and
// the head that ends with it.
func (j Journal) Verify(each func(line []byte, head Head)) (Report, error) {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{Head: emptyHead().Hash()}, nil
	} else if err != nil {
		return Report{}, fmt.Errorf("cannot read the journal: %w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Report{}, err
	}
	report, err := verify(io.LimitReader(f, info.Size()), each)
	if err != nil {
		return Report{}, fmt.Errorf("cannot read the journal: %w", err)
	}
	if report.Break == nil && !report.Torn {
		j.markChecked(info)
	}
	return report, nil
}

// Glance is Verify, except that it reads only the last record where the file
// has had nothing but this package's appends since it was last found whole.
func (j Journal) Glance() (Report, error) {
	if info, err := os.Stat(j.path); err != nil || !j.checked(info) {
		return j.Verify(nil)
	}
	head, err := j.Head()
	return Report{Records: head.Records, Head: head.Hash()}, err
}

func verify(r io.Reader, each func([]byte, Head)) (Report, error) {
	lines := bufio.NewReaderSize(r, 4*maxLine)
	head := emptyHead()
	broken := func(what string) (Report, error) {
		return Report{Records: head.Records, Head: head.Hash(), Break: &Break{head.Records + 1, what}}, nil
	}
	var prefix, tail []byte
	for {
		raw, err := lines.ReadSlice('\n')
		if err != nil && err != io.EOF && err != bufio.ErrBufferFull {
			return Report{}, err
		}
		if len(raw) == 0 {
			break
		}
		line := bytes.TrimSuffix(raw, []byte("\n"))
		claimed, shaped := claim(line)
		prefix = head.appendPrefix(prefix[:0])
		switch {
		case !shaped:
			if err := newer(line); err != nil {
				return Report{}, err
			}
			if tail = append(tail, raw...); len(tail) > maxTail {
				return broken("changed")
			}
			continue
		case len(tail) > 0 && !accountsFor(line, tail):
			if claimed.Records == head.Records+1 {
				return broken("inserted")
			}
			return broken("changed")
		case !intact(line, claimed):
			return broken("changed")
		case claimed.Records <= head.Records:
			return broken("inserted")
		case claimed.Records > head.Records+1:
			if appearsLater(lines, prefix) {
				return broken("reordered")
			}
			return broken("removed")
		case !bytes.HasPrefix(line, prefix):
			// The record before was changed, and given a hash to match.
			report, _ := broken("changed")
			report.Records -= min(report.Records, 1)
			report.Break.Record = report.Records + 1
			return report, nil
		}
		head, tail = claimed, tail[:0]
		if each != nil {
			each(line, head)
		}
	}
	if len(tail) > 0 && !head.torn(tail) {
		return broken("changed")
	}
	return Report{Records: head.Records, Head: head.Hash(), Torn: len(tail) > 0}, nil
}

// accountsFor reports whether line is the record that took note of a fragment.
func accountsFor(line, fragment []byte) bool {
	sum := digest(bytes.TrimSuffix(fragment, []byte("\n")))
	return bytes.Contains(line, fmt.Appendf(nil, `"kind":%q,"detail":"%s"`, Torn, sum[:]))
}

func appearsLater(lines *bufio.Reader, prefix []byte) bool {
	for {
		line, err := lines.ReadSlice('\n')
		if bytes.HasPrefix(line, prefix) {
			return true
		}
		if err != nil && err != bufio.ErrBufferFull {
			return false
		}
	}
}
