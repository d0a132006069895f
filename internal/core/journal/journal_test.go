package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// filled returns a journal of n records, and its lines.
func filled(t testing.TB, n int) (Journal, []string) {
	j := At(filepath.Join(t.TempDir(), "journal.jsonl"))
	for i := range n {
		if _, err := j.Append(Record{Kind: Proposal, Request: fmt.Sprint("request ", i+1)}); err != nil {
			t.Fatal(err)
		}
	}
	data, _ := os.ReadFile(j.path)
	return j, slices.Collect(strings.Lines(string(data)))
}

func rewrite(j Journal, lines ...string) {
	os.Remove(j.path)
	os.WriteFile(j.path, []byte(strings.Join(lines, "")), 0o644)
}

// rehash gives a line the hash that its content has.
func rehash(line string) string {
	body := line[:len(line)-closing-1]
	return fmt.Sprintf("%s%s%s\"}\n", body, hashKey, digest([]byte(body)))
}

func TestTheFirstBrokenRecordIsNamed(t *testing.T) {
	j, l := filled(t, 5)
	edit := func(line string) string { return strings.Replace(line, "request ", "reqvest ", 1) }
	for name, c := range map[string]struct {
		lines []string
		want  Break
	}{
		"edited":            {[]string{l[0], l[1], edit(l[2]), l[3], edit(l[4])}, Break{3, "changed"}},
		"last edited":       {[]string{l[0], l[1], l[2], l[3], edit(l[4])}, Break{5, "changed"}},
		"edited and hashed": {[]string{l[0], rehash(edit(l[1])), l[2], l[3], l[4]}, Break{2, "changed"}},
		"cut in the middle": {[]string{l[0], l[1][:60] + "\n", l[2]}, Break{2, "changed"}},
		"last cut, ended":   {[]string{l[0], l[1][:60] + "\n"}, Break{2, "changed"}},
		"rubbish at end":    {[]string{l[0], "rubbish"}, Break{2, "changed"}},
		"removed":           {[]string{l[0], l[2], l[3], l[4]}, Break{2, "removed"}},
		"first removed":     {l[1:], Break{1, "removed"}},
		"swapped":           {[]string{l[0], l[1], l[3], l[2], l[4]}, Break{3, "reordered"}},
		"repeated":          {[]string{l[0], l[1], l[1], l[2]}, Break{3, "inserted"}},
		"line added":        {[]string{l[0], "note\n", l[1]}, Break{2, "inserted"}},
	} {
		rewrite(j, c.lines...)
		for _, check := range []func() (Report, error){j.Glance, func() (Report, error) { return j.Verify(nil) }} {
			if report, err := check(); err != nil || report.Break == nil || *report.Break != c.want || report.Torn {
				t.Errorf("%s: got %+v %v, %v; want %v", name, report, report.Break, err, c.want)
			}
		}
		j.Append(Record{Kind: Outcome})
		if report, _ := j.Glance(); report.Break == nil {
			t.Errorf("%s: a later record hid the break", name)
		}
	}
}

func TestATornLineIsNotTamperingAtAnyLength(t *testing.T) {
	j, l := filled(t, 2)
	for cut := 1; cut < len(l[1])-1; cut += 7 {
		for _, zeros := range []string{"", "\x00\x00"} {
			rewrite(j, l[0], l[1][:cut]+zeros)
			if report, _ := j.Verify(nil); !report.Torn || report.Break != nil || report.Records != 1 {
				t.Fatalf("cut at %d: got %+v", cut, report)
			}
			j.Append(Record{Kind: Outcome})
			if report, _ := j.Verify(nil); report.Torn || report.Break != nil || report.Records != 3 {
				t.Fatalf("cut at %d, then appended: got %+v %v", cut, report, report.Break)
			}
		}
	}
	rewrite(j, l[0], strings.TrimSuffix(l[1], "\n"))
	j.Append(Record{Kind: Outcome})
	if report, _ := j.Verify(nil); report.Break != nil || report.Records != 3 {
		t.Errorf("a record that lacked only its line feed: got %+v", report)
	}
}

func TestAWitnessCatchesWhatTheChainCannot(t *testing.T) {
	j, l := filled(t, 4)
	witness, err := j.Witness()
	if err != nil {
		t.Fatal(err)
	}
	j.Append(Record{Kind: Outcome})
	for _, saved := range []string{witness, " “" + strings.ToUpper(witness) + "”\r\n", witness[:50] + "\n" + witness[50:]} {
		if _, err := j.Holds(saved); err != nil {
			t.Errorf("%q: %v", saved, err)
		}
	}
	_, other := filled(t, 5)
	for name, lines := range map[string][]string{"cut": l[:3], "erased": nil, "made anew": other} {
		rewrite(j, lines...)
		if report, err := j.Holds(witness); err == nil || report.Break != nil {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
	if _, err := j.Holds(witness[:40]); err == nil || !strings.Contains(err.Error(), "cannot read") {
		t.Errorf("half a line: got %v", err)
	}
}

func TestWritersDoNotForkTheChain(t *testing.T) {
	j, _ := filled(t, 0)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { At(j.path).Append(Record{Kind: Outcome}) })
	}
	writers.Wait()
	if report, _ := j.Verify(nil); report.Break != nil || report.Records != 20 {
		t.Errorf("got %+v", report)
	}
}

func TestACredentialDoesNotReachTheJournal(t *testing.T) {
	j, _ := filled(t, 0)
	token := "ghp_" + strings.Repeat("aB3x", 9)
	j.Append(Record{Kind: Proposal, Request: "use " + token, Detail: token, Action: []byte(`{"packages":["` + token + `"]}`)})
	if data, _ := os.ReadFile(j.path); len(data) == 0 || bytes.Contains(data, []byte(token)) {
		t.Errorf("got %s", data)
	}
}

func TestAnOutcomeIsRecordedHoweverLongItsReason(t *testing.T) {
	j, _ := filled(t, 0)
	for _, text := range []string{strings.Repeat("\x01", maxLine), strings.Repeat("é", maxLine)} {
		if _, err := j.Append(Record{Kind: Outcome, Request: text, Detail: text}); err != nil {
			t.Fatal(err)
		}
	}
	line, _ := j.Last(Outcome)
	if report, _ := j.Verify(nil); report.Records != 2 || !utf8.Valid(line) || !bytes.Contains(line, []byte(`é…"`)) {
		t.Errorf("got %+v, ending in %s", report, line)
	}
}

func FuzzVerify(f *testing.F) {
	_, l := filled(f, 3)
	f.Add([]byte(strings.Join(l, "")))
	f.Add([]byte(l[0] + l[1][:99]))
	f.Fuzz(func(t *testing.T, data []byte) {
		var seen uint64
		report, err := verify(bytes.NewReader(data), func(line []byte, head Head) {
			if seen++; head.Records != seen || rehash(string(line)+"\n") != string(line)+"\n" {
				t.Fatalf("passed %q as record %d", line, seen)
			}
		})
		if err != nil && !strings.Contains(err.Error(), "newer reeve") || report.Records > seen {
			t.Fatalf("got %+v, %v after %d records", report, err, seen)
		}
	})
}
