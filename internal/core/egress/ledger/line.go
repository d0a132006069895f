package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
)

const format = 1

// The events of an exchange. One that egress refused has only the last.
const (
	opened  = "open"
	counted = "count"
	closed  = "close"
)

// A line is one event. Tick and Total never fall from one line to the next, so
// the last line and a binary search give the day's spending, at any size.
type line struct {
	Format int    `json:"format"`
	Event  string `json:"event"`
	ID     string `json:"id"`
	Entry
	reading
	Tick  int64 `json:"tick"`           // the ledger's own clock, in milliseconds
	Added int64 `json:"added,omitzero"` // cloud bytes that no earlier line counts
	Total int64 `json:"total"`          // the sum of Added, this line's included
}

// A reading is the machine's clocks at one moment.
type reading struct {
	Boot   string `json:"boot"`
	Uptime int64  `json:"uptime"` // milliseconds, suspend included
	Wall   int64  `json:"wall"`   // Unix milliseconds
}

// tickAt carries the ledger's clock on from l. Within one boot it follows the
// uptime, which nobody can set. Across boots there is only the wall clock, and
// it counts only forwards.
func (l line) tickAt(now reading) int64 {
	switch {
	case l.Format == 0:
		return 0
	case l.Boot == now.Boot && now.Boot != "":
		return l.Tick + max(now.Uptime-l.Uptime, 0)
	}
	return l.Tick + max(now.Wall-l.Wall, now.Uptime)
}

const (
	day = int64(24 * time.Hour / time.Millisecond)
	// maxDamage is the longest stretch without a good line that is read past.
	maxDamage = 64 << 10
)

var errDamaged = errors.New("it is damaged")

// parse reads a line. One that a crash tore is not ok, and no error.
func parse(text []byte) (l line, ok bool, err error) {
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(text, &l) == nil && l.Format == format {
		return l, 0 <= l.Added && l.Added <= l.Total && l.Total < 1<<60 && 0 <= l.Tick && l.Tick < 1<<60, nil
	} else if json.Unmarshal(text, &version) == nil && version.Format > format {
		return line{}, false, fmt.Errorf("a newer reeve wrote it (format %d)", version.Format)
	}
	return line{}, false, nil
}

// backward calls each with the good lines that end by offset end, last first,
// until it returns false.
func backward(file io.ReaderAt, end int64, each func(line) bool) error {
	var text []byte
	for damage := 0; end > 0 || len(text) > 0; {
		start := bytes.LastIndexByte(text, '\n') + 1
		if damage+len(text)-start > maxDamage {
			return errDamaged
		}
		if start == 0 && end > 0 {
			block := make([]byte, min(end, 4096))
			end -= int64(len(block))
			if _, err := file.ReadAt(block, end); err != nil {
				return err
			}
			text = append(block, text...)
			continue
		}
		if start < len(text) {
			l, ok, err := parse(text[start:])
			if err != nil || ok && !each(l) {
				return err
			} else if ok {
				damage = 0
			} else {
				damage += len(text) - start
			}
		}
		damage++
		text = text[:max(start-1, 0)]
	}
	return nil
}

// lastBefore returns the last good line that ends by offset end, or the zero line.
func lastBefore(file io.ReaderAt, end int64) (last line, err error) {
	err = backward(file, end, func(l line) bool {
		last = l
		return false
	})
	return last, err
}

// totalBefore returns the Total as it stood before the first line at or after
// tick. last is the last line in the file's size bytes.
func totalBefore(file io.ReaderAt, size int64, last line, tick int64) (int64, error) {
	if last.Format == 0 || last.Tick < tick {
		return last.Total, nil
	}
	first := last
	for low, high := int64(0), size; low < high; {
		middle := low + (high-low)/2
		l, err := lastBefore(file, middle)
		if err != nil {
			return 0, err
		} else if l.Format != 0 && l.Tick >= tick {
			first, high = l, middle
		} else {
			low = middle + 1
		}
	}
	return first.Total - first.Added, nil
}
