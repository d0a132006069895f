// Package observe is what the service reads for an administrator: the journal,
// who holds a socket or a deleted file, and what a daemon says of itself.
// Each read is typed and bounded, and changes nothing. Its text is as it was found.
package observe

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// A Log says which of the journal's latest messages are wanted. Reading it takes no capability, so it is no operation of the stem.
type Log struct {
	Unit  string    `json:"unit,omitzero"` // its real name
	PID   int       `json:"pid,omitzero"`
	Only  Sort      `json:"only,omitzero"`
	Boot  *int      `json:"boot,omitzero"` // 0 is this one, and -1 the one before
	Since time.Time `json:"since,omitzero"`
	Lines int       `json:"lines"`
}

// A Sort is some of the journal's messages.
type Sort string

// The sorts.
const (
	Kernel   Sort = "kernel"
	Crashes  Sort = "crashes"  // the kernel's, and core dumps
	Warnings Sort = "warnings" // and worse
)

// Dumped is the MESSAGE_ID of a core dump.
const Dumped = "fc2e22bc6ee647b6b90729ab34a250b1"

// Limits on a Log.
const (
	MaxLines = 20000
	maxBoots = 10
)

func sorts() map[Sort][]string {
	return map[Sort][]string{
		"": nil, Kernel: {"_TRANSPORT=kernel"}, Crashes: {"MESSAGE_ID=" + Dumped, "+", "_TRANSPORT=kernel"}, Warnings: {"--priority=warning"},
	}
}

// Validate checks every field.
func (l Log) Validate() error {
	const named = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_.\@-` // a mount's may begin with a dash
	switch _, known := sorts()[l.Only]; {
	case l.Unit != "" && (len(l.Unit) > 255 || !plain.MadeOf(l.Unit, named)):
		return fmt.Errorf("%.60q is not a unit name", l.Unit)
	case !known:
		return fmt.Errorf("%.60q is not a sort of message", l.Only)
	case l.Lines < 1 || l.Lines > MaxLines:
		return fmt.Errorf("the number of lines is not from 1 to %d", MaxLines)
	case l.Boot != nil && (*l.Boot > 0 || *l.Boot < -maxBoots):
		return fmt.Errorf("the boot is not from -%d to 0", maxBoots)
	case l.PID < 0:
		return errors.New("the process's number is negative")
	}
	return nil
}

// Command prints those messages, for ParseRecords.
func (l Log) Command() process.Command {
	args := []string{"--no-pager", "--quiet", "--all", "--output=json", fmt.Sprint("--lines=", l.Lines), "--output-fields=" + strings.Join(Fields(), ",")}
	if l.Boot != nil {
		args = append(args, fmt.Sprint("--boot=", *l.Boot))
	}
	if !l.Since.IsZero() {
		args = append(args, fmt.Sprint("--since=@", l.Since.Unix()))
	}
	if l.Unit != "" {
		args = append(args, "--unit="+l.Unit)
	}
	if l.PID != 0 {
		args = append(args, fmt.Sprint("_PID=", l.PID))
	}
	return process.Command{Program: "journalctl", Args: append(args, sorts()[l.Only]...), Timeout: 30 * time.Second, MaxOutput: 64 << 20}
}

// Fields are those that a Record may have beside its time. A command line and an environment are not among them.
func Fields() []string {
	return strings.Fields("MESSAGE MESSAGE_ID PRIORITY SYSLOG_IDENTIFIER _COMM _PID INVOCATION_ID _SYSTEMD_INVOCATION_ID COREDUMP_EXE")
}

// A Record is a message of the journal with its fields, by the names of systemd.journal-fields(7).
type Record map[string]string

const logged = "__REALTIME_TIMESTAMP"

// Time is when it was logged.
func (r Record) Time() time.Time {
	micros, _ := strconv.ParseInt(r[logged], 10, 64)
	return time.UnixMicro(micros)
}

// ParseRecords reads what a Log's command prints, oldest first.
func ParseRecords(out []byte) (all []Record) {
	wanted := append(Fields(), logged)
	for line := range bytes.Lines(out) {
		var fields map[string]jsontext.Value
		if json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true)) != nil {
			continue
		}
		r := Record{}
		for name, value := range fields {
			if slices.Contains(wanted, name) {
				r[name] = field(value)
			}
		}
		all = append(all, r)
	}
	return all
}

// field reads a string; an array of numbers, for bytes that do not print; or an array of either, for a repeated field.
func field(value jsontext.Value) (text string) {
	lax := jsontext.AllowInvalidUTF8(true)
	var items []jsontext.Value
	if json.Unmarshal(value, &text, lax) == nil || json.Unmarshal(value, &items, lax) != nil || len(items) == 0 {
		return text
	} else if items[0].Kind() != '0' {
		return field(items[0])
	}
	raw := make([]byte, len(items))
	for i, item := range items {
		n, _ := strconv.Atoi(string(item))
		raw[i] = byte(n)
	}
	return string(raw)
}
