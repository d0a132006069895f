package journal

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
)

// Is reports whether a line is a record of that kind, without parsing it.
func Is(line []byte, kind Kind) bool {
	// Only the number, the previous hash and the time come before the kind.
	const key, earliest = `,"kind":"`, len(opening) + len(prevKey) + hashSize
	if len(line) < earliest {
		return false
	}
	_, rest, _ := bytes.Cut(line[earliest:], []byte(key))
	return len(rest) > len(kind) && string(rest[:len(kind)]) == string(kind) && rest[len(kind)] == '"'
}

// Last returns the line of the last record of a kind, or nil. It reads from the
// end of the file, no further back than it must, and does not check the chain.
func (j Journal) Last(kind Kind) ([]byte, error) {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, 4*maxLine)
	// The windows overlap by the longest line, so each line is whole in one of them.
	for end := info.Size(); end > 0; end -= int64(len(buffer) - maxLine) {
		window := buffer[:min(end, int64(len(buffer)))]
		if _, err := f.ReadAt(window, end-int64(len(window))); err != nil {
			return nil, err
		}
		for len(window) > 0 {
			start := bytes.LastIndexByte(window, '\n')
			if line := window[start+1:]; Is(line, kind) {
				if _, whole := claim(line); whole {
					return line, nil
				}
			}
			window = window[:max(start, 0)]
		}
	}
	return nil, nil
}
