package secret

import (
	"bytes"
	"io"
)

// A Masker overwrites a Matcher's values in a stream with asterisks, and keeps
// its length. It holds bytes back only while they could be the start of a value,
// so it does not delay a stream of events. A value in a disguise that it did not
// see coming, such as two escapings, loses the part that is still to be written.
type Masker struct {
	m    *Matcher
	w    io.Writer
	text []byte // as it came: the end of what has been written, and then what is held back
	held int
}

// Mask returns a Masker that writes to w. Close it to have the last bytes.
func (m *Matcher) Mask(w io.Writer) *Masker { return &Masker{m: m, w: w} }

func (k *Masker) Write(p []byte) (int, error) {
	if k.m.Empty() {
		return k.w.Write(p)
	}
	written := len(k.text) - k.held
	k.text = append(k.text, p...)
	safe := max(k.m.unfinished(k.text), written)
	err := k.write(written, safe)
	k.held = len(k.text) - safe
	k.text = k.text[:copy(k.text, k.text[max(safe-k.m.reach(), 0):])]
	return len(p), err
}

func (k *Masker) write(from, to int) error {
	if from == to {
		return nil
	}
	masked := bytes.Clone(k.text)
	for _, h := range k.m.search(k.text, layers, false) {
		for i := h.start; i < h.end; i++ {
			masked[i] = '*'
		}
	}
	_, err := k.w.Write(masked[from:to])
	return err
}

// Close writes what was held back. It does not close the underlying writer.
func (k *Masker) Close() error {
	defer clear(k.text)
	return k.write(len(k.text)-k.held, len(k.text))
}
