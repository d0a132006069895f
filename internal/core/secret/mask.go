package secret

import "io"

// A Masker overwrites a Matcher's values in a stream with asterisks, and keeps
// its length. It holds bytes back only while they could be the start of a value,
// so it does not delay a stream of events.
type Masker struct {
	m    *Matcher
	w    io.Writer
	held []byte
}

// Mask returns a Masker that writes to w. Close it to have the last bytes.
func (m *Matcher) Mask(w io.Writer) *Masker { return &Masker{m: m, w: w} }

func (k *Masker) Write(p []byte) (int, error) {
	if k.m.Empty() {
		return k.w.Write(p)
	}
	text := append(k.held, p...)
	for _, h := range k.m.search(text, layers, false) {
		for i := h.start; i < h.end; i++ {
			text[i] = '*'
		}
	}
	safe := k.m.unfinished(text)
	var err error
	if safe > 0 {
		_, err = k.w.Write(text[:safe])
	}
	k.held = text[:copy(text, text[safe:])]
	return len(p), err
}

// Close writes what was held back. It does not close the underlying writer.
func (k *Masker) Close() (err error) {
	if len(k.held) > 0 {
		_, err = k.w.Write(k.held)
	}
	return err
}
