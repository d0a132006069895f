package keeper

import "testing"

func TestInvariant1TheAgentHandsOverNoFile(t *testing.T) {
	r := newRig(t)
	if err := r.call("Taint", nil, nil); err != nil {
		t.Fatal(err)
	}
	wantFault(t, r.call("TakeFile", map[string]any{"sha256": "0"}, nil), 3, "only the owner")
}
