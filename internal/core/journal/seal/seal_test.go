package seal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-tpm/legacy/tpm2"

	"reeve/internal/core/journal"
	"reeve/test/swtpm"
)

// A rig is a journal on a real swtpm: a first seal, and three changes of three lines each.
type rig struct {
	*testing.T
	Sealer
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t, Sealer{Journal: journal.At(filepath.Join(t.TempDir(), "journal.jsonl")), TPM: swtpm.Start(t)}}
	r.start()
	for range 3 {
		r.change()
	}
	r.wants("")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() Status {
	status, err := r.Seal()
	r.must(err)
	return status
}

func (r *rig) change() {
	_, err := r.Journal.Append(journal.Record{Kind: journal.Outcome, Detail: "honest"})
	r.must(err)
	r.start()
}

// wants verifies, and fails unless the break has that text, or there is none for "".
func (r *rig) wants(text string) Status {
	r.Helper()
	var audit Audit
	report, err := r.Journal.Verify(audit.Each)
	r.must(err)
	r.must(report.Err())
	status, err := r.Check(&audit)
	r.must(err)
	if !strings.Contains(status.Broken, text) || text == "" && status.Broken != "" {
		r.Fatalf("want %q, got %+v", text, status)
	}
	return status
}

func (r *rig) lines() [][]byte {
	data, err := os.ReadFile(r.Journal.Path())
	r.must(err)
	return slices.Collect(bytes.Lines(data))
}

func (r *rig) keep(lines int) {
	r.must(os.WriteFile(r.Journal.Path(), bytes.Join(r.lines()[:lines], nil), 0o644))
}

func (r *rig) drive(use func(chip) error) {
	c, err := open(r.TPM)
	r.must(err)
	defer c.Close()
	r.must(use(c))
}

func increment(c chip) error { _, err := c.increment(); return err }
func undefine(c chip) error  { return tpm2.NVUndefineSpace(c, "", tpm2.HandleOwner, Index) }

// rechain edits the records and gives them true hashes, and with claims, the seals true claims.
func (r *rig) rechain(claims bool) {
	lines := r.lines()
	r.keep(0)
	for _, line := range lines {
		var record journal.Record
		r.must(json.Unmarshal(line, &record))
		record.Detail = strings.ReplaceAll(record.Detail, "honest", "forged")
		_, err := r.Journal.AppendAfter(func(head journal.Head) (_ journal.Record, err error) {
			if m, _ := parse(line); claims && record.Kind == journal.Seal {
				m.Data.Head = head.Hash()
				record.Data, err = json.Marshal(m.Data)
			}
			return record, err
		})
		r.must(err)
	}
}

func TestInvariant8EachBreakOfTheSealHasItsOwnMessageUntilAcknowledged(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(*rig)
		want   string
	}{
		"the last change cut off":            {func(r *rig) { r.keep(7) }, "lost records"},
		"cut back to an older announcement":  {func(r *rig) { r.keep(6) }, "lost records"},
		"a restored backup without the note": {func(r *rig) { r.keep(1); os.Remove(r.note()) }, "lost records"},
		"a re-chained edit":                  {func(r *rig) { r.rechain(false) }, "not those that it sealed"},
		"a copied image":                     {func(r *rig) { r.TPM = swtpm.Start(r.T) }, "another TPM"},
		"a missing TPM":                      {func(r *rig) { r.TPM += "-gone" }, "gone missing"},
		"a removed counter":                  {func(r *rig) { r.drive(undefine) }, "has been removed"},
		"a counter made again":               {func(r *rig) { r.drive(undefine); r.drive(chip.define); r.drive(increment) }, "made again"},
		"something else in its place": {func(r *rig) {
			r.drive(undefine)
			r.drive(func(c chip) error {
				return tpm2.NVDefineSpace(c, tpm2.HandleOwner, Index, "", "", nil, tpm2.AttrAuthWrite|tpm2.AttrAuthRead, 8)
			})
		}, "made again"},
		"every seal gone": {func(r *rig) { r.keep(0); r.Journal.Append(journal.Record{Kind: journal.Outcome}) }, "has no seal"},
		"a cleared chip": {func(r *rig) {
			r.drive(func(c chip) error {
				return tpm2.Clear(c, tpm2.HandleLockout, tpm2.AuthCommand{Session: tpm2.HandlePasswordSession, Attributes: tpm2.AttrContinueSession})
			})
		}, "cleared"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.tamper(r)
			for range 2 {
				if status := r.start(); !strings.Contains(status.Broken, c.want) {
					t.Fatalf("a start says %+v", status)
				}
				r.change()
				r.wants(c.want)
			}
			if n := bytes.Count(bytes.Join(r.lines(), nil), []byte(`"result":"broken"`)); n != 1 {
				t.Errorf("the break is on record %d times", n)
			}
			_, err := r.Acknowledge("alice")
			r.must(err)
			r.change()
			r.wants("")
		})
	}
}

