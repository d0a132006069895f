// Package seal ties a journal to a TPM counter. A chain cannot show that its
// end was cut off; a counter that only rises can.
package seal

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/journal"
)

// The results of seal records.
const (
	sealing      = "sealing" // the counter is about to go to Next, so a power cut there is no alarm
	sealed       = "sealed"
	broken       = "broken"
	acknowledged = "acknowledged"
)

// A state is the data of a seal record. Each holds all of it, so the last is enough to start from.
type state struct {
	Length uint64 `json:"length"` // of the journal before this record,
	Head   string `json:"head"`   // and its hash then

	Counter   uint64 `json:"counter"`
	Next      uint64 `json:"next,omitzero"`
	CounterID string `json:"counter_id,omitempty"`
	Chip      string `json:"chip,omitempty"`
	ChipOwner string `json:"chip_owner,omitempty"`
	Begun     string `json:"begun,omitempty"` // the counter of a first seal during which the chip fell silent

	Alarm  string `json:"alarm,omitempty"` // the first break that is not acknowledged
	Absent bool   `json:"absent,omitzero"` // the owner knows that the TPM has gone
}

// A mark is a seal record where it stands. The zero value is none.
type mark struct {
	Seq    uint64 `json:"seq"`
	Prev   string `json:"prev"`
	Result string `json:"result"`
	Detail string `json:"detail"`
	Data   state  `json:"data"`
}

// parse returns a seal record, and what is wrong with its claims about its place.
func parse(line []byte) (m mark, problem string) {
	switch err := json.Unmarshal(line, &m); {
	case err != nil:
		return m, "a seal record cannot be read"
	case m.Data.Length != m.Seq-1 || m.Data.Head != m.Prev:
		return m, fmt.Sprintf("the records before the seal at record %d are not those that it sealed", m.Seq)
	}
	return m, ""
}

// An Audit checks each seal against its place and its predecessor, as journal.Verify reads them.
type Audit struct {
	last    mark
	problem string // the first since the last acknowledgement
}

// Problem is the first fault since the last acknowledgement, or "".
func (a *Audit) Problem() string { return a.problem }

// Each is for journal.Verify.
func (a *Audit) Each(line []byte, _ journal.Head) {
	if !journal.Is(line, journal.Seal) {
		return
	}
	m, problem := parse(line)
	switch was, now := a.last.Data, m.Data; {
	case m.Result == acknowledged:
		a.problem = ""
	case problem != "" || a.last.Seq == 0:
	case was.Alarm != "" && now.Alarm == "":
		problem = was.Alarm
	case a.last.Result == broken || was.CounterID == "" && was.Begun != "":
	case now.CounterID != was.CounterID || now.Counter < was.Counter || now.Counter > max(was.Counter, was.Next):
		problem = fmt.Sprintf("the seal at record %d does not follow from the one at record %d", m.Seq, a.last.Seq)
	}
	if a.last = m; a.problem == "" {
		a.problem = problem
	}
}

// unreachable says what it means that the TPM could not be read. One that
// is there and does not answer has said nothing against the journal.
func (s state) unreachable(path string, err error) string {
	switch {
	case s.CounterID == "" || s.Absent:
		return ""
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("the journal was sealed, and the TPM at %q has gone missing", path)
	case errors.Is(err, errForeign):
		return remade
	}
	return ""
}

// against compares the last seal with the chip.
func (s state) against(c chip, r reading, records uint64) string {
	switch {
	case s.Begun != "" && s.Begun == r.id:
		return ""
	case s.CounterID == "" && records > 0 && r.value > 0:
		return "the journal has no seal, though this TPM has sealed one: its seals were cut off, or it comes from elsewhere"
	case s.CounterID == "":
		return ""
	case r.id != s.CounterID || r.value == 0:
	case r.value > max(s.Counter, s.Next):
		return fmt.Sprintf("the journal has lost records: its last seal is at %d, and the TPM's counter at %d", s.Counter, r.value)
	case r.value < s.Counter:
		return fmt.Sprintf("the TPM has gone back in time: its counter is at %d, and the last seal at %d", r.value, s.Counter)
	default:
		return ""
	}
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch endorsement, owner := c.seeds(); {
	case differ(endorsement, s.Chip):
		return "the journal was sealed to another TPM: the disk was copied or moved, or the chip replaced"
	case differ(owner, s.ChipOwner):
		return "the TPM has been cleared since the last seal"
	case r.id == "":
		return "reeve's counter has been removed from the TPM"
	}
	return remade
}

const remade = "reeve's counter was removed from the TPM and made again"
