package seal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/core/journal"
)

// A Sealer seals one journal to one TPM. Several processes may use the pair.
type Sealer struct {
	Journal  journal.Journal
	TPM      string // a device, or a simulator's Unix socket
	ReadOnly bool   // it may not write the journal, and perhaps not open the TPM
}

// A Status is how the seal stands.
type Status struct {
	Text   string // such as "not sealed"
	Broken string // how it was broken, until that is acknowledged
	// Unchecked says that the journal has a seal, and the chip could not be asked about it.
	Unchecked bool
}

// NotSealed is the Text of a journal without a TPM.
const NotSealed = "not sealed"

// A session is one look at the journal and the chip, under the seal's lock.
type session struct {
	Sealer
	chip    chip
	trouble error // why the chip cannot be used
	reading reading
	last    mark
	records uint64
	problem string
}

// Check compares the last seal with the chip. A break that it finds, or that
// an audit of the whole journal found, goes on record. audit may be nil.
func (s Sealer) Check(audit *Audit) (Status, error) {
	return s.with(audit, func(*session) error { return nil })
}

// Seal is Check, and then seals the journal as it stands. To spare the chip,
// it leaves alone a journal that has had no record since its last seal.
func (s Sealer) Seal() (Status, error) {
	return s.with(nil, func(n *session) error {
		if n.trouble != nil || s.ReadOnly || n.last.Seq == n.records && n.last.Seq > 0 && n.last.Result != sealing {
			return nil
		}
		return n.seal()
	})
}

// Acknowledge records that the account knows of the break, if there is one.
func (s Sealer) Acknowledge(account string) (Status, error) {
	return s.with(nil, func(n *session) error {
		next := n.last.Data
		if next.Alarm == "" {
			return nil
		}
		record := journal.Record{Result: acknowledged, Detail: next.Alarm, Principal: "owner", Account: account}
		next.Alarm, next.Absent, n.problem = "", n.trouble != nil, ""
		return n.write(record, next)
	})
}

// The note is an empty file that says that the journal has seals. Without it,
// and without a counter, a long journal need not be searched for one.
func (s Sealer) note() string { return s.Journal.Path() + ".sealed" }

func (s Sealer) with(audit *Audit, then func(*session) error) (Status, error) {
	known := durable.Exists(s.note()) || audit != nil && audit.last.Seq > 0
	if _, err := os.Stat(s.TPM); !known && (s.ReadOnly || errors.Is(err, fs.ErrNotExist)) {
		return Status{Text: NotSealed}, nil
	}
	if !s.ReadOnly {
		unlock, err := durable.Lock(s.note() + ".lock")
		if err != nil {
			return Status{Text: "seal not checked"}, err
		}
		defer unlock()
	}
	n := &session{Sealer: s}
	if n.chip, n.trouble = open(s.TPM); n.trouble == nil {
		defer n.chip.Close()
		n.reading, n.trouble = n.chip.read()
	}
	err := n.look(known, audit)
	if s.ReadOnly && n.problem != "" && n.trouble == nil { // without the lock, a seal may have come between the two readings
		n.reading, n.trouble = n.chip.read()
		n.problem = ""
		err = n.look(known, audit)
	}
	if err == nil {
		err = n.raise()
	}
	if err == nil {
		err = then(n)
	}
	return n.status(), err
}

func (n *session) look(known bool, audit *Audit) error {
	head, err := n.Journal.Head()
	n.records = head.Records
	var line []byte
	if err == nil && (known || n.reading.value > 0) {
		line, err = n.Journal.Last(journal.Seal)
	}
	if err != nil {
		return fmt.Errorf("cannot read the journal: %w", err)
	} else if line != nil {
		n.last, n.problem = parse(line)
	}
	switch {
	case n.problem != "":
	case n.trouble == nil:
		n.problem = n.last.Data.against(n.chip, n.reading, n.records)
	default:
		n.problem = n.last.Data.unreachable(n.TPM, n.trouble)
	}
	if audit != nil && n.last.Data.Alarm == "" {
		n.problem = cmp.Or(n.problem, audit.problem)
	}
	return nil
}

// raise writes a break into the journal before any new seal, which would agree with the counter and hide it.
func (n *session) raise() error {
	if n.problem == "" || n.ReadOnly {
		return nil
	}
	if next := n.last.Data; n.last.Result != broken || n.last.Detail != n.problem {
		next.Alarm = cmp.Or(next.Alarm, n.problem)
		if err := n.write(journal.Record{Result: broken, Detail: n.problem}, next); err != nil {
			return err
		}
	}
	if n.trouble != nil {
		return nil
	}
	return n.seal()
}

func (n *session) seal() error {
	next := n.last.Data
	if n.last.Result == broken || next.CounterID == "" {
		// The seals begin, or begin again, from wherever the chip is.
		next = state{Alarm: next.Alarm}
		next.Chip, next.ChipOwner = n.chip.seeds()
	} else {
		// Go past any earlier announcement, so that a journal cut back to one is behind the chip.
		next.Counter, next.Next = n.reading.value, max(n.reading.value, next.Next)+1
		if err := n.write(journal.Record{Result: sealing}, next); err != nil {
			return err
		}
	}
	if n.reading.id == "" {
		if n.trouble = n.chip.define(); n.trouble == nil {
			n.reading, n.trouble = n.chip.read()
		}
	}
	id := n.reading.id
	for goal := max(n.reading.value+1, next.Next); n.trouble == nil && n.reading.value < goal; {
		n.reading, n.trouble = n.chip.increment()
	}
	if n.trouble != nil && id != "" && n.last.Data.CounterID == "" {
		// The counter may have risen unseen, which would later look like seals that were cut off.
		next.Begun = id
		return n.write(journal.Record{Result: sealing}, next)
	} else if n.trouble != nil {
		return nil // the status says why, and the work goes on unsealed
	}
	next.Counter, next.CounterID, next.Next, next.Absent = n.reading.value, n.reading.id, 0, false
	return n.write(journal.Record{Result: sealed}, next)
}

func (n *session) write(r journal.Record, next state) error {
	if !durable.Exists(n.note()) {
		if err := durable.Write(n.note(), nil, 0o644); err != nil {
			return err
		}
	}
	r.Kind = journal.Seal
	head, err := n.Journal.AppendAfter(func(before journal.Head) (_ journal.Record, err error) {
		next.Length, next.Head = before.Records, before.Hash()
		r.Data, err = json.Marshal(next)
		return r, err
	})
	if err == nil {
		n.records, n.last = head.Records, mark{Seq: head.Records, Result: r.Result, Detail: r.Detail, Data: next}
	}
	return err
}

func (n *session) status() Status {
	switch s := n.last.Data; {
	case n.problem != "" || s.Alarm != "":
		return Status{Text: "seal broken", Broken: cmp.Or(s.Alarm, n.problem)}
	case errors.Is(n.trouble, fs.ErrNotExist) || n.trouble == nil && s.CounterID == "":
		return Status{Text: NotSealed}
	case n.ReadOnly && errors.Is(n.trouble, fs.ErrPermission):
		return Status{Text: "seal not checked, as this account cannot use the TPM"}
	case n.trouble != nil && s.CounterID != "":
		return Status{Text: fmt.Sprintf("seal not checked (%v)", n.trouble), Unchecked: true}
	case n.trouble != nil:
		return Status{Text: fmt.Sprintf("%s (cannot use the TPM: %v)", NotSealed, n.trouble)}
	default:
		return Status{Text: fmt.Sprintf("sealed to the TPM at %d", s.Counter)}
	}
}
