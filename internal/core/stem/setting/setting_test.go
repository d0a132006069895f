package setting

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/ident"
)

func TestEverySettingHasARowThatCanBeRead(t *testing.T) {
	for _, name := range ident.SystemSetting("").Values() {
		if row := Of(ident.SystemSetting(name).For("root")); row.Read == nil || row.write == nil && !row.Apart {
			t.Errorf("%s cannot be read or written", name)
		}
	}
}

func TestTheStemTakesOnlyValuesOfASettingsForm(t *testing.T) {
	for _, w := range []Write{
		{Setting: "hostname", Value: "a b"}, {Setting: "hostname", Value: "-a"}, {Setting: "hostname", Value: "a..b"},
		{Setting: "hostname", Value: "10.0.0.1"}, {Setting: "hostname", Value: "a\n1.2.3.4 bank"}, {Setting: "hostname"},
		{Setting: "keyboard", Value: `de"$(id)`}, {Setting: "keyboard", Value: "de(neo"}, {Setting: "keyboard", Value: "a,b,c,d,e"},
		{Setting: "locale", Value: "../x"}, {Setting: "editor", Value: "/tmp/vim"}, {Setting: "timezone", Value: "../etc/shadow"},
		{Setting: "swap", Value: "4"}, {Setting: "swap", Value: "1M"}, {Setting: "swap", Value: "+4G"}, {Setting: "swap", Value: "2048G"},
		{Setting: "shell", Value: "zsh"}, {Setting: "shell@", Value: "zsh"}, {Setting: "shell@../x", Value: "zsh"},
		{Setting: "shell@-R", Value: "zsh"}, {Setting: "editor@ada", Value: "vim"}, {Setting: "wallpaper", Back: "A"},
		{Setting: "editor", Value: "vim", Keep: "../A"}, {Setting: "editor", Value: "vim", Back: "/A"},
	} {
		if w.Validate() == nil {
			t.Errorf("%+v passes", w)
		}
	}
	for _, w := range []Write{
		{Setting: "hostname", Value: "Web-1.example.org"}, {Setting: "keyboard", Value: "us,de(neo)"}, {Setting: "swap", Value: "512M"},
		{Setting: "shell@ada.l", Value: "zsh"}, {Setting: "locale", Value: "ca_ES.UTF-8@valencia"}, {Setting: "editor", Back: "A"},
	} {
		if err := w.Validate(); err != nil {
			t.Errorf("%+v: %v", w, err)
		}
	}
}

func TestOnlyTheMachinesOwnLinesOfTheHostsFileAreRenamed(t *testing.T) {
	for _, c := range []struct{ hosts, old, name, want string }{
		{"127.0.1.1\told\n", "old", "new", "127.0.1.1\tnew\n"},
		{"::1 old.example.org OLD # old\r\n", "old", "new", "::1 new.example.org new # old\r\n"},
		{"192.0.2.1 old\n", "old", "new", "192.0.2.1 old\n127.0.1.1\tnew\n"},
		{"127.0.1.1 old.lan old", "old.lan", "new.example.org", "127.0.1.1 new.example.org new"},
		{"127.0.1.1 old\n", "old", "new.lan", "127.0.1.1 new\n127.0.1.1\tnew.lan new\n"},
		{"192.0.2.1 old.example.org\n# 127.0.1.1 old", "old", "new", "192.0.2.1 old.example.org\n# 127.0.1.1 old\n127.0.1.1\tnew\n"},
		{"127.0.0.1 localhost\n", "localhost", "new", "127.0.0.1 localhost\n127.0.1.1\tnew\n"},
		{"127.0.0.1 localhost a\n", "a", "b", "127.0.0.1 localhost b\n"},
		{"", "", "new", "127.0.1.1\tnew\n"},
	} {
		if got := renamed(c.hosts, c.old, c.name); got != c.want {
			t.Errorf("%q, from %s to %s: got %q, want %q", c.hosts, c.old, c.name, got, c.want)
		}
	}
}

func TestAHostNameHidesNoOtherMachine(t *testing.T) {
	const hosts = "127.0.1.1 old.example.org old\n192.0.2.1 mail.example.org\n192.0.2.2 nas\n192.0.2.3 old twin\n"
	for name, hides := range map[string]string{"mail": "mail.example.org", "nas": "nas", "nas.example.net": "nas", "new": "", "twin": "", "mail.example.net": ""} {
		if err := hidesNone(hosts, "old", name); (err != nil) != (hides != "") || err != nil && !strings.Contains(err.Error(), "the name "+hides+" to") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyAFileOfSwapIsLetGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "swap")
	page := strings.Repeat("x", os.Getpagesize()-10)
	for content, swap := range map[string]bool{page + "SWAPSPACE2more": true, page + "a database": false, "short": false} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := onlySwap(path); (err == nil) != swap {
			t.Errorf("a file that ends %q: %v", content[len(content)-5:], err)
		}
	}
}

func TestSwapDevicesAreNotSwapFiles(t *testing.T) {
	const others = "UUID=1 none swap sw 0 0\n/dev/sda2 none swap sw\n#/old none swap sw\n/data /mnt none bind\n"
	table := others + "/swap.img\tnone\tswap\tsw\t0\t0\n"
	if got := swapFiles(table); !slices.Equal(got, []string{"/swap.img"}) {
		t.Errorf("the swap files are %q", got)
	}
	if withSwap(table, "/swap.img", false) != others || withSwap(table, "/swap.img", true) != table {
		t.Error("another line has changed")
	}
}

func TestVariablesAreReadAsAShellWouldReadThem(t *testing.T) {
	for _, file := range []string{"LANG=de", "LANG=\"de\"\r\n", "  export LANG='de' # why\n", "LANG=en\n#LANG=fr\nLANG=de # why\nLANGUAGE=it\n"} {
		if got := variable(file, "LANG"); got != "de" {
			t.Errorf("%q has %q", file, got)
		}
	}
}

// FuzzEdits holds each edit of a system file to give what it was asked for, whatever the file held.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{
		"", "127.0.1.1 old old.lan # x", "LANG=\"\nLANG=", "# de_DE.UTF-8 UTF-8\r\n", "/swapfile none swap\n/swapfile x swap",
		"! variant\n neo de:", "Priority: 1\nAlternative: /a\nPriority: x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		row := []string{"de_DE.UTF-8", "UTF-8"}
		Layouts(file)
		parseGroup(file)
		if !resolves(renamed(file, "old", "new"), "new") || variable(withVariable(file, "LANG", "C"), "LANG") != "C" ||
			!slices.ContainsFunc(rows(enabled(file, row), 2), func(r []string) bool { return slices.Equal(r, row) }) ||
			!slices.Contains(swapFiles(withSwap(file, "/swapfile", true)), "/swapfile") ||
			slices.Contains(swapFiles(withSwap(file, "/swapfile", false)), "/swapfile") {
			t.Errorf("an edit of %q does not hold", file)
		}
	})
}
