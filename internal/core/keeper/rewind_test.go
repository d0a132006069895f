package keeper

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
)

const longAgo = "2001-01-01T00:00:00Z"

func TestGoingBackToATimeIsOneChangeWhichCanBeTakenBack(t *testing.T) {
	r := newRig(t)
	r.do(install("vim"))
	r.do(install("ed"))
	r.do(asking(action.Undo{}))
	r.do(install("nano"))
	r.agrees("nano", "vim")
	r.do(asking(action.Undo{Since: longAgo}))
	r.agrees()
	wantFault(t, r.call("Propose", asking(action.Undo{Change: 4}), nil), 1, "undone, by change 5")
	r.do(asking(action.Undo{Of: action.AnUndo}))
	r.agrees("nano", "vim")
	wantFault(t, r.call("Propose", asking(action.Undo{Change: 2}), nil), 1, "undone, by change 3")
	r.do(asking(action.Undo{Change: 3}))
	r.agrees("ed", "nano", "vim")
	r.do(asking(action.Undo{Package: packages("ed")[0]}))
	r.agrees("nano", "vim")
}

func TestOnePrincipalsChangesGoAndTheOthersStay(t *testing.T) {
	r := newRig(t)
	r.do(byAgent(install("vim")))
	r.do(install("ed"))
	r.do(byAgent(install("nano")))
	r.do(asking(action.Undo{Since: longAgo, By: "agent"}))
	r.agrees("ed")
	wantFault(t, r.call("Propose", asking(action.Undo{Since: longAgo, By: "agent"}), nil), 1, "no change by agent")
}

func TestInvariant1OnlyTheOwnerSearchesForAnUndoOrTakesOneBack(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	r.do(install("vim"))
	r.do(install("ed"))
	r.do(asking(action.Undo{}))
	for _, a := range []action.Undo{{Since: longAgo}, {Package: packages("vim")[0]}, {Of: action.AnUndo}, {Change: 3}} {
		wantFault(t, r.call("Propose", byAgent(asking(a)), nil), 3, "policy refuses")
	}
	r.do(asking(action.Undo{Since: longAgo}))
	wantFault(t, r.call("Propose", byAgent(asking(action.Undo{})), nil), 3, "policy refuses")
}

func (*machine) Fold([]jsontext.Value) (jsontext.Value, error) { return nil, nil }
