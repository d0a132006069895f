package main

import "testing"

const (
	header = "\x00asm\x01\x00\x00\x00" + "\x01\x05\x01\x60\x00\x01\x7f"
	// It imports w.sched_yield, and has one function that calls it.
	importing = header + "\x02\x11\x01\x01w\x0bsched_yield\x00\x00" + "\x03\x02\x01\x00" + "\x0a\x06\x01\x04\x00\x10\x00\x0b"
)

func TestImportBecomesTheFunctionOfTheSameIndex(t *testing.T) {
	const want = header + "\x03\x03\x02\x00\x00" + "\x0a\x0b\x02" + "\x04\x00\x41\x00\x0b" + "\x04\x00\x10\x00\x0b"
	if got, err := seal([]byte(importing)); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatCannotBeSealedIsAnError(t *testing.T) {
	for _, module := range []string{"ELF", importing[:len(importing)-1], header + "\x02\x08\x01\x01w\x01m\x02\x00\x01"} {
		if _, err := seal([]byte(module)); err == nil {
			t.Errorf("%q was sealed", module)
		}
	}
}

func FuzzSeal(f *testing.F) {
	f.Add([]byte(importing))
	f.Fuzz(func(t *testing.T, module []byte) {
		if once, err := seal(module); err == nil {
			if twice, err := seal(once); string(twice) != string(once) {
				t.Errorf("a sealed module changes when sealed again: %v", err)
			}
		}
	})
}
