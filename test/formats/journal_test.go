package formats

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/core/journal"
	"reeve/internal/core/journal/seal"
	"reeve/test/swtpm"
)

func journalSample(t *testing.T) (j journal.Journal, witness string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/1/journal")); err != nil {
		t.Fatal(err)
	}
	line, _ := os.ReadFile(filepath.Join(dir, "witness"))
	return journal.At(filepath.Join(dir, "journal.jsonl")), string(line)
}

func TestAJournalOfFormat1IsWholeAndCanBeContinued(t *testing.T) {
	j, witness := journalSample(t)
	var audit seal.Audit
	var got []string
	report, err := j.Verify(func(line []byte, head journal.Head) {
		audit.Each(line, head)
		var r struct {
			Format int    `json:"format"`
			Seq    uint64 `json:"seq"`
			Prev   string `json:"prev"`
			journal.Record
			Hash string `json:"hash"`
		}
		if err := json.Unmarshal(line, &r, json.RejectUnknownMembers(true)); err != nil {
			t.Error(err)
		}
		got = append(got, strings.Join(strings.Fields(strings.Join([]string{string(r.Kind), r.Result, r.Account, r.Request}, " ")), " "))
	})
	if err != nil || report.Err() != nil || report.Torn || audit.Problem() != "" {
		t.Fatalf("got %+v, %v, %q", report, err, audit.Problem())
	}
	want := []string{
		"seal sealed", "proposal alice I need “rg”", "decision confirmed alice", "outcome applied alice", "seal sealing", "seal sealed",
		"torn", "setting airgap on alice", "seal broken", "seal sealed", "seal acknowledged alice",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := j.Append(journal.Record{Kind: journal.Outcome}); err != nil {
		t.Fatal(err)
	}
	if report, err := j.Holds(witness); err != nil || report.Err() != nil || report.Records != 12 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestASealOfFormat1StillNamesItsChipAndCounter(t *testing.T) {
	j, _ := journalSample(t)
	var audit seal.Audit
	j.Verify(audit.Each)
	status, err := seal.Sealer{Journal: j, TPM: swtpm.Start(t)}.Check(&audit)
	if err != nil || !strings.Contains(status.Broken, "sealed to another TPM") {
		t.Errorf("got %+v, %v", status, err)
	}
	if seal.Index != 0x01b7ee5e {
		t.Error("chips hold the counter at the index that the first release used")
	}
}

func TestAJournalOfALaterFormatIsNeitherAccusedNorContinued(t *testing.T) {
	j, _ := journalSample(t)
	data, _ := os.ReadFile(j.Path())
	data = append(data, `{"format":2,"seq":12,"digest":"…"}`+"\n"...)
	os.WriteFile(j.Path(), data, 0o644)
	_, reading := j.Verify(nil)
	_, writing := j.Append(journal.Record{Kind: journal.Outcome})
	for _, err := range []error{reading, writing} {
		if err == nil || !strings.Contains(err.Error(), "a newer reeve wrote it (format 2)") {
			t.Errorf("got %v", err)
		}
	}
	if after, _ := os.ReadFile(j.Path()); !bytes.Equal(after, data) {
		t.Error("the journal was written to")
	}
}
