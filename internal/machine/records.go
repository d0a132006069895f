package machine

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Record is a message of the journal with its fields, by the names of systemd.journal-fields(7).
type Record map[string]string

// Time is when it was logged.
func (r Record) Time() time.Time { return time.UnixMicro(number(r["__REALTIME_TIMESTAMP"])) }

// ParseRecords reads what `journalctl --output=json` prints.
func ParseRecords(out []byte) (all []Record) {
	for line := range bytes.Lines(out) {
		var fields map[string]jsontext.Value
		if json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true)) != nil {
			continue
		}
		r := Record{}
		for name, value := range fields {
			r[name] = journalField(value)
		}
		all = append(all, r)
	}
	return all
}

// SeesJournal reports whether this account may read the system's messages, and not only its own.
func SeesJournal() bool { return readsSystemJournal() }
