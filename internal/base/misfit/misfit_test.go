package misfit

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestJSONThatDoesNotFitIsExplainedInItsWritersWords(t *testing.T) {
	type document struct {
		Count int8                       `json:"count"`
		When  time.Time                  `json:"when"`
		Host  netip.Addr                 `json:"host"`
		Rows  []struct{ On *bool }       `json:"rows"`
		Named map[string]struct{ N int } `json:"named"`
	}
	for text, want := range map[string]string{
		`[]`:                      "it must be a set of names and values",
		`{"count":"1"}`:           `"count" must be a whole number`,
		`{"count":1.5}`:           `"count" must be a whole number`,
		`{"count":300}`:           `"count" is out of range`,
		`{"count":1,"count":1}`:   `"count" is given twice`,
		`{"when":"today"}`:        `"when" must be a time such as`,
		`{"host":1}`:              `"host" must be text in quotes`,
		`{"host":"x"}`:            `"host": ParseAddr`,
		`{"rows":{}}`:             `"rows" must be a list`,
		`{"rows":[{"On":1}]}`:     `"rows.0.On" must be true or false`,
		`{"named":{"a":{"M":1}}}`: `unknown field "named.a.M"`,
		`{“count”:1}`:             `'“' at start of value; use straight quotes`,
		`{"count":`:               "it ends too early",
	} {
		cause := json.Unmarshal([]byte(text), new(document), json.RejectUnknownMembers(true))
		err := Plain(fmt.Errorf("cannot read f: %w", errors.Join(cause)))
		if got := err.Error(); !strings.HasPrefix(got, "cannot read f: ") || !strings.Contains(got, want) || strings.Contains(got, "json") {
			t.Errorf("%s: want %q in %q", text, want, got)
		}
		if !errors.Is(err, cause) {
			t.Errorf("%s: the cause is lost", text)
		}
	}
}
