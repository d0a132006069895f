// Package journal is the append-only, hash-chained account of every proposal,
// decision and outcome.
//
// Each line is one JSON object, laid out so that it can be checked without
// being parsed:
//
//	{"format":1,"seq":7,"prev":"<hex>",…,"hash":"<hex>"}
//
// hash is the SHA-256 of the line up to the comma before "hash". prev is the
// hash of the record before, and zeros in the first.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"reeve/internal/base/durable"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Record is one entry. The journal fills in Time.
type Record struct {
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`

	Principal string `json:"principal,omitempty"`
	Tainted   bool   `json:"tainted,omitzero"`
	Account   string `json:"account,omitempty"`
	// Proposal ties a decision and an outcome to the number of their proposal's record.
	Proposal uint64         `json:"proposal,omitzero"`
	Change   int            `json:"change,omitzero"`
	Request  string         `json:"request,omitempty"`
	Action   jsontext.Value `json:"action,omitzero"`
	Result   string         `json:"result,omitempty"`
	Detail   string         `json:"detail,omitempty"`
	Commit   string         `json:"commit,omitempty"` // of the genome
	// Data holds the fields that belong to one kind of record alone.
	Data jsontext.Value `json:"data,omitzero"`
}

// A Kind says what a record is about.
type Kind string

// The kinds.
const (
	Proposal Kind = "proposal"
	Decision Kind = "decision"
	Outcome  Kind = "outcome"
	Setting  Kind = "setting" // the airgap, a secret or an authority came or went
	Seal     Kind = "seal"    // Data is package seal's
	Torn     Kind = "torn"    // Detail is the digest of a fragment that a crash left before it
)

const (
	maxLine = 64 << 10    // bytes in one line
	maxTail = 2 * maxLine // bytes that crashes may leave between two records
	maxText = 4096        // bytes of a request or a detail; two fit in a line, however they are escaped
)

const (
	opening  = `{"format":1,"seq":`
	prevKey  = `,"prev":"`
	hashKey  = `,"hash":"`
	hashSize = 2 * sha256.Size
	closing  = len(hashKey) + hashSize + len(`"}`)
)

// A Head is the end of a chain.
type Head struct {
	Records uint64
	hash    [hashSize]byte
}

func emptyHead() Head { return Head{hash: [hashSize]byte(bytes.Repeat([]byte("0"), hashSize))} }

// Hash is the last record's hash, in hex.
func (h Head) Hash() string { return string(h.hash[:]) }

// appendPrefix appends how the next record's line must begin.
func (h Head) appendPrefix(b []byte) []byte {
	b = strconv.AppendUint(append(b, opening...), h.Records+1, 10)
	return append(append(append(b, prevKey...), h.hash[:]...), `",`...)
}

// encode returns the line for the next record, and the head after it.
func (h Head) encode(r Record) ([]byte, Head, error) {
	body, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, h, err
	}
	line := append(h.appendPrefix(nil), body[1:len(body)-1]...)
	if len(line)+closing >= maxLine {
		return nil, h, fmt.Errorf("the record is longer than %d bytes", maxLine)
	}
	next := Head{h.Records + 1, digest(line)}
	return fmt.Appendf(line, "%s%s\"}\n", hashKey, next.hash[:]), next, nil
}

func digest(data []byte) (text [hashSize]byte) {
	sum := sha256.Sum256(data)
	hex.Encode(text[:], sum[:])
	return text
}

// claim returns the number and hash that a line gives for itself, true or not.
// It is false for a line that does not have a record's shape.
func claim(line []byte) (Head, bool) {
	rest, opens := bytes.CutPrefix(line, []byte(opening))
	if !opens || len(rest) < closing {
		return Head{}, false
	}
	end := line[len(line)-closing:]
	number, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 63)
	if err != nil || !bytes.HasPrefix(end, []byte(hashKey)) || !bytes.HasSuffix(end, []byte(`"}`)) {
		return Head{}, false
	}
	return Head{seq, [hashSize]byte(end[len(hashKey):])}, true
}

// newer returns an error for a line in a later format, which is neither tampering nor ours to continue.
func newer(line []byte) error {
	rest, opens := bytes.CutPrefix(line, []byte(`{"format":`))
	number, _, whole := bytes.Cut(rest, []byte(`,"seq":`))
	if format, err := strconv.ParseUint(string(number), 10, 16); opens && whole && err == nil && format > 1 {
		return durable.Readable(int(format), 1)
	}
	return nil
}

// intact reports whether a line that made a claim still has the hash it claims.
func intact(line []byte, claimed Head) bool { return digest(line[:len(line)-closing]) == claimed.hash }

// torn reports whether tail is what crashes could have left of the record
// after h: pieces of its beginning, the last without a line feed. A file
// system may also leave zeros where data had not reached the disk.
func (h Head) torn(tail []byte) bool {
	if len(tail) == 0 || tail[len(tail)-1] == '\n' {
		return false
	}
	prefix := h.appendPrefix(nil)
	for piece := range bytes.SplitSeq(tail, []byte("\n")) {
		piece = bytes.TrimRight(piece, "\x00")
		if _, whole := claim(piece); whole || !bytes.HasPrefix(piece, prefix) && !bytes.HasPrefix(prefix, piece) {
			return false
		}
	}
	return true
}
