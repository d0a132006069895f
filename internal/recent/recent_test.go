package recent

import (
	"bytes"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"reeve/internal/base/account"
)

// A bubble's clock starts at the time that the sample has.
func TestARecentPackageOfFormat1LastsAnHourWhicheverWayTheClockMoves(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	person := account.Account{UID: uint32(os.Geteuid())}
	sample, err := os.ReadFile("testdata/format-1/recent.json")
	if err != nil {
		t.Fatal(err)
	}
	os.Mkdir(person.CacheDir(), 0o700)
	for _, c := range []struct {
		old, new string
		later    time.Duration
		want     string
	}{
		{"", "", 59 * time.Minute, "ripgrep"},
		{"", "", 61 * time.Minute, ""},
		{"2000-", "2001-", 0, ""},
		{`"format": 1`, `"format": 2`, 0, ""},
	} {
		if err := os.WriteFile(file(person), bytes.Replace(sample, []byte(c.old), []byte(c.new), 1), 0o600); err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(c.later)
			if got := Package(person).String(); got != c.want {
				t.Errorf("%+v: got %q", c, got)
			}
		})
	}
}
