package store

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTableHoldsExactlyItsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.MapOf(rapid.StringN(0, 4, -1), rapid.SliceOf(rapid.Byte())).Draw(t, "rows")
		table, err := Decode(encode(Stamp{7}, rows))
		if err != nil || table.Stamp != (Stamp{7}) {
			t.Fatal(err)
		}
		for key, want := range rows {
			if got := table.Get(key); !bytes.Equal(got, want) {
				t.Fatalf("%q: got %q", key, got)
			}
		}
		if got := table.Get("longer than any"); got != nil {
			t.Fatalf("got %q for a key that is not there", got)
		}
	})
}

func encode(stamp Stamp, rows map[string][]byte) []byte {
	r := NewRows("")
	for key, value := range rows {
		r.Add(key, value)
	}
	return Encode(stamp, r)
}

func TestRowsComeOutTheSameWhereverTheyWereKept(t *testing.T) {
	dirs := []string{t.TempDir(), "", t.TempDir() + "/absent"}
	rapid.Check(t, func(t *rapid.T) {
		r, want := NewRows(rapid.SampledFrom(dirs).Draw(t, "dir")), map[string][]byte{}
		defer r.Close()
		r.runSize = rapid.IntRange(1, 200).Draw(t, "run")
		for i, key := range rapid.SliceOf(rapid.StringMatching(`(eightlong)?[ab\x00]{0,2}`)).Draw(t, "keys") {
			r.Add(key, []byte{byte(i)})
			want[key] = append(want[key], byte(i))
		}
		if file := Encode(Stamp{}, r); !bytes.Equal(file, encode(Stamp{}, want)) || !bytes.Equal(file, Encode(Stamp{}, r)) {
			t.Fatalf("got %q for %q", file, want)
		}
	})
}

// readAll reports whether the file was refused, and fails if it gives a wrong answer.
func readAll(t *testing.T, file []byte, rows map[string][]byte) (refused bool) {
	defer func() {
		if cause := recover(); cause == ErrDamaged {
			refused = true
		} else if cause != nil {
			panic(cause)
		}
	}()
	table, err := Decode(file)
	if err != nil {
		return true
	}
	for key, want := range rows {
		if got := table.Get(key); want != nil && !bytes.Equal(got, want) {
			t.Fatalf("%q: got %q", key, got)
		}
	}
	return false
}

func TestAnyChangedByteOrCutIsFound(t *testing.T) {
	rows := map[string][]byte{}
	for i := range 40 {
		rows[fmt.Sprint("key", i)] = bytes.Repeat([]byte{byte(i)}, 60)
	}
	file := encode(Stamp{}, rows)
	if readAll(t, file, rows) {
		t.Fatal("a whole file was refused")
	}
	for i := range file {
		changed := bytes.Clone(file)
		changed[i] ^= 0x10
		if !readAll(t, changed, rows) || !readAll(t, file[:i], rows) {
			t.Fatalf("damage at byte %d went unseen", i)
		}
	}
}

func TestASignpostThatIsDamagedAfterItWasReadHidesNoKey(t *testing.T) {
	const count, inABlock = 30000, blockSize / postSize * postEvery
	rows := map[string][]byte{}
	for i := range count {
		rows[fmt.Sprintf("%08d", i)] = []byte{1}
	}
	whole := encode(Stamp{}, rows)
	for _, fill := range []byte{0, 0xff} {
		for i := 0; i < count; i += inABlock / 4 {
			table, _ := Decode(bytes.Clone(whole))
			table.read(0, len(table.body))
			copy(table.body[(table.posts/blockSize+2)*blockSize:], bytes.Repeat([]byte{fill}, blockSize))
			func() {
				defer func() {
					if cause := recover(); cause != nil && cause != ErrDamaged {
						panic(cause)
					}
				}()
				if table.Get(fmt.Sprintf("%08d", i)) == nil {
					t.Errorf("a block of %#x hides key %d", fill, i)
				}
			}()
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(Stamp{}, map[string][]byte{"a": {1}, "b": {2}}))
	f.Fuzz(func(t *testing.T, file []byte) { readAll(t, file, map[string][]byte{"a": nil, "z": nil}) })
}

func TestKeysAreFoundAmongManyThatBeginAlike(t *testing.T) {
	rows := map[string][]byte{}
	for i := range 1000 {
		rows[fmt.Sprint([]string{"", "eightlong", "short", "z\x00"}[i%4], i)] = fmt.Append(nil, i)
	}
	table, _ := Decode(encode(Stamp{}, rows))
	for key, want := range rows {
		if got := table.Get(key); !bytes.Equal(got, want) || table.Get(key+"\x00") != nil {
			t.Fatalf("%q: got %q", key, got)
		}
	}
	for prefix, want := range map[string]int{"": 1000, "eight": 250, "eightlong": 250, "short": 250, "z": 250, "f": 0, "zz": 0} {
		if got := len(slices.Collect(table.Keys(prefix))); got != want {
			t.Errorf("%d keys begin with %q, want %d", got, prefix, want)
		}
	}
}
