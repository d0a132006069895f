package journal

import (
	"fmt"
	"strconv"
	"strings"

	"reeve/internal/base/fault"
)

const witnessTag = "reeve-witness-1"

// Witness returns one line that stands for the journal's whole history so far,
// for the owner to keep somewhere else. It refuses to vouch for a broken chain.
func (j Journal) Witness() (string, error) {
	report, err := j.Verify(nil)
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		return "", err
	}
	return Head{report.Records, [hashSize]byte([]byte(report.Head))}.Witness(), nil
}

// Witness is the line that stands for the history up to h.
func (h Head) Witness() string { return fmt.Sprintf("%s %d %s", witnessTag, h.Records, h.Hash()) }

// Holds returns nil if the journal still begins with the history that a
// witness line stands for, and otherwise a fault that says what differs.
func (j Journal) Holds(witness string) (Report, error) {
	want, ok := parseWitness(witness)
	if !ok {
		return Report{}, fault.Usage("cannot read the witness line").
			Then("It has the form `%s COUNT HASH`, as `reeve witness` prints it.", witnessTag)
	}
	found := emptyHead()
	report, err := j.Verify(func(_ []byte, head Head) {
		if head.Records <= want.Records {
			found = head
		}
	})
	switch {
	case err != nil:
		return report, err
	case report.Break != nil && report.Break.Record <= want.Records:
		return report, report.Err()
	case found.Records < want.Records:
		return report, fault.Failed("the journal no longer holds that history: it has %d records, and the witness saw %d",
			found.Records, want.Records).WithCode("witness-differs")
	case found != want:
		return report, fault.Failed("the journal no longer holds that history: its first %d records are not those that the witness saw",
			want.Records).WithCode("witness-differs")
	}
	return report, nil
}

// parseWitness allows for what mail and notes do to a line: wrapping, quotes and capitals.
func parseWitness(line string) (Head, bool) {
	fields := strings.Fields(strings.ToLower(strings.Trim(line, "\ufeff \t\r\n'\"`‘’“”")))
	if len(fields) < 3 || fields[0] != witnessTag {
		return Head{}, false
	}
	records, err := strconv.ParseUint(fields[1], 10, 63)
	hash := strings.Join(fields[2:], "")
	if err != nil || len(hash) != hashSize || strings.Trim(hash, "0123456789abcdef") != "" {
		return Head{}, false
	}
	return Head{records, [hashSize]byte([]byte(hash))}, true
}
