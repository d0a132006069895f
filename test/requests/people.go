package requests

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// A Need is a row that lists the readings which would do, as fields of `reeve explain --json`.
type Need struct {
	Request string           `json:"request"`
	Set     string           `json:"set"`
	Counted bool             `json:"counted"` // false where reeve has nothing certain to offer
	Accept  []map[string]any `json:"accept"`
}

// LoadNeeds returns the rows of a file in the form of people.jsonl.
func LoadNeeds(name string) (needs []Need, err error) {
	data, err := files.ReadFile(name + ".jsonl")
	for line := range bytes.Lines(data) {
		var need Need
		if err := json.Unmarshal(line, &need, json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("cannot read line %d of %s: %w", len(needs)+1, name, err)
		}
		needs = append(needs, need)
	}
	return needs, err
}

// Aside reports whether the row is in the part that was set aside while the grammar was written.
func (n Need) Aside() bool { return sha256.Sum256([]byte(n.Request))[0]%2 == 1 }

// Fits reports whether an answer has every field of one accepted reading.
func (n Need) Fits(answer map[string]any) bool {
	return slices.ContainsFunc(n.Accept, func(want map[string]any) bool { return fits(want, answer) })
}

func fits(want, answer map[string]any) bool {
	got, _ := answer["packages"].([]any)
	wanted, _ := want["packages"].([]any)
	among := func(names any) func(any) bool {
		return func(name any) bool { return slices.Contains(names.([]any), name) }
	}
	if answer["action"] == "search" && want["action"] == "install" && len(want) == 2 && len(wanted) == 1 {
		return slices.ContainsFunc(got[:min(3, len(got))], among(wanted[0]))
	}
	for field, value := range want {
		if field != "packages" && fmt.Sprint(value) != fmt.Sprint(answer[field]) && (value != false || answer[field] != nil) {
			return false
		}
	}
	unmet := func(names any) bool { return !slices.ContainsFunc(got, among(names)) }
	unasked := func(name any) bool {
		return !slices.ContainsFunc(wanted, func(names any) bool { return among(names)(name) })
	}
	return wanted == nil || !slices.ContainsFunc(wanted, unmet) && !slices.ContainsFunc(got, unasked)
}
