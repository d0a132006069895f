package access

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
)

// A Place is where a rule stood: for each family, the IDs of the rules that came next. The first
// rule that matches decides, so one that comes back at the end of the table may decide nothing.
type Place [][]uint32

const maxNext = 256

// ruleID names a rule by its tuple less the verdict, as ufw tells one from another.
func ruleID(fields ...string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.ReplaceAll(strings.Join(fields, " "), "::/0", "0.0.0.0/0")))
}

// tuple spells the slot's rule as ufw's file does, less the verdict.
func (s Slot) tuple(family int) string {
	return fmt.Sprintf("%s %s %s any %[3]s in", s.Port.Protocol(), s.ports(), []string{"0.0.0.0/0", "::/0"}[family])
}

// Back returns the step that takes a step back.
func (t Table) Back(step SetRule) SetRule {
	was, _ := t.In(step.Slot)
	back := SetRule{Slot: step.Slot, Verdict: was.Verdict}
	if step.Verdict != "" || was.Verdict == "" {
		return back
	}
	back.Place = make(Place, len(t.Families))
	for i, rules := range t.Families {
		if at := slices.IndexFunc(rules, step.holds); at >= 0 {
			for _, r := range rules[at+1 : min(len(rules), at+1+maxNext)] {
				back.Place[i] = append(back.Place[i], r.ID)
			}
		}
	}
	return back
}

func (p Place) precedes(family int, r Rule) bool {
	return family < len(p) && slices.Contains(p[family], r.ID)
}

// reserved returns one of ufw's files with a line in the step's place, which ufw then rewrites as it does any rule whose
// verdict changes. `ufw insert` cannot reach every place: it works out IPv6's from IPv4's, and miscounts after a profile.
func (s *SetRule) reserved(text string, family int) string {
	if slices.ContainsFunc(parseRules(text), s.holds) {
		return text
	}
	lines := strings.SplitAfter(text, "\n")
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "### END RULES ###") ||
			slices.ContainsFunc(parseRules(line), func(r Rule) bool { return s.Place.precedes(family, r) })
	})
	if at < 0 {
		return text
	}
	// With another verdict than the step's, ufw has something to change, also when the step is repeated after a crash.
	verdict, _, logs := strings.Cut(s.Verdict, "_")
	if !logs {
		verdict += "_log"
	}
	line := fmt.Sprintf("### tuple ### %s %s comment=%s\n", verdict, s.tuple(family), hex.EncodeToString([]byte(mark)))
	return strings.Join(slices.Insert(lines, at, line), "")
}

// reserve puts that line in each family's file. Should ufw not then make a rule of it, release takes it out, since it would pass for one.
func (s *SetRule) reserve(families int) (release func() error, err error) {
	was := map[string][]byte{}
	release = func() (err error) {
		for path, text := range was {
			err = errors.Join(err, durable.Write(path, text, 0o640))
		}
		return err
	}
	for family, path := range ufwRules()[:families] {
		text, err := os.ReadFile(path)
		if err == nil {
			was[path] = text
			err = durable.Write(path, []byte(s.reserved(string(text), family)), 0o640)
		}
		if err != nil {
			return release, err
		}
	}
	return release, nil
}
