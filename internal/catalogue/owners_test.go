package catalogue

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/store"
	"reeve/internal/catalogue/wanted"
)

// smallContents has paths as Debian 12 has them, with the wrong answers first.
const smallContents = `usr/x86_64-w64-mingw32/include/zlib.h libdevel/libz-mingw-w64-dev
usr/include/Poco/zlib.h libdevel/libpoco-dev
usr/include/zlib.h    libdevel/zlib1g-dev
usr/include/android/openssl/ssl.h libdevel/android-libboringssl-dev
usr/include/openssl/ssl.h libdevel/libssl-dev
usr/include/boost/python.h libdevel/libboost-dev
usr/include/python3.11/Python.h libdevel/libpython3.11-dev
usr/include/x86_64-linux-gnu/curl/curl.h libdevel/libcurl4-gnutls-dev,libdevel/libcurl4-openssl-dev
usr/include/x86_64-linux-gnu/qt6/QtWidgets/QApplication libdevel/qt6-base-dev
usr/include/Poco/config.h libdevel/libpoco-dev
usr/lib/x86_64-linux-gnu/primus/libGL.so.1 utils/primus-libs
usr/lib/x86_64-linux-gnu/libGL.so.1 libs/libgl1
lib/x86_64-linux-gnu/libz.so.1 libs/zlib1g
usr/lib/x86_64-linux-gnu/libssl.so libdevel/libssl-dev
usr/lib/x86_64-linux-gnu/pkgconfig/alsa.pc libdevel/libasound2-dev
usr/lib/x86_64-linux-gnu/cmake/Qt6Svg/Qt6SvgConfig.cmake libdevel/qt6-svg-dev
usr/lib/x86_64-linux-gnu/girepository-1.0/Vte-2.91.typelib introspection/gir1.2-vte-2.91
usr/lib/python3/dist-packages/pip/_vendor/PIL/__init__.py python/python3-pip
usr/lib/python3/dist-packages/PIL/__init__.py python/python3-pil
usr/lib/python3/dist-packages/cv2.cpython-311-x86_64-linux-gnu.so python/python3-opencv
usr/lib/python3/dist-packages/google/protobuf/__init__.py python/python3-protobuf
usr/bin/pil lisp/picolisp
usr/share/perl5/XML/Twig.pm perl/libxml-twig-perl
usr/share/texlive/texmf-dist/tex/latex/pgf/frontendlayer/tikz.sty tex/texlive-pictures
usr/lib/firmware/rtl_nic/rtl8168h-2.fw.zst non-free-firmware/kernel/firmware-realtek
usr/share/frama-c/libc/astray.h devel/frama-c-base
usr/share/doc/kiln/read me.txt doc/kiln-doc
usr/include/of/a/package/that/is/gone.h libdevel/
`

func withFiles(t *testing.T) (*machine, *Catalogue) {
	m, packages := newMachine(t), "Package: python3-dev\n\n"
	for line := range strings.Lines(smallContents) {
		for owner := range strings.SplitSeq(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], ",") {
			packages += "Package: " + owner[strings.LastIndexByte(owner, '/')+1:] + "\n\n"
		}
	}
	os.WriteFile(m.system+"/f_Packages", []byte(packages), 0o644)
	os.WriteFile(m.system+"/f_Contents-all", []byte(smallContents), 0o644)
	os.WriteFile(m.system+"/f_Components-all.yml", []byte("---\nType: desktop-application\nPackage: kiln\nProvides:\n  mediatypes:\n  - image/x-clay\n"), 0o644)
	return m, m.finds("zlib1g")
}

func namesOf(entries []Entry) string {
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return strings.Join(names, " ")
}

