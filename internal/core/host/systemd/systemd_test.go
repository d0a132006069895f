package systemd

import (
	"slices"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/change"
	stem "reeve/internal/core/stem/systemd"
)

func TestAPlanOfFormat1KeepsItsStepsAndItsWayBack(t *testing.T) {
	for number, unit := range map[string]string{"8": "ticker.service", "9": "tocker.service"} {
		plan, err := change.Load("../../../../test/formats/testdata/1/apt/plans/" + number + ".json")
		if err != nil {
			t.Fatal(err)
		}
		name, _ := action.ParseUnit(unit)
		d, err := draftOf(plan.View(change.Units))
		if err != nil || !slices.Equal(d.Steps, []stem.Step{{Unit: name, Verb: action.Enable}}) || !slices.Equal(d.Back, []stem.Step{{Unit: name, Verb: action.Disable}}) ||
			(plan.View(change.Packages) == nil) != (number == "8") {
			t.Errorf("change %s: got %+v, %v", number, d, err)
		}
	}
}
