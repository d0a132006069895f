package apt

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/change"
)

func readsWhole[T detail | record](t *testing.T, stored jsontext.Value) {
	t.Helper()
	value, err := decode[T](stored)
	again, _ := json.Marshal(value)
	stored.Canonicalize()
	if (*jsontext.Value)(&again).Canonicalize(); err != nil || string(again) != string(stored) {
		t.Errorf("%s is read as %s: %v", stored, again, err)
	}
}

func TestPlansOfFormat1AreReadWhole(t *testing.T) {
	for _, number := range []int{1, 2, 3, 4, 5, 6, 7, 9} {
		plan, err := change.Load(fmt.Sprintf("../../../../test/formats/testdata/1/apt/plans/%d.json", number))
		if err != nil {
			t.Fatal(err)
		}
		readsWhole[detail](t, plan.View(change.Packages).Detail)
		readsWhole[record](t, plan.Record)
	}
}

func TestARecordOfNoFormatOrALaterOneIsRefused(t *testing.T) {
	for _, stored := range []string{`{"format": 2}`, `{"work": {}}`, `[]`} {
		if _, err := decode[detail]([]byte(stored)); err == nil {
			t.Errorf("no error for %s", stored)
		}
	}
}
