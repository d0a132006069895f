package wanted

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/plain"
)

func listed(text string) string {
	var all []string
	for _, thing := range In(text) {
		all = append(all, strings.Fields(string(thing.Kind))[0]+" "+thing.Name)
	}
	return strings.Join(all, ", ")
}

// The logs are what Debian 12's tools printed.
func TestRealLogsNameWhatWasMissingAndNothingOptional(t *testing.T) {
	want := map[string]string{
		"gcc":        "header sodium.h, header gtk/gtk.h, header QApplication, header config.h",
		"gcc-driver": "command cc1obj", "clang": "header sodium.h, header config.h",
		"ld":        "library sodium, file libpcap.a, library asound, library cap, library usb-1.0",
		"loader":    "file libsodium.so.26, file libportaudio.so.2",
		"pkgconfig": "pkg-config gtk+-3.0, pkg-config libsodium, pkg-config alsa",
		"make":      "header sodium.h, command gperf, command ragel, command nasm, command scons, command gcc-99",

		"configure-header": "header pcap.h", "configure-lib": "library pcap",
		"configure-pkg": "pkg-config libsodium, pkg-config alsa", "configure-prog": "dependency gperf",

		"cmake-boost": "dependency Boost, library boost_filesystem", "cmake-config": "dependency Qt6",
		"cmake-find": "dependency pcap", "cmake-module": "dependency ALSA", "cmake-path": "header pcap.h",
		"cmake-pkg": "pkg-config libsodium, pkg-config alsa", "cmake-prog": "dependency gperf",

		"meson-dep": "dependency libsodium", "meson-header": "header pcap.h", "meson-lib": "library pcap",
		"meson-prog": "command gperf", "meson-py": "Python mako",

		"python": "Python serial, Python flask, GObject Vte, Python xml.nonesuch",
		"perl":   "Perl XML::Twig, file sys/foo.pl",
		"latex":  "file siunitx.sty, file IEEEtran.bst, file tikz.tex",
	}
	for name, want := range want {
		log, err := os.ReadFile("testdata/" + name + ".log")
		for _, text := range []string{string(log), strings.ReplaceAll(string(log), "\n", "\r\n"), strings.ReplaceAll(string(log), " ", "\u00a0")} {
			if got := listed(text); got != want || err != nil {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestALineIsReadAsPeoplePasteIt(t *testing.T) {
	for text, want := range map[string]string{
		"ModuleNotFoundError: No module named yaml":            "Python yaml", // the shell took the quotes
		"no module named ‘PIL’.":                               "Python PIL",
		"zlib.h: No such file or directory":                    "header zlib.h",
		"error while loading shared libraries: libGL.so.1":     "file libGL.so.1",
		"Cant locate JSON/XS.pm in @INC":                       "Perl JSON::XS",
		"checking for pcap.h... no":                            "header pcap.h",
		"-- Could NOT find ZLIB (missing: ZLIB_LIBRARY)":       "dependency ZLIB",
		"No package 'glib-2.0' found No package 'cairo' found": "pkg-config glib-2.0, pkg-config cairo",
		"zsh: command not found: rg":                           "command rg",

		"r8169 0000:02:00.0: firmware: failed to load rtl_nic/rtl8168h-2.fw (-2)":       "firmware rtl_nic/rtl8168h-2.fw",
		"W: Possible missing firmware /lib/firmware/i915/dg2_huc.bin for module i915":   "firmware i915/dg2_huc.bin",
		"checking for gperf... no configure: error: cannot go on":                       "dependency gperf",
		"a.c:1:10: fatal error: ../own.h: No such file or directory":                    "",
		"make: ./configure: No such file or directory":                                  "",
		"cat: notes.txt: No such file or directory":                                     "",
		"I could not find a package for my printer, and the program was not found here": "",
		"install vlc": "",
	} {
		if got := listed(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestALogOfEndlessWantsIsCutShort(t *testing.T) {
	var log strings.Builder
	for i := range 3 * MaxThings {
		fmt.Fprintf(&log, "ld: cannot find -lx%d\n", i)
	}
	if got := In(log.String()); len(got) != MaxThings {
		t.Errorf("got %d things", len(got))
	}
}

func FuzzIn(f *testing.F) {
	logs, _ := filepath.Glob("testdata/*.log")
	for _, name := range logs {
		log, _ := os.ReadFile(name)
		f.Add(string(log))
	}
	f.Fuzz(func(t *testing.T, text string) {
		things := In(text)
		for _, thing := range things {
			if name := thing.Name; name == "" || name[0] == '-' || len(name) > maxName || plain.Line(name) != name || strings.ContainsAny(name, " ;$`'\"") {
				t.Errorf("got %q", name)
			}
		}
		if len(things) > MaxThings {
			t.Errorf("got %d things", len(things))
		}
	})
}
