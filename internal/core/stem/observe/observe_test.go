package observe

import (
	"os"
	"strings"
	"testing"

	"reeve/internal/core/stem/systemd"
)

func TestAFileIsNotReadThroughALinkAndItsEndHasWholeLines(t *testing.T) {
	t.Chdir(t.TempDir())
	os.WriteFile("long", []byte(strings.Repeat("0123456789\n", 10000)), 0o600)
	if end, _, err := Tail("long"); err != nil || len(end) > maxText || len(end) < maxText-11 || !strings.HasPrefix(end, "0123") {
		t.Errorf("got %d bytes that begin %.12q, and %v", len(end), end, err)
	}
	os.Symlink("long", "soft")
	soft, _, _ := Tail("soft")
	os.Link("long", "hard")
	if hard, _, _ := Tail("hard"); soft+hard != "" {
		t.Errorf("read %d bytes through a symbolic link, and %d through a hard one", len(soft), len(hard))
	}
}

func TestNoCheckRepairsOrIsRunForAnInstanceThatWasNeverStarted(t *testing.T) {
	if got := CheckOf(systemd.Unit{Name: "postfix.service", Program: "/usr/sbin/postfix"}); len(got) == 0 || got[0] != "postconf" {
		t.Errorf("postfix has %v", got)
	}
	unit := systemd.Unit{Name: "php@etc-fpm.service", Program: "/usr/sbin/php-fpm", Arguments: "php-fpm -y /etc/fpm"}
	never := CheckOf(unit)
	if unit.Changed = 1; never != nil || CheckOf(unit) == nil {
		t.Errorf("got %v, and once started %v", never, CheckOf(unit))
	}
}

func FuzzParseRecords(f *testing.F) {
	f.Add(`{"MESSAGE":[104,105],"_CMDLINE":"app --password=x","__REALTIME_TIMESTAMP":"1"}`)
	f.Add(`{"MESSAGE":["a",[98]],"PRIORITY":null}` + "\n{")
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range ParseRecords([]byte(text)) {
			if _, has := r["_CMDLINE"]; has {
				t.Errorf("got %v", r)
			}
		}
	})
}
