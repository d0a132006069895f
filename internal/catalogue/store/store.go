// Package store is a sorted table of keys and values in one file, made to be
// memory-mapped: opening it reads only its footer, and each block is checked
// against its checksum when it is first touched.
//
// All numbers are little-endian and 32 bits wide. The file holds:
//
//	body    each key and its value; then a slot (key offset, value offset) for each key, and one more;
//	        then a signpost, the first 8 bytes, for every 64th key
//	sums    a CRC-32 for each block of the body
//	footer  magic, format, number of keys, length of the body, stamp, checksum of these
package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"sort"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	magic      = "reevecat"
	format     = 3
	stampAt    = len(magic) + 12
	footerSize = stampAt + len(Stamp{}) + 4
	slotSize   = 8
	blockSize  = 1024

	// Each page that a search touches costs it a fault, so it reads the few pages of signposts before any key.
	postSize  = 8
	postEvery = 64
)

// A Stamp identifies what a table was made from.
type Stamp [32]byte

// ErrDamaged is the error for a file that is not a whole table of this format.
// Get panics with it, since any read may be the one that finds out.
var ErrDamaged = errors.New("the index is damaged")

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	return b
}

func number(b []byte) int { return int(binary.LittleEndian.Uint32(b)) }

func postsSize(count int) int { return (count + postEvery - 1) / postEvery * postSize }

// start is the beginning of a key, as a number that sorts as the keys do.
func start[T string | []byte](key T) uint64 {
	var b [postSize]byte
	copy(b[:], key)
	return binary.BigEndian.Uint64(b[:])
}

func sumsSize(body int) int { return (body + blockSize - 1) / blockSize * 4 }

// A Table is an open file. It is not safe for concurrent use.
type Table struct {
	Stamp Stamp

	count        int
	slots, posts int // where they begin
	body, sums   []byte
	checked      []uint64 // a bit for each block
	mapping      []byte
}

// Decode returns the table in a file's bytes, which it keeps.
func Decode(file []byte) (*Table, error) {
	end := len(file) - footerSize
	if end < 0 {
		return nil, ErrDamaged
	}
	footer := file[end:]
	if string(footer[:len(magic)]) != magic || number(footer[len(magic):]) != format ||
		binary.LittleEndian.Uint32(footer[footerSize-4:]) != crc32.ChecksumIEEE(footer[:footerSize-4]) {
		return nil, ErrDamaged
	}
	count, size := number(footer[len(magic)+4:]), number(footer[len(magic)+8:])
	if size < 0 || end != size+sumsSize(size) || count < 0 || count >= (size-postsSize(count))/slotSize {
		return nil, ErrDamaged
	}
	return &Table{
		Stamp:   Stamp(footer[stampAt:]),
		count:   count,
		slots:   size - postsSize(count) - (count+1)*slotSize,
		posts:   size - postsSize(count),
		body:    file[:size],
		sums:    file[size:end],
		checked: make([]uint64, size/blockSize/64+1),
	}, nil
}

// Open maps the file at path. Replace such a file by renaming, never in place.
func Open(path string) (*Table, error) {
	// Not os.Open, which would start the runtime's poller for nothing.
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil || info.Size < int64(footerSize) {
		return nil, ErrDamaged
	}
	mapping, err := unix.Mmap(fd, 0, int(info.Size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	t, err := Decode(mapping)
	if err != nil {
		unix.Munmap(mapping)
		return nil, err
	}
	t.mapping = mapping
	return t, nil
}

// Close ends the life of every slice that the table has returned, and leaves it empty.
func (t *Table) Close() error {
	if t == nil {
		return nil
	}
	mapping := t.mapping
	if *t = (Table{}); mapping == nil {
		return nil
	}
	return unix.Munmap(mapping)
}

// Get returns the value of a key, or nil. The caller must not change it.
func (t *Table) Get(key string) []byte {
	if i := t.seek(key); i < t.count && string(t.key(i)) == key {
		return t.value(i)
	}
	return nil
}

// Keys yields the keys that begin with prefix, in order.
func (t *Table) Keys(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := t.seek(prefix); i < t.count; i++ {
			if key := string(t.key(i)); !strings.HasPrefix(key, prefix) || !yield(key) {
				return
			}
		}
	}
}

// seek returns the place of the first key that is not before that one.
func (t *Table) seek(key string) int {
	sought, posts := start(key), postsSize(t.count)/postSize
	post := func(i int) uint64 { return binary.BigEndian.Uint64(t.read(t.posts+i*postSize, t.posts+(i+1)*postSize)) }
	from := max(sort.Search(posts, func(i int) bool { return post(i) >= sought })-1, 0) * postEvery
	to := min(sort.Search(posts, func(i int) bool { return post(i) > sought })*postEvery, t.count)
	for _, i := range [...]int{from / postEvery, to / postEvery} {
		if i < posts { // a wrong signpost would hide the key, so its block is checked anew
			block := (t.posts + i*postSize) / blockSize
			t.checked[block/64] &^= 1 << (block % 64)
			post(i)
		}
	}
	return from + sort.Search(to-from, func(i int) bool { return string(t.key(from+i)) >= key })
}

func (t *Table) key(i int) []byte {
	slots := t.read(t.slots+i*slotSize, t.slots+(i+2)*slotSize)
	return t.read(number(slots), number(slots[4:]))
}

func (t *Table) value(i int) []byte {
	slots := t.read(t.slots+i*slotSize, t.slots+(i+2)*slotSize)
	return t.read(number(slots[4:]), number(slots[slotSize:]))
}

// read is the only way into the body.
func (t *Table) read(from, to int) []byte {
	if from < 0 || from > to || to > len(t.body) {
		panic(ErrDamaged)
	}
	for block := from / blockSize; block*blockSize < to; block++ {
		word, bit := &t.checked[block/64], uint64(1)<<(block%64)
		if *word&bit != 0 {
			continue
		}
		data := t.body[block*blockSize : min((block+1)*blockSize, len(t.body))]
		if crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(t.sums[block*4:]) {
			panic(ErrDamaged)
		}
		*word |= bit
	}
	return t.body[from:to:to]
}