func TestAPowerCutIsNoAlarmAndItsAllowanceHidesNoCut(t *testing.T) {
	r := newRig(t)
	r.keep(9) // after the increment, and before its seal
	r.start()
	r.wants("")
	announced := len(r.lines()) + 1
	next := r.wants("")
	m, _ := parse(r.lines()[announced-2])
	m.Data.Next = m.Data.Counter + 1
	r.must((&session{Sealer: r.Sealer}).write(journal.Record{Result: sealing}, m.Data)) // and before the increment
	if r.wants("") != next {
		t.Error("a check moved the counter")
	}
	r.change()
	r.wants("")
	r.keep(announced)
	r.wants("lost records")
}

func TestAFreshJournalOnAUsedChipBeginsWithItsSealAndIdleStartsSpareTheChip(t *testing.T) {
	r := newRig(t)
	r.Journal = journal.At(filepath.Join(t.TempDir(), "journal.jsonl"))
	first := r.start()
	if again := r.start(); again != first || len(r.lines()) != 1 || !strings.HasPrefix(r.wants("").Text, "sealed") {
		t.Errorf("%+v, then %+v, in %s", first, again, r.lines())
	}
}

func TestInvariant8AWitnessCatchesWhatTheSealMisses(t *testing.T) {
	for name, tamper := range map[string]func(*rig){
		"a root that drives the TPM": func(r *rig) {
			m, _ := parse(r.lines()[3])
			r.keep(4)
			r.drive(func(c chip) error { now, err := c.read(); m.Data.Next = now.value; return err })
			r.must((&session{Sealer: r.Sealer}).write(journal.Record{Result: sealing}, m.Data))
		},
		"an edit that keeps the last seal's counter": func(r *rig) { r.rechain(true) },
		"a journal erased whole":                     func(r *rig) { r.keep(0) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			witness, err := r.Journal.Witness()
			r.must(err)
			tamper(r)
			r.start()
			r.wants("")
			if _, err := r.Journal.Holds(witness); err == nil {
				t.Error("the witness line still holds")
			}
		})
	}
}

func TestTheLastSealIsFoundBehindManyRecords(t *testing.T) {
	r := newRig(t)
	for range 20 {
		_, err := r.Journal.Append(journal.Record{Kind: journal.Proposal, Request: strings.Repeat(`,"kind":"seal" `, 2000)})
		r.must(err)
	}
	if line, err := r.Journal.Last(journal.Seal); err != nil || string(line)+"\n" != string(r.lines()[9]) {
		t.Errorf("got %.200s, %v", line, err)
	}
}

// forge appends a seal whose claims about its place are true, and whose state is the last one's, edited.
func (r *rig) forge(edit func(*state)) {
	line, err := r.Journal.Last(journal.Seal)
	r.must(err)
	m, _ := parse(line)
	edit(&m.Data)
	r.must((&session{Sealer: r.Sealer}).write(journal.Record{Result: sealed}, m.Data))
}

func TestAChipThatWentBackIsNamed(t *testing.T) {
	r := newRig(t)
	r.forge(func(s *state) { s.Counter += 5 })
	if status := r.start(); !strings.Contains(status.Broken, "gone back in time") {
		t.Errorf("got %+v", status)
	}
}

func TestASealMustFollowFromTheOneBefore(t *testing.T) {
	t.Run("a cut, and then a seal that agrees with the chip", func(t *testing.T) {
		r := newRig(t)
		r.keep(4)
		r.forge(func(s *state) { s.Counter += 2 })
		r.wants("does not follow")
	})
	t.Run("an alarm dropped without an acknowledgement", func(t *testing.T) {
		r := newRig(t)
		r.keep(7)
		r.wants("lost records")
		r.forge(func(s *state) { s.Alarm = "" })
		r.wants("lost records")
	})
}

func TestAChipThatFallsSilentAtAnyCommandBreaksNoSeal(t *testing.T) {
	for _, first := range []bool{true, false} {
		t.Run(fmt.Sprint("first seal ", first), func(t *testing.T) {
			t.Parallel()
			for answers, whole := 0, false; !whole; answers++ {
				r := &rig{t, Sealer{Journal: journal.At(filepath.Join(t.TempDir(), "journal.jsonl")), TPM: swtpm.Start(t)}}
				if !first {
					r.change()
				}
				sound := r.TPM
				r.TPM = swtpm.Failing(t, sound, answers)
				r.change()
				r.wants("")
				whole = bytes.Contains(r.lines()[len(r.lines())-1], []byte(`"result":"sealed"`))
				r.TPM = sound
				r.change()
				if status := r.wants(""); !strings.HasPrefix(status.Text, "sealed") {
					t.Fatalf("after silence from command %d: %+v", answers+1, status)
				}
			}
		})
	}
}

func TestASilentChipIsSaidToBeSoAndHidesACutOnlyUntilItAnswers(t *testing.T) {
	r := newRig(t)
	sound := r.TPM
	r.TPM = swtpm.Failing(t, sound, 0)
	r.keep(7)
	r.change()
	if status := r.wants(""); !status.Unchecked || !strings.Contains(status.Text, "does not answer") {
		t.Errorf("got %+v", status)
	}
	r.TPM = sound
	r.wants("lost records")
}
