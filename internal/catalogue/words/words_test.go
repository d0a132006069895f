package words

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFormsOfAWordShareAStemAndOthersDoNot(t *testing.T) {
	seen := map[string]string{}
	for _, forms := range []string{
		"edit editor Editors editing", "manage manager management managing", "scan scanner scanning", "library libraries",
		"analyse analyzer analyser", "emulator emulation emulate", "drive drives", "driver drivers", "news", "new", "movie movies",
		"note notes", "not", "server servers", "café cafe",
	} {
		stems := slices.Compact(Terms(forms))
		if len(stems) != 1 || seen[stems[0]] != "" {
			t.Errorf("%s: stems %q, shared with %q", forms, stems, seen[stems[0]])
		}
		seen[stems[0]] = forms
	}
}

func TestFoldKeepsWhatTellsNamesApart(t *testing.T) {
	for name, want := range map[string]string{"Node.js": "nodejs", "7‑Zip": "7zip", "Ｇ++": "g++", "Déjà Dup": "dejadup"} {
		if got := Fold(name); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDistanceCountsASwapAsOne(t *testing.T) {
	for word, want := range map[string]int{"ripgrep": 0, "ripgerp": 1, "rigrep": 1, "ripgreps": 1, "ripgrap": 1, "irpgerp": 2, "grep": 3} {
		if got := NewSpeller(word).Distance([]byte("ripgrep"), 3); got != want {
			t.Errorf("%s: got %d", word, got)
		}
	}
}

// byTable is the distance as its definition has it.
func byTable(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if d[i][j] = max(i, j); i == 0 || j == 0 {
				continue
			}
			if d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1; a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

func TestDistanceAgreesWithTheTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(most int) (w string) {
		for range 1 + random.IntN(most) {
			w += string(rune('a' + random.IntN(3)))
		}
		return w
	}
	for i := range 4000 {
		most := []int{6, MaxTyped}[i%2]
		typed, other := word(most), word(most)
		if got, want := NewSpeller(typed).Distance([]byte(other), MaxTyped), byTable(typed, other); got != want {
			t.Fatalf("%s to %s: got %d, want %d", typed, other, got, want)
		}
	}
}