func TestASearchForAFileHasTheUsualPackageFirst(t *testing.T) {
	_, c := withFiles(t)
	for query, want := range map[string]string{
		"zlib.h": "zlib1g-dev libpoco-dev libz-mingw-w64-dev", "<openssl/ssl.h>": "libssl-dev android-libboringssl-dev",
		"Python.h": "python3-dev libpython3.11-dev libboost-dev", "curl/curl.h": "libcurl4-openssl-dev libcurl4-gnutls-dev",
		"libgl.so.1": "libgl1 primus-libs", "/usr/lib/x86_64-linux-gnu/libz.so.1": "zlib1g", "/lib/x86_64-linux-gnu/libGL.so.1": "libgl1",
		"/usr/lib64/libz.so.1": "zlib1g", "/bin/rg": "ripgrep", "alsa.pc": "libasound2-dev", "Qt6SvgConfig.cmake": "qt6-svg-dev",
		"QApplication": "qt6-base-dev", "cv2": "python3-opencv", "google.protobuf": "python3-protobuf", "PIL": "python3-pil picolisp",
		"XML::Twig": "libxml-twig-perl", "tikz.sty": "texlive-pictures", "rtl_nic/rtl8168h-2.fw": "firmware-realtek", "image/x-clay": "kiln",
		"ImportError: No module named cv2": "python3-opencv", "pottery.h": "", "gone.h": "", "sl/ssl.h": "",
	} {
		if got := namesOf(c.Search(query, 3)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if m := c.Resolve("libGL.so.1", Any); m.Name != "libgl1" || m.Exact || m.How != ByFile {
		t.Errorf("got %+v", m)
	}
	if m := c.Resolve("docker.io", Any); !m.Exact {
		t.Errorf("got %+v", m)
	}
}

func TestOnlyWhatTheIndexLeavesOutIsScannedFor(t *testing.T) {
	_, c := withFiles(t)
	const document = "/usr/share/doc/kiln/read me.txt"
	for query, want := range map[string]bool{
		document: true, "notes.txt": true, "absent.h": false, "/usr/bin/absent": false, "docker.io": false, "vue.js": false, "tcp/ip": false, "python3.11": false, "gimp": false,
	} {
		if c.Unindexed(query) != want {
			t.Errorf("%s: want %v", query, want)
		}
	}
	if found, err := c.Scan(t.Context(), document, 3); namesOf(found) != "kiln-doc" || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAnErrorIsSuppliedOnlyFromWhereItsToolLooks(t *testing.T) {
	_, c := withFiles(t)
	for log, want := range map[string]string{
		"fatal error: zlib.h: No such file":              "zlib1g-dev",
		"fatal error: QApplication: No such file":        "qt6-base-dev",
		"ld: cannot find -lssl":                          "libssl-dev",
		"No package 'alsa' found":                        "libasound2-dev",
		"Could NOT find ALSA":                            "libasound2-dev",
		"Could NOT find ZLIB":                            "zlib1g-dev",
		`configuration file provided by "Qt6Svg"`:        "qt6-svg-dev",
		"No module named 'PIL'":                          "python3-pil",
		"No module named 'google'":                       "python3-protobuf",
		"ValueError: Namespace Vte not available":        "gir1.2-vte-2.91",
		"Can't locate XML/Twig.pm in @INC":               "libxml-twig-perl",
		"! LaTeX Error: File `tikz.sty' not found.":      "texlive-pictures",
		"firmware: failed to load rtl_nic/rtl8168h-2.fw": "firmware-realtek",
		"sh: 1: rg: not found":                           "ripgrep",

		"fatal error: config.h: No such file": "", "fatal error: astray.h: No such file": "", "No module named 'gimp'": "",
	} {
		if m := c.Supply(wanted.In(log)[0]); m.Name != want || m.Exact {
			t.Errorf("%s: got %+v", log, m)
		}
	}
	if m := c.Supply(wanted.Thing{Kind: wanted.File, Name: "libGL.so.2"}); m.Found || !strings.Contains(m.Note, "have libGL.so.1 and not") {
		t.Errorf("got %+v", m)
	}
}

func TestWithoutContentsAFileGoesByNamesAndNeverByItsWords(t *testing.T) {
	entries := []Entry{{Name: "x265", Summary: "H.265 encoder, also for Python"}}
	for name := range strings.FieldsSeq("libsodium-dev libsodium23 libasound2-dev libfuse2t64 libxml-twig-perl python3-serial gperf libconfig-dev") {
		entries = append(entries, Entry{Name: name})
	}
	c := FromEntries(Apt, entries...)
	for query, want := range map[string]string{
		"sodium.h": "libsodium-dev", "/usr/include/sodium/core.h": "libsodium-dev", "libsodium.so.23": "libsodium23", "libfuse.so.2": "libfuse2t64",
		"XML::Twig": "libxml-twig-perl", "ld: cannot find -lasound": "libasound2-dev", "No module named serial": "python3-serial",
		"sh: 1: gperf: not found": "gperf", "Python.h": "", "config.h": "",
	} {
		if got := namesOf(c.Search(query, 3)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if m := c.Supply(wanted.Thing{Kind: wanted.Header, Name: "sodium.h"}); m.How != ByAlias || m.Exact {
		t.Errorf("got %+v", m)
	}
}

func TestTheIndexOfFilesFollowsOnlyContents(t *testing.T) {
	m, _ := withFiles(t)
	path := filepath.Join(m.cache, filesIndex)
	first, _ := os.Stat(path)
	m.offline = true // so that the mirror leaves its Contents as they are
	os.WriteFile(m.system+"/g_Packages", []byte("Package: newcomer\n"), 0o644)
	m.finds("newcomer")
	if second, _ := os.Stat(path); !os.SameFile(first, second) {
		t.Error("it was built again for a change of Packages")
	}
	os.WriteFile(m.system+"/g_Contents-all", []byte("usr/include/new.h x/newcomer\n"), 0o644)
	for name, harm := range map[string]func(){
		"nothing": func() {}, "deleted": func() { os.Remove(path) },
		"damaged": func() { file, _ := os.ReadFile(path); clear(file[:len(file)-100]); os.WriteFile(path, file, 0o644) },
	} {
		m.finds("newcomer")
		if harm(); namesOf(m.finds("newcomer").Search("new.h", 1)) != "newcomer" {
			t.Errorf("%s: the new file is not found", name)
		}
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(smallContents, "openssl/ssl.h")
	f.Add("usr/lib/python3/dist-packages/a/b.py x/a\n", "a.b")
	f.Fuzz(func(t *testing.T, contents, query string) {
		c, rows := FromEntries(Apt, Entry{Name: "libssl-dev"}), store.NewRows("")
		files.NewBuilder(rows).Read(t.Context(), strings.NewReader(contents))
		c.files, _ = store.Decode(store.Encode(store.Stamp{}, rows))
		c.Search(query, 3)
		c.Unindexed(query)
		for _, kind := range []wanted.Kind{wanted.File, wanted.Header, wanted.Dependency, wanted.Python, wanted.Typelib} {
			if m := c.Supply(wanted.Thing{Kind: kind, Name: query}); m.Exact || c.Err() != nil {
				t.Errorf("got %+v, %v", m, c.Err())
			}
		}
	})
}
