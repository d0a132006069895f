package keeper

import "testing"

func TestAReadIsTypedAndBounded(t *testing.T) {
	type object = map[string]any
	r := newRig(t)
	for _, c := range []struct {
		method string
		in     object
		says   string
	}{
		{"ReadLog", object{"lines": 1, "unit": "*"}, "not a unit name"},
		{"ReadLog", object{"lines": 1, "only": "--rotate"}, "not a sort"},
		{"ReadLog", object{"lines": 20001}, "number of lines"},
		{"ReadLog", object{"lines": 1, "boot": 1}, "the boot"},
		{"ReadLog", object{"lines": 1, "file": "/var/log/x"}, "invalid parameters"},
		{"SocketHolders", object{"inodes": make([]int, 16385)}, "more than 16384"},
		{"CheckDaemon", object{"unit": "../x.service"}, "not a unit name"},
		{"DaemonLogs", object{"unit": "auth"}, "not a service"},
		{"DaemonLogs", nil, "not a service"},
	} {
		wantFault(t, r.call(c.method, c.in, nil), 2, c.says)
	}
}

func TestTheAgentsConnectionRunsNoDaemonsCheckAndIsToldOfNoFile(t *testing.T) {
	r := newRig(t)
	if err := r.call("Taint", nil, nil); err != nil {
		t.Fatal(err)
	}
	for _, method := range []string{"CheckDaemon", "DaemonLogs", "DeletedFiles"} {
		wantFault(t, r.call(method, map[string]any{"none": 1}, nil), 3, "speaks for the agent")
	}
}
