package store

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
	"sync"
)

// runSize is how many bytes of rows are sorted in memory at a time.
const runSize = 8 << 20

// Rows gathers the rows of a table, in any order and in bounded memory. It is safe for concurrent use.
type Rows struct {
	mu      sync.Mutex
	dir     string
	runSize int
	records []byte   // each is two lengths, a key and a value
	places  []place  // of the records
	runs    []run    // sorted, the oldest first
	spill   *os.File // has no name
	spilled int64
}

// A place is where a record is, with the start of its key, which decides most comparisons.
type place struct {
	start     uint64
	at, until uint32
}

type run struct {
	io.ReaderAt
	at, size int64
}

// NewRows keeps what does not fit in memory in the folder dir. Where that is
// empty or cannot be written, all stays in memory.
func NewRows(dir string) *Rows { return &Rows{dir: dir, runSize: runSize} }

// Add copies a row. The values that one key is given are joined, in the order of their adding.
func (r *Rows) Add(key string, value []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := len(r.records)
	r.records = append(append(appendNumbers(r.records, len(key), len(value)), key...), value...)
	r.places = append(r.places, place{start(key), uint32(at), uint32(len(r.records))})
	if len(r.records) >= r.runSize {
		r.endRun()
	}
}

func (r *Rows) endRun() {
	key := func(p place) []byte { return r.records[p.at+8:][:number(r.records[p.at:])] }
	slices.SortFunc(r.places, func(a, b place) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(bytes.Compare(key(a), key(b)), cmp.Compare(a.at, b.at))
	})
	sorted := make([]byte, 0, len(r.records))
	for _, p := range r.places {
		sorted = append(sorted, r.records[p.at:p.until]...)
	}
	r.records, r.places = r.records[:0], r.places[:0]
	if r.spill == nil && r.dir != "" {
		if r.spill, _ = os.CreateTemp(r.dir, ".rows-"); r.spill != nil {
			os.Remove(r.spill.Name())
		}
	}
	size := int64(len(sorted))
	if _, err := r.spill.WriteAt(sorted, r.spilled); err != nil || size == 0 {
		r.runs = append(r.runs, run{bytes.NewReader(sorted), 0, size})
		return
	}
	r.runs, r.spilled = append(r.runs, run{r.spill, r.spilled, size}), r.spilled+size
}

// Close gives back the room that the rows took on the disk.
func (r *Rows) Close() { r.spill.Close() }

// A cursor reads one run.
type cursor struct {
	*bufio.Reader
	age             int
	key, value, all []byte
}

func (c *cursor) next() error {
	lengths, err := c.Peek(8)
	if err != nil {
		return err
	}
	keySize, size := number(lengths), 8+number(lengths)+number(lengths[4:])
	c.all = slices.Grow(c.all[:0], size)[:size]
	c.key, c.value = c.all[8:8+keySize], c.all[8+keySize:]
	_, err = io.ReadFull(c, c.all)
	return err
}

// merge calls each with every row, in order.
func (r *Rows) merge(each func(key, value []byte)) error {
	var queue []*cursor // by key, then by age
	advance := func(c *cursor) error {
		if err := c.next(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		at, _ := slices.BinarySearchFunc(queue, c, func(a, b *cursor) int { return cmp.Or(bytes.Compare(a.key, b.key), cmp.Compare(a.age, b.age)) })
		queue = slices.Insert(queue, at, c)
		return nil
	}
	for age, run := range r.runs {
		if err := advance(&cursor{Reader: bufio.NewReaderSize(io.NewSectionReader(run, run.at, run.size), 64<<10), age: age}); err != nil {
			return err
		}
	}
	for len(queue) > 0 {
		c := queue[0]
		each(c.key, c.value)
		queue = slices.Delete(queue, 0, 1)
		if err := advance(c); err != nil {
			return err
		}
	}
	return nil
}

// A summer passes a body on, and keeps the checksum of each block.
type summer struct {
	out  *bufio.Writer // it remembers its first error
	size int
	sum  uint32 // of the block that is being written
	sums []byte
}

func (s *summer) write(b []byte) {
	s.out.Write(b)
	for len(b) > 0 {
		n := min(len(b), blockSize-s.size%blockSize)
		s.sum, s.size, b = crc32.Update(s.sum, crc32.IEEETable, b[:n]), s.size+n, b[n:]
		if s.size%blockSize == 0 {
			s.sums, s.sum = binary.LittleEndian.AppendUint32(s.sums, s.sum), 0
		}
	}
}

// Write writes the table's file. It may be called again, should that fail.
func (r *Rows) Write(w io.Writer, stamp Stamp) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endRun()
	r.records, r.places = nil, nil
	body := summer{out: bufio.NewWriterSize(w, 256<<10)}
	var slots, posts, last []byte
	err := r.merge(func(key, value []byte) {
		if slots == nil || !bytes.Equal(key, last) {
			if len(slots)/slotSize%postEvery == 0 {
				posts = binary.BigEndian.AppendUint64(posts, start(key))
			}
			slots, last = appendNumbers(slots, body.size, body.size+len(key)), append(last[:0], key...)
			body.write(key)
		}
		body.write(value)
	})
	count := len(slots) / slotSize
	body.write(appendNumbers(slots, body.size, body.size))
	if body.write(posts); body.size > math.MaxInt32 {
		return errors.New("the index is larger than the limit of 2 GiB")
	}
	if body.size%blockSize != 0 {
		body.sums = binary.LittleEndian.AppendUint32(body.sums, body.sum)
	}
	footer := append(appendNumbers([]byte(magic), format, count, body.size), stamp[:]...)
	body.out.Write(body.sums)
	body.out.Write(binary.LittleEndian.AppendUint32(footer, crc32.ChecksumIEEE(footer)))
	return cmp.Or(err, body.out.Flush())
}

// Encode returns the table's file, or one that Decode refuses.
func Encode(stamp Stamp, rows *Rows) []byte {
	var file bytes.Buffer
	if rows.Write(&file, stamp) != nil {
		return nil
	}
	return file.Bytes()
}
