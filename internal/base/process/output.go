package process

import (
	"bytes"
	"cmp"
	"io"
	"os"
)

func (c *Child) limit(w io.Writer, limit int64) io.Writer {
	if _, direct := w.(*os.File); direct || w == nil {
		return w
	}
	return &limited{w: w, left: cmp.Or(limit, 16<<20), child: c}
}

// limited passes on what fits, and then stops the child.
type limited struct {
	w     io.Writer
	left  int64
	child *Child
}

func (l *limited) Write(p []byte) (int, error) {
	fits := min(int64(len(p)), l.left)
	l.left -= fits
	n, err := l.w.Write(p[:fits])
	if err == nil && n < len(p) {
		err = ErrOutput
	}
	if err != nil {
		l.child.stop(err)
	}
	return n, err
}

// tail keeps the end of a stream, where programs put the reason for failing.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-64<<10, 0):]
	return len(p), nil
}

// Lines returns a writer that calls each with every whole line, without its
// line feed. The slice is valid only during the call.
func Lines(each func(line []byte)) io.Writer { return &lines{each: each} }

type lines struct {
	each    func([]byte)
	partial []byte
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if line, whole := bytes.CutSuffix(l.partial, []byte("\n")); whole {
			l.each(line)
			l.partial = l.partial[:0]
		}
	}
	return len(p), nil
}
