package machine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/process"
)

// An Entry is one message of the journal.
type Entry struct {
	Time     time.Time `json:"time"`
	Source   string    `json:"source"`
	Priority int       `json:"priority"` // as in syslog: 3 is an error, 4 a warning
	Text     string    `json:"text"`
}

// A LogFilter says which of the latest messages are wanted.
type LogFilter struct {
	Unit     string // its real name
	Kernel   bool   // the kernel's, since this boot
	Warnings bool   // only warnings and worse, since this boot
	Lines    int
}

// Log returns the journal's latest messages, oldest first. whole is false where
// this account may read only its own.
func Log(ctx context.Context, filter LogFilter) (entries []Entry, whole bool, err error) {
	args := []string{"--no-pager", "--quiet", "--all", "--output=json", fmt.Sprint("--lines=", filter.Lines),
		"--output-fields=MESSAGE,PRIORITY,SYSLOG_IDENTIFIER,_COMM"}
	if filter.Unit != "" {
		args = append(args, "--unit="+filter.Unit)
	}
	if filter.Kernel {
		args = append(args, "--dmesg")
	}
	if filter.Warnings {
		args = append(args, "--boot", "--priority=warning")
	}
	whole = readsSystemJournal()
	out, err := process.Command{Program: "journalctl", Args: args, MaxOutput: 64 << 20}.Output(ctx)
	if _, exited := errors.AsType[*process.ExitError](err); err != nil && (whole || !exited) { // it fails when it may open no file
		return nil, whole, fmt.Errorf("cannot read the log: %w", err)
	}
	return parseJournal(out), whole, nil
}

func readsSystemJournal() bool {
	volatile, _ := filepath.Glob("/run/log/journal/*/system.journal")
	kept, _ := filepath.Glob("/var/log/journal/*/system.journal")
	return os.Geteuid() == 0 || slices.ContainsFunc(append(volatile, kept...), func(path string) bool {
		file, err := os.Open(path)
		return err == nil && file.Close() == nil
	})
}

func parseJournal(out []byte) (entries []Entry) {
	for line := range bytes.Lines(out) {
		var fields map[string]jsontext.Value
		if json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true)) != nil {
			continue
		}
		get := func(name string) string { return journalField(fields[name]) }
		entries = append(entries, Entry{
			Time: time.UnixMicro(number(get("__REALTIME_TIMESTAMP"))), Source: cmp.Or(get("SYSLOG_IDENTIFIER"), get("_COMM")),
			Priority: int(number(cmp.Or(get("PRIORITY"), "6"))), Text: get("MESSAGE"),
		})
	}
	return entries
}

// journalField reads a string; an array of numbers, for bytes that do not print; or an array of either, for a repeated field.
func journalField(value jsontext.Value) (field string) {
	var items []jsontext.Value
	if json.Unmarshal(value, &field, jsontext.AllowInvalidUTF8(true)) == nil || json.Unmarshal(value, &items) != nil || len(items) == 0 {
		return field
	} else if items[0].Kind() != '0' {
		return journalField(items[0])
	}
	raw := make([]byte, len(items))
	for i, item := range items {
		raw[i] = byte(number(string(item)))
	}
	return string(raw)
}
