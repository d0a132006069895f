package bench

import (
	"bufio"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/internal/catalogue"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/host/apt/lists"
)

func (s searcher) open(cache string) *catalogue.Catalogue {
	c, err := catalogue.Open(s.b.Context(), catalogue.Options{CacheDir: cache, Offline: true})
	if err != nil {
		s.b.Fatal(err)
	}
	s.b.Cleanup(func() { c.Close() })
	return c
}

// A sample is a seeded choice among all the files of one sort, each as a person would ask for it.
type sample struct {
	name, mark string // mark is in each such path
	path       *regexp.Regexp
	slash      string // what stands for one in the query
	seen       int
	queries    [][2]string // and the packages that ship that very path
}

const sampleSize = 500

func (s *sample) offer(source *rand.Rand, query, owners string) {
	if s.seen++; len(s.queries) < sampleSize {
		s.queries = append(s.queries, [2]string{query, owners})
	} else if i := source.IntN(s.seen); i < sampleSize {
		s.queries[i] = [2]string{query, owners}
	}
}

func BenchmarkFilesFound(b *testing.B) {
	s, source := newSearcher(b), rand.New(rand.NewPCG(14, 14))
	of := func(name, mark, path, slash string) *sample {
		return &sample{name: name, mark: mark, path: regexp.MustCompile(path), slash: slash}
	}
	samples := []*sample{
		of("headers, with one folder at most", "usr/include/", `^usr/include/(?:.*?/)??((?:[^/]+/)?[^/]+\.h(?:pp)?)$`, "/"),
		of("shared libraries", ".so", `^(?:usr/)?lib/(?:[^/]+-linux-gnu/)?(lib[^/]+\.so(?:\.\d+)?)$`, "/"),
		of("pkg-config files", "/pkgconfig/", `^usr/(?:share|lib|lib/[^/]+-linux-gnu)/pkgconfig/([^/]+\.pc)$`, "/"),
		of("CMake files", "onfig.cmake", `^usr/(?:lib|share)/.*/([^/]+(?:Config|-config)\.cmake)$`, "/"),
		of("Python's top modules", "/dist-packages/", `^usr/lib/python3/dist-packages/(\w+)(?:/__init__\.py|\.py|\.cpython[^/]*\.so)$`, "."),
		of("Python's inner modules", "/dist-packages/", `^usr/lib/python3/dist-packages/(\w+(?:/\w+)+?)(?:/__init__)?\.py$`, "."),
		of("Perl modules", "/perl5/", `^usr/(?:share/perl5|lib/[^/]+/perl5/[^/]+)/([\w/]+)\.pm$`, "::"),
		of("TeX styles and classes", "/tex/", `^usr/share/(?:texlive|texmf)/.*/([^/]+\.(?:sty|cls))$`, "/"),
		of("firmware", "lib/firmware/", `^(?:usr/)?lib/firmware/(\S+)$`, "/"),
	}
	media := &sample{name: "media types"}
	files, _ := lists.Find(lists.Dir(s.cache()))
	openers := map[string]string{}
	var types []string
	for _, f := range files {
		var pkg string
		err := f.Read(func(r io.Reader) error {
			scanner := bufio.NewScanner(r)
			scanner.Buffer(nil, 4<<20)
			for opens := false; (f.Kind == lists.Contents || f.Kind == lists.Components) && scanner.Scan(); {
				line := scanner.Text()
				if f.Kind == lists.Components {
					kind, item := strings.CutPrefix(line, "  - ")
					if name, ok := strings.CutPrefix(line, "Package: "); ok {
						pkg = name
					} else if opens = opens && item || line == "  mediatypes:"; opens && item {
						if openers[kind] += ",/" + pkg; !slices.Contains(types, kind) {
							types = append(types, kind)
						}
					}
					continue
				}
				cut := strings.LastIndexByte(line, ' ')
				for _, sample := range samples {
					if !strings.Contains(line, sample.mark) {
						continue
					}
					if m := sample.path.FindStringSubmatch(strings.TrimSpace(line[:cut])); m != nil {
						sample.offer(source, strings.ReplaceAll(m[1], "/", sample.slash), line[cut+1:])
					}
				}
			}
			return scanner.Err()
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, kind := range types {
		media.offer(source, kind, openers[kind])
	}
	c := s.open(s.cache())
	var all, allFound int
	for _, sample := range append(samples, media) {
		var first, found int
		var missed []string
		for _, query := range sample.queries {
			at := slices.IndexFunc(c.Search(query[0], 3), func(e catalogue.Entry) bool { return strings.Contains(query[1]+",", "/"+e.Name+",") })
			if at < 0 {
				missed = append(missed, query[0])
			} else if found++; at == 0 {
				first++
			}
		}
		all, allFound = all+len(sample.queries), allFound+found
		b.Run(sample.name, func(b *testing.B) {
			figure(b, "of %d, %d in the first three and %d first; missed: %s", len(sample.queries), found, first, missed[:min(len(missed), 12)])
		})
	}
	figure(b, "%d of %d (%.1f%%) have the package that ships them in the first three results", allFound, all, 100*float64(allFound)/float64(all))
}

// The labels are a model's: what a Debian developer would tell someone to install. Each is a file that several packages have, or none.
const usualOnes = `zlib.h zlib1g-dev; openssl/ssl.h libssl-dev; Python.h python3-dev; stdio.h libc6-dev; curl/curl.h libcurl4-openssl-dev; png.h libpng-dev
ffi.h libffi-dev; sqlite3.h libsqlite3-dev; X11/Xlib.h libx11-dev; GL/gl.h libgl-dev; readline/readline.h libreadline-dev; bzlib.h libbz2-dev
libxml/parser.h libxml2-dev; cairo.h libcairo2-dev; ft2build.h libfreetype-dev; dbus/dbus.h libdbus-1-dev; alsa/asoundlib.h libasound2-dev
yaml.h libyaml-dev; gmp.h libgmp-dev; lzma.h liblzma-dev; expat.h libexpat1-dev; uuid/uuid.h uuid-dev; sql.h unixodbc-dev; event.h libevent-dev
linux/types.h linux-libc-dev; json/json.h libjsoncpp-dev; gtest/gtest.h libgtest-dev; tiffio.h libtiff-dev; QApplication qtbase5-dev; zstd.h libzstd-dev
libGL.so.1 libgl1; libz.so.1 zlib1g; libstdc++.so.6 libstdc++6; libfuse.so.2 libfuse2; libnss3.so libnss3; libgomp.so.1 libgomp1; libEGL.so.1 libegl1
libOpenCL.so.1 ocl-icd-libopencl1; libpulse.so.0 libpulse0; libssl.so libssl-dev; gtk+-3.0.pc libgtk-3-dev; Qt6Config.cmake qt6-base-dev
cv2 python3-opencv; PIL python3-pil; sklearn python3-sklearn; bs4 python3-bs4; google.protobuf python3-protobuf; gi.repository python3-gi
LWP::UserAgent libwww-perl; XML::Parser libxml-parser-perl; DBI libdbi-perl; tikz.sty texlive-pictures; amsmath.sty texlive-latex-base; lmodern.sty lmodern`

func BenchmarkUsualPackageFirst(b *testing.B) {
	s := newSearcher(b)
	c, rows := s.open(s.cache()), strings.Split(strings.ReplaceAll(usualOnes, "\n", "; "), "; ")
	var missed []string
	for _, row := range rows {
		file, want, _ := strings.Cut(row, " ")
		if found := c.Search(file, 1); len(found) == 0 || !strings.HasPrefix(found[0].Name, want) {
			missed = append(missed, file+" gave "+append(found, catalogue.Entry{Name: "nothing"})[0].Name)
		}
	}
	figure(b, "%d of %d well-known files have the usual package first; %s", len(rows)-len(missed), len(rows), strings.Join(missed, ", "))

	// What CMake's own modules are called is no file's name.
	missed, rows = nil, strings.Split("ALSA libasound2-dev; CURL libcurl4-openssl-dev; PNG libpng-dev; TIFF libtiff-dev; EXPAT libexpat1-dev; X11 libx11-dev; "+
		"SQLite3 libsqlite3-dev; LibLZMA liblzma-dev; GLEW libglew-dev; OpenAL libopenal-dev; BISON bison; Doxygen doxygen; Git git; Eigen3 libeigen3-dev; "+
		"SDL2 libsdl2-dev; OpenCV libopencv-dev; Protobuf libprotobuf-dev; GTest libgtest-dev; Vulkan libvulkan-dev; ECM extra-cmake-modules; fmt libfmt-dev; "+
		"LibArchive libarchive-dev; SWIG swig; Qt5Svg libqt5svg5-dev; Fontconfig libfontconfig-dev; GnuTLS libgnutls28-dev; GSL libgsl-dev", "; ")
	for _, row := range rows {
		name, want, _ := strings.Cut(row, " ")
		if got := c.Supply(wanted.Thing{Kind: wanted.Dependency, Name: name}).Name; got != want {
			missed = append(missed, name+" gave "+got)
		}
	}
	figure(b, "%d of %d of CMake's packages; %s", len(rows)-len(missed), len(rows), strings.Join(missed, ", "))
}

// apt-file is unpacked and not installed, since it would add to this machine's apt. It reads reeve's lists, through a binary cache.
const unpackAptFile = `set -e
[ ! -e apt-file.conf ] || exit 0
mkdir -p debs; cd debs
apt-get download apt-file libapt-pkg-perl libregexp-assemble-perl liblist-moreutils-perl liblist-moreutils-xs-perl libexporter-tiny-perl
for deb in *.deb; do dpkg -x "$deb" ../apt-file; done
cd ..
cat apt-file/etc/apt/apt.conf.d/* >apt-file.conf
echo "Dir::State::lists \"$1\"; Dir::Etc::parts \"/dev/null\"; Dir::Cache \"$HOME/debs\";" >>apt-file.conf
`

const runAptFile = `export APT_CONFIG=$HOME/apt-file.conf PERL5LIB=$HOME/apt-file/usr/share/perl5:$(echo "$HOME"/apt-file/usr/lib/*/perl5/*)
exec apt-file/usr/bin/apt-file search "$1"`

func BenchmarkSearchFile(b *testing.B) {
	s := newSearcher(b)
	s.run(0, "sh", "-c", unpackAptFile, "sh", lists.Dir(s.cache()))
	for _, row := range [][2]string{{"openssl/ssl.h", "libssl-dev"}, {"libGL.so.1", "libgl1"}, {"Python.h", "libpython3"}} {
		compare(b, "apt-file search "+row[0]+", in CPU time", s.cpu(15, row[1], s.reeve, "search", row[0]), s.cpu(3, row[1], "sh", "-c", runAptFile, "sh", row[0]))
	}
	const page = "/usr/share/man/man1/rg.1.gz"
	compare(b, "apt-file search for a file outside the index, in CPU time", s.cpu(3, "ripgrep", s.reeve, "search", page), s.cpu(3, "ripgrep", "sh", "-c", runAptFile, "sh", page))
}
