package request

import (
	"strings"
	"testing"
)

func TestOnlyACommandOfAnotherNameIsPointedOut(t *testing.T) {
	for _, c := range [][4]string{ // package, its commands, the request, what is said
		{"fd-find", "fdfind", "install fd", "To run fd-find, type `fdfind`."},
		{"bat", "batcat", "install bat", "To run bat, type `batcat`."},
		{"httpie", "http https", "install httpie", "The commands of httpie are `http` and `https`."},
		{"ripgrep", "rg", "I need rg", ""},
		{"git", "git scalar", "install it", ""},
		{"moreutils", "sponge ts vidir vipe", "install moreutils", ""},
		{"bash-completion", "dh_bash-completion", "install bash-completion", ""},
		{"libxml2-dev", "xml2-config", "install libxml2-dev", ""},
	} {
		if got := whatToType(c[0], strings.Fields(c[1]), strings.Fields(c[2])); got != c[3] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestAFileBehindAnAlternativeGoesByThatName(t *testing.T) {
	readlink := func(path string) (string, error) {
		return map[string]string{"/usr/bin/sar": "/etc/alternatives/sar", "/usr/bin/mkfs": "busybox"}[path], nil
	}
	for file, want := range map[string]string{"sar.sysstat": "sar", "mkfs.vfat": "mkfs.vfat", "iostat": "iostat"} {
		if got := alternativeFor(readlink, "/usr/bin/", file); got != want {
			t.Errorf("%s: got %s", file, got)
		}
	}
}
