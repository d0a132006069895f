package language

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// Random bytes seldom reach a rule. So a sentence is drawn from one, and the fuzzer's text takes the place of one of its words.
func FuzzGrammar(f *testing.F) {
	g, c := load(), fixture(catalogue.Apt)
	for i := range g.Rules {
		f.Add(uint16(i), uint64(i), []string{"", "vim", `"a b"`, "99999999999999999999", "-1", "%s\u202e", "../é"}[i%7])
	}
	f.Fuzz(func(t *testing.T, rule uint16, seed uint64, text string) {
		random, patterns := rand.New(rand.NewPCG(seed, 0)), g.Rules[int(rule)%len(g.Rules)].Patterns
		if len(patterns) == 0 || len(text) > 200 {
			return
		}
		pattern := match.Pattern{Text: strings.TrimPrefix(patterns[random.IntN(len(patterns))], "~"), Vocabulary: g.Words}
		words := strings.Fields(pattern.Sample(random))
		at := random.IntN(len(words) + 1)
		sentence := strings.Join(slices.Replace(words, at, min(at+1, len(words)), text), " ")

		reading, err := newReader(g, c).read(sentence)
		if err != nil {
			if fault.ExitCode(err) != 2 {
				t.Fatalf("%q: %v", sentence, err)
			}
			return
		}
		if err := action.Validate(reading.Action); err != nil {
			t.Fatalf("%q: %v", sentence, err)
		}
		if reading.changes() && reading.Exact && len(reading.Guesses)+len(reading.Missing)+len(reading.Unread) > 0 {
			t.Errorf("%q: exact, with doubts: %+v", sentence, reading)
		}
		said := fmt.Sprint(reading.Action, reading.Notes)
		if strings.Contains(said, "%!") && !strings.Contains(text, "%") || reading.changes() && plain.Text(said) != said {
			t.Errorf("%q: %q", sentence, said)
		}
	})
}
