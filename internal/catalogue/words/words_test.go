package words

import (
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
