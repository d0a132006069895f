package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
)

func jsonEscaped(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted[1 : len(quoted)-1])
}

func asciiEscaped(s string) (out string) {
	for _, unit := range utf16.Encode([]rune(s)) {
		out += fmt.Sprintf(`\u%04X`, unit)
	}
	return out
}

func wrap(s string, width int, gap string) (out string) {
	for ; len(s) > width; s = s[width:] {
		out += s[:width] + gap
	}
	return out + s
}

func disguises(v string) map[string]string {
	all := map[string]string{
		"plain": v, "JSON": jsonEscaped(v), "JSON in JSON": jsonEscaped(jsonEscaped(v)), `\u`: asciiEscaped(v),
		"query": url.QueryEscape(v), "path": url.PathEscape(v), "query twice": url.QueryEscape(url.QueryEscape(v)),
		"every byte in %": "%" + wrap(hex.EncodeToString([]byte(v)), 2, "%"), "JSON in a query": url.PathEscape(jsonEscaped(v)),
		"hex": hex.EncodeToString([]byte(v)), "HEX": fmt.Sprintf("%X", v), "dump": fmt.Sprintf("% x", v),
	}
	for shift := range 3 {
		for after := range 3 {
			padded := []byte("xy"[:shift] + v + "yz"[:after])
			std := base64.StdEncoding.EncodeToString(padded)
			name := fmt.Sprint("base64 ", shift, after)
			all[name], all[name+" URL"] = std, base64.RawURLEncoding.EncodeToString(padded)
			all[name+" in a query"], all[name+" wrapped in JSON"] = url.QueryEscape(std), jsonEscaped(wrap(std, 7, "\r\n"))
		}
	}
	return all
}

func awkwardValues() []string {
	return []string{"hunter22", `p"a\ss/w<o>rd &%41\n+é😀???>>>`, "line one\nline two\n\tthree"}
}

func TestAValueIsFoundInEveryDisguise(t *testing.T) {
	for _, v := range awkwardValues() {
		var m Matcher
		m.Add("other", []byte("some other value"))
		m.Add("<it>", []byte(v))
		for name, disguised := range disguises(v) {
			text := `{"a":"x\ty %20 «` + disguised + `» \u00e9"}`
			if label, _ := m.Find([]byte(text)); label != "<it>" {
				t.Errorf("%q as %s: found %q", v, name, label)
			}
			scrubbed := m.Scrub(text)
			before, after, _ := strings.Cut(scrubbed, "<it>")
			if _, still := m.Find([]byte(scrubbed)); still || !strings.HasPrefix(before, `{"a":"x\ty %20 «`) || !strings.HasSuffix(after, `» \u00e9"}`) {
				t.Errorf("%q as %s: scrubbed to %q", v, name, scrubbed)
			} else if !strings.HasPrefix(name, "base64") && scrubbed != strings.Replace(text, disguised, "<it>", 1) {
				t.Errorf("%q as %s: part of it is left in %q", v, name, scrubbed)
			}
		}
	}
}

func TestAPartOfAValueTellsAGuesserNothing(t *testing.T) {
	const v = "correct-horse-battery"
	var m Matcher
	m.Add("it", []byte(v))
	for n := 1; n < len(v); n++ {
		if text := v[:n] + "#" + v[n:]; m.Scrub(text) != text {
			t.Errorf("%q matches", text)
		}
	}
}

func TestOverlappingValuesLeaveNothingOfEither(t *testing.T) {
	var m Matcher
	m.Add("A", []byte("0123456789"))
	m.Add("B", []byte("6789abcdefgh"))
	if got := m.Scrub("<0123456789abcdefgh>"); got != "<A>" {
		t.Errorf("got %q", got)
	}
}

func TestAMaskerHidesAValueThatIsSplitAcrossWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, v := range awkwardValues() {
		var m Matcher
		m.Add("it", []byte(v))
		for _, name := range []string{"plain", "JSON", `\u`, "query", "hex", "base64 0 0"} {
			text := "data: " + disguises(v)[name] + "\n\n"
			var whole strings.Builder
			io.WriteString(m.Mask(&whole), text)
			for range 50 {
				var out strings.Builder
				masker := m.Mask(&out)
				for rest := text; rest != ""; {
					n := min(1+random.IntN(5), len(rest))
					io.WriteString(masker, rest[:n])
					rest = rest[n:]
				}
				// Not closed: the end of an event is never held back.
				if got := out.String(); got != whole.String() || len(got) != len(text) || !strings.Contains(got, "********") {
					t.Fatalf("%q as %s: got %q, whole %q", v, name, got, whole.String())
				}
			}
		}
	}
}

func TestAMaskerLetsNoDisguisedValueThroughWhereverTheStreamIsCut(t *testing.T) {
	for _, v := range awkwardValues() {
		var m Matcher
		m.Add("it", []byte(v))
		for name, disguised := range disguises(v) {
			text := "<" + disguised + ">\n"
			for cut := range len(text) {
				var out strings.Builder
				masker := m.Mask(&out)
				io.WriteString(masker, text[:cut])
				io.WriteString(masker, text[cut:])
				masker.Close()
				if _, found := m.Find([]byte(out.String())); found || out.Len() != len(text) {
					t.Fatalf("%q as %s, cut at %d: got %q", v, name, cut, out.String())
				}
			}
		}
	}
}

func TestAMaskerHidesAllOfAValueThatIsWrappedIntoLines(t *testing.T) {
	var m Matcher
	m.Add("it", []byte("correcthorsebattery"))
	var out strings.Builder
	masker := m.Mask(&out)
	for _, line := range []string{"a c\n", "correct\n", "horse\n", "battery\n"} {
		if io.WriteString(masker, line); !strings.HasPrefix(out.String(), "a c\n") {
			t.Errorf("an ordinary line was held back: %q", out.String())
		}
	}
	if want := "a c\n" + strings.Repeat("*", 21) + "\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func FuzzMatcher(f *testing.F) {
	for _, v := range awkwardValues() {
		f.Add(v, `\ud83d\u12 %4`, `\`)
	}
	f.Fuzz(func(t *testing.T, v, before, after string) {
		var m Matcher
		m.Add("", []byte(v))
		text := before + "." + url.PathEscape(v) + "." + after
		if _, found := m.Find([]byte(text)); found != (len(v) >= MinLength) || found == (m.Scrub(text) == text) {
			t.Errorf("found %v, and scrubbed to %q", found, m.Scrub(text))
		}
		io.WriteString(m.Mask(io.Discard), text)
	})
}
