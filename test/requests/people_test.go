package requests_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/action"
	"reeve/internal/language"
	"reeve/test/requests"
)

// A count is how the rows of one set were answered.
type count struct{ rows, counted, right, stray int }

func (c count) String() string {
	return fmt.Sprintf("%d of %d counted rows right; %d of %d stray", c.right, c.counted, c.stray, c.rows)
}

func TestPeoplesOwnWords(t *testing.T) {
	c := debian(t)
	defer c.Close()
	context := contextOf(c)
	// The least percentage right, of the counted rows, and the greatest that is stray.
	for file, bar := range map[string][2]int{"people": {90, 2}, "more": {90, 2}, "wider": {85, 2}, "guesses": {78, 10}} {
		t.Run(file, func(t *testing.T) {
			needs, err := requests.LoadNeeds(file)
			if err != nil {
				t.Fatal(err)
			}
			counts := map[string]*count{"all": {}}
			for _, need := range needs {
				set := need.Set
				if (file == "people" || file == "wider") && need.Aside() {
					set += ", set aside"
				}
				if counts[set] == nil {
					counts[set] = &count{}
				}
				judge(t, need, context, counts[set], counts["all"])
			}
			for _, set := range slices.Sorted(maps.Keys(counts)) {
				t.Logf("%s: %s", set, counts[set])
			}
			if all := counts["all"]; all.right*100 < all.counted*bar[0] || all.stray*100 >= all.rows*bar[1] {
				t.Errorf("fewer than %d%% of the counted rows are right, or %d%% of all are stray", bar[0], bar[1])
			}
		})
	}
}

func judge(t *testing.T, need requests.Need, context language.Context, counts ...*count) {
	reading, err := language.Read(need.Request, context)
	if err != nil {
		t.Fatalf("%q: %v", need.Request, err)
	}
	var answer map[string]any
	data, err := reading.MarshalJSON()
	if err != nil || json.Unmarshal(data, &answer) != nil {
		t.Fatalf("%q: %v", need.Request, err)
	}
	right := need.Fits(answer)
	stray := !right && reading.Action.Kind().Class() <= action.Desktop
	switch {
	case stray && reading.Exact:
		t.Errorf("harmful: %q is %s", need.Request, data)
	case stray:
		t.Logf("stray: %q is %s", need.Request, data)
	case !right && need.Counted:
		t.Logf("wrong: %q is %s, not %v", need.Request, data, need.Accept)
	}
	one := map[bool]int{true: 1}
	for _, c := range counts {
		c.rows, c.counted, c.stray = c.rows+1, c.counted+one[need.Counted], c.stray+one[stray]
		c.right += one[need.Counted && right]
	}
}
