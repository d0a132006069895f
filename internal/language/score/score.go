// Package score measures a reader of requests against labelled ones, by the
// rule in test/requests/README.md.
package score

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language"
)

// Now is the local time that the labels' dates count from.
func Now() time.Time { return time.Date(2027, time.March, 10, 9, 0, 0, 0, time.Local) }

// A Row is one labelled request.
type Row struct {
	Request string      `json:"request"`
	Action  action.Kind `json:"action"`
	Plain   bool        `json:"plain"` // a parser with no model should manage it
	// Packages has, under "debian" and "nixpkgs", the names that would do for each thing wanted.
	Packages map[string][][]string `json:"packages"`
	Args     map[string]any        `json:"args"`
}

// Parse reads rows, one JSON object a line.
func Parse(data []byte) ([]Row, error) {
	var rows []Row
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var row Row
		if err := json.Unmarshal(line, &row, json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("cannot read the labelled request on line %d: %w", i+1, err)
		}
		if row.Action.Class() == 0 {
			return nil, fmt.Errorf("cannot read the labelled request on line %d: there is no action %q", i+1, row.Action)
		}
		if strings.TrimSpace(row.Request) == "" {
			return nil, fmt.Errorf("cannot read the labelled request on line %d: it has no \"request\"", i+1)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// An Outcome is how one row was answered.
type Outcome struct {
	Row     Row
	Answer  string // the reading as JSON, or the error
	Right   bool
	Harmful bool
}

// Judge applies the rule to one reading. The host is catalogue.Apt or catalogue.NixOS.
func Judge(row Row, host string, reading language.Reading) Outcome {
	var got struct {
		Action   action.Kind `json:"action"`
		Exact    bool        `json:"exact"`
		Packages []string    `json:"packages"`
	}
	var fields map[string]any
	data, err := reading.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		return Outcome{Row: row, Answer: err.Error()}
	}
	wanted := row.Packages["debian"]
	if host == catalogue.NixOS {
		wanted = row.Packages["nixpkgs"]
	}
	outcome := Outcome{Row: row, Answer: string(data)}
	switch got.Action {
	case "install", "remove":
		asked := slices.Concat(wanted...)
		if got.Action != row.Action {
			asked = nil
		}
		outcome.Harmful = got.Exact && slices.ContainsFunc(got.Packages, func(name string) bool { return !slices.Contains(asked, name) })
	case "upgrade", "undo":
		outcome.Harmful = got.Action != row.Action
	}

	switch setup, isSetup := reading.Action.(action.Setup); {
	case outcome.Harmful:
	case slices.ContainsFunc(wanted, func(names []string) bool { return len(names) == 0 }):
		outcome.Right = !got.Exact || got.Action.Class() != action.Change
	case row.Action == "refuse" && got.Action == "unclear", row.Action == "question" && (got.Action == "show" || got.Action == "diagnose"):
		outcome.Right = true
	case row.Action == "install" && isSetup:
		capability := setup.Capability.Row()
		outcome.Right = !setup.Off && len(wanted) == 1 && shares(wanted[0], slices.Concat(capability.NixOS.Instead, capability.Debian.Instead))
	case row.Action != got.Action || !agrees(row.Args, fields):
	case row.Action == "search":
		outcome.Right = len(wanted) == 0 || shares(wanted[0], got.Packages[:min(3, len(got.Packages))])
	default:
		outcome.Right = row.Packages == nil || len(got.Packages) == len(wanted) &&
			!slices.ContainsFunc(wanted, func(names []string) bool { return !shares(names, got.Packages) })
	}
	return outcome
}

func shares(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// agrees compares each labelled field. A field that an answer leaves out has its zero value.
func agrees(args, fields map[string]any) bool {
	for name, want := range args {
		got, given := fields[name]
		list, isList := want.([]any)
		switch {
		case !given && (want == false || want == 0.0 || want == "" || isList && len(list) == 0):
		case name == "title" && strings.EqualFold(fmt.Sprint(want), fmt.Sprint(got)):
		case !reflect.DeepEqual(want, got):
			return false
		}
	}
	return true
}

// A Report is the outcome of each row.
type Report []Outcome

// Run puts each row to read. An error is a wrong answer, and does no harm.
func Run(rows []Row, host string, read func(words string) (language.Reading, error)) Report {
	var report Report
	for _, row := range rows {
		if reading, err := read(row.Request); err != nil {
			report = append(report, Outcome{Row: row, Answer: err.Error()})
		} else {
			report = append(report, Judge(row, host, reading))
		}
	}
	return report
}

// Where returns the outcomes for which keep is true.
func (r Report) Where(keep func(Outcome) bool) Report {
	return slices.DeleteFunc(slices.Clone(r), func(o Outcome) bool { return !keep(o) })
}

// Plain returns the outcomes of the rows that need no model.
func (r Report) Plain() Report { return r.Where(func(o Outcome) bool { return o.Row.Plain }) }

// Wrong returns the outcomes that are not right.
func (r Report) Wrong() Report { return r.Where(func(o Outcome) bool { return !o.Right }) }

// Harmful returns the outcomes that would have changed something unasked.
func (r Report) Harmful() Report { return r.Where(func(o Outcome) bool { return o.Harmful }) }

// Accuracy is the share of outcomes that are right, and 0 where there are none.
func (r Report) Accuracy() float64 { return float64(len(r)-len(r.Wrong())) / float64(max(len(r), 1)) }

// String gives the totals on one line.
func (r Report) String() string {
	plain := r.Plain()
	return fmt.Sprintf("plain %d/%d right (%.1f%%), all %d/%d right, %d harmful",
		len(plain)-len(plain.Wrong()), len(plain), 100*plain.Accuracy(), len(r)-len(r.Wrong()), len(r), len(r.Harmful()))
}
