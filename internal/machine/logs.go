package machine

import (
	"cmp"
	"time"
)

// An Entry is one message of the journal, as it is shown.
type Entry struct {
	Time     time.Time `json:"time"`
	Source   string    `json:"source"`
	Priority int       `json:"priority"` // as in syslog: 3 is an error, 4 a warning
	Text     string    `json:"text"`
}

// EntryOf takes from a record what is shown of it.
func EntryOf(r Record) Entry {
	return Entry{r.Time(), cmp.Or(r["SYSLOG_IDENTIFIER"], r["_COMM"]), int(number(cmp.Or(r["PRIORITY"], "6"))), r["MESSAGE"]}
}
