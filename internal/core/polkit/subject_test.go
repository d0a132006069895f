package polkit

import (
	"fmt"
	"os"
	"testing"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/ipc"
)

func TestTheSubjectHasTheTypesThatPolkitReads(t *testing.T) {
	conn, far, err := ipc.Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	defer far.Close()
	who, _ := conn.Peer()
	p, err := identify(&ipc.Call{Conn: conn, Peer: who})
	if err != nil || p.PID != os.Getpid() || p.started == 0 {
		t.Fatalf("got %+v, %v", p, err)
	}
	defer p.close()
	want := map[string]string{"uid": "i", "pid": "u", "start-time": "t"}
	if p.pidfd >= 0 {
		want["pidfd"] = "h"
	}
	for name, signature := range want {
		if got := p.subject().Details[name].Signature().String(); got != signature {
			t.Errorf("%s has the type %q, want %q", name, got, signature)
		}
	}
	if got := dbus.SignatureOf(p.subject()).String(); got != "(sa{sv})" {
		t.Errorf("the subject has the type %s", got)
	}
}

// FuzzStartTime holds that no name that a process gives itself changes what is read.
func FuzzStartTime(f *testing.F) {
	f.Add("reeve")
	f.Add(") S 1 2 3\n4 (")
	f.Fuzz(func(t *testing.T, name string) {
		stat := fmt.Appendf(nil, "9 (%s) S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n", name)
		if got, err := parseStartTime(stat); got != 22 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	})
}
