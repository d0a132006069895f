package machine

import "testing"

func TestAnAddressLosesItsAccountPasswordAndQuery(t *testing.T) {
	for _, address := range []string{"https://bob:hunter2@host/deb", "https://bob:hunter2?x@host/deb", "https://host/deb?token=hunter2"} {
		if got := Anonymous(address); got != "https://host/deb" {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
