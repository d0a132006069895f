package systemd

import "testing"

func TestOnlyTheSystemsOwnSliceNamesAService(t *testing.T) {
	for cgroup, want := range map[string]string{
		"0::/system.slice/nginx.service\n":                                              "nginx.service",
		"0::/system.slice/system-getty.slice/getty@tty1.service\n":                      "getty@tty1.service",
		"0::/user.slice/user-1000.slice/user@1000.service/system.slice/nginx.service\n": "",
		"0::/system.slice/*.service\n":                                                  "",
	} {
		if got := serviceIn(cgroup); got != want {
			t.Errorf("%q is in %q", cgroup, got)
		}
	}
}
