package wanted

import (
	"path"
	"strings"
)

func rules() []rule {
	return []rule{
		// Compilers
		{cue: ": no such file", pattern: `error: NAME: no such file`, kind: Header},
		{cue: ": no such file", pattern: `(?:^|\s)([\w][\w.+/-]*\.h(?:h|pp|xx)?): no such file`, kind: Header},
		{cue: "file not found", pattern: `error: NAME file not found`, kind: Header},
		{cue: "cannot execute", pattern: `error: cannot execute NAME`, kind: Command},

		// Linkers and the loader
		{cue: "cannot find -l", pattern: `cannot find -l(:?[\w.+-]+)`, things: linked},
		{cue: "find library -l", pattern: `unable to find library -l(:?[\w.+-]+)`, things: linked},
		{cue: "library not found:", pattern: `fatal: library not found: (:?[\w.+-]+)`, things: linked},
		{cue: "cannot find", pattern: `cannot find (\w+\.o)\b`, kind: File},
		{cue: "needed by", pattern: `NAME, needed by \S+, not found`, kind: File},
		{cue: "cannot open shared object", pattern: `NAME: cannot open shared object`, kind: File},
		{cue: "loading shared librar", pattern: `loading shared librar(?:ies:|y) NAME`, kind: File},
		{cue: "=> not found", pattern: `NAME => not found`, kind: File},

		// pkg-config and pkgconf
		{cue: "pkg-config search path", pattern: `package NAME was not found in the pkg-config`, kind: PkgConfig},
		{cue: "required by", pattern: `package NAME, required by \S+ not found`, kind: PkgConfig},
		{cue: "no package", pattern: `(?-i:No package) NAME found`, kind: PkgConfig},
		{cue: "' not found", pattern: `(?-i:Package) '([\w.+-]+)' not found`, kind: PkgConfig},
		{cue: "package requirements", pattern: `package requirements \(([\w.+-]+)[ <>=\d.]*\) were not met`, kind: PkgConfig},

		// configure
		{cue: "checking ", pattern: `checking (?:for )?([\w./+-]+\.h(?:pp)?)(?: usability| presence)?\.\.\. no\b`, kind: Header, probe: true},
		{cue: "checking for", pattern: `checking for \w+ in -l([\w.+-]+?)\.\.\. no\b`, kind: Library, probe: true},
		{cue: "checking for", pattern: `checking for ([\w+-]+(?:\.\d+)*)(?: >= [\d.]+)?\.\.\. (?:no|not found)\b`, things: probed, probe: true},
		{cue: "configure: error", pattern: `configure: error: .*?([\w./+-]+\.h(?:pp)?)\b`, kind: Header},
		{cue: "configure: error", pattern: `configure: error: (?:\*+ )?NAME(?: library| headers?)? (?:not found|is required|is missing)`, things: probed},
		{cue: "configure: error", pattern: `configure: error: (?:cannot|could not|unable to) find NAME(?: library| headers?)?\W*$`, things: probed},
		{cue: "no acceptable c compiler", pattern: `(no) acceptable C compiler`, things: just(Command, "gcc")},
		{cue: "pkg-config script", pattern: `the (pkg-config) script could not be found`, kind: Command},

		// CMake
		{cue: "could not find", pattern: `(?-i:Could NOT find) NAME(?: \(missing: ([\w ]*))?`, things: cmakeModule},
		{cue: "configuration file provided by", pattern: `configuration file provided by NAME`, kind: Dependency},
		{cue: "by not providing", pattern: `by not providing "?Find([\w+-]+)\.cmake`, kind: Dependency},
		{cue: "expected config file", pattern: `expected config file at "?\S*/([\w+-]+)Config\.cmake`, kind: Dependency},
		{cue: "required qt component", pattern: `failed to find required Qt component NAME`, things: prefixed(Dependency, "Qt6")},
		{cue: "using the following names", pattern: `using the following names: NAME`, kind: Dependency},
		{cue: "using the following files", pattern: `using the following files: NAME`, kind: Header},
		{cue: "no cmake_cxx_compiler", pattern: `(no) CMAKE_CXX_COMPILER could be found`, things: just(Command, "g++")},
		{cue: "no cmake_c_compiler", pattern: `(no) CMAKE_C_COMPILER could be found`, things: just(Command, "gcc")},

		// Meson
		{cue: "error: dependency", pattern: `error: dependency NAME not found`, kind: Dependency},
		{cue: "error: dependency", pattern: `error: dependency lookup for \S+ with method \S+ failed: (pkg-config) `, things: just(Command, "pkg-config")},
		{cue: "error: program", pattern: `error: program(?:\(s\))? \[?NAME\]? not found`, kind: Command},
		{cue: " library ", pattern: `error: C(?:\+\+)? (?:shared |or |static )*library NAME not found`, kind: Library},
		{cue: " header ", pattern: `error: C(?:\+\+)? header NAME not (?:found|usable)`, kind: Header},
		{cue: "is missing modules", pattern: `is missing modules: ([\w.]+(?:, [\w.]+)*)`, things: pythonModules},
		{cue: "dependency ", pattern: `time dependency NAME found: NO`, kind: Dependency, probe: true},

		// Python and Perl
		{cue: "no module named", pattern: `no module named NAME`, kind: Python},
		{cue: "namespace", pattern: `error: namespace NAME not available`, kind: Typelib},
		{cue: "in @inc", pattern: `locate NAME in @INC`, things: perl},

		// TeX
		{cue: "error: file", pattern: `latex error: file NAME not found`, kind: File},
		{cue: "find file", pattern: `! I can.t find file NAME`, things: tex},
		{cue: "open style file", pattern: `open style file NAME`, kind: File},
		{cue: "not loadable", pattern: `font \S+=([\w-]+)(?: at \S+| scaled \d+)? not loadable`, things: suffixed(File, ".tfm")},

		// The kernel
		{cue: "firmware", pattern: `(?:firmware: failed to load|direct firmware load for|possible missing firmware) (?:/usr)?(?:/lib/firmware/)?NAME`, kind: Firmware},

		// Shells and make
		{cue: "command not found", pattern: `NAME: command not found(?:$|[^:])`, kind: Command},
		{cue: "command not found:", pattern: `command not found: NAME`, kind: Command},
		{cue: ": not found", pattern: `: \d+: (?:exec: )?NAME: not found`, kind: Command},
		{cue: ": no such file", pattern: `(?:make(?:\[\d+\])?|env): ["'‘]?((?:/usr/bin/)?\w[\w.+-]*)["'’]?: no such file`, kind: Command},
	}
}

func just(kind Kind, name string) func([]string) []Thing {
	return func([]string) []Thing { return []Thing{{kind, name}} }
}

func prefixed(kind Kind, prefix string) func([]string) []Thing {
	return func(got []string) []Thing { return []Thing{{kind, prefix + got[0]}} }
}

func suffixed(kind Kind, suffix string) func([]string) []Thing {
	return func(got []string) []Thing { return []Thing{{kind, got[0] + suffix}} }
}

// linked reads what follows -l, where a colon starts a file's whole name.
func linked(got []string) []Thing {
	if file, whole := strings.CutPrefix(got[0], ":"); whole {
		return []Thing{{File, file}}
	}
	return []Thing{{Library, got[0]}}
}

// probed is a configure script's own name for something, which is a header's if it looks like one.
func probed(got []string) []Thing {
	if extension := path.Ext(got[0]); extension == ".h" || extension == ".hpp" {
		return []Thing{{Header, got[0]}}
	}
	return []Thing{{Dependency, got[0]}}
}

// cmakeModule adds Boost's components, which are listed in lower case among the missing variables.
func cmakeModule(got []string) []Thing {
	things := []Thing{{Dependency, got[0]}}
	for word := range strings.FieldsSeq(got[1]) {
		if got[0] == "Boost" && word == strings.ToLower(word) {
			things = append(things, Thing{Library, "boost_" + word})
		}
	}
	return things
}

func pythonModules(got []string) (things []Thing) {
	for module := range strings.SplitSeq(got[0], ", ") {
		things = append(things, Thing{Python, module})
	}
	return things
}

func perl(got []string) []Thing {
	if module, ok := strings.CutSuffix(got[0], ".pm"); ok {
		return []Thing{{Perl, strings.ReplaceAll(module, "/", "::")}}
	}
	return []Thing{{File, got[0]}}
}

// tex adds the extension that \input takes for granted.
func tex(got []string) []Thing {
	if name := strings.TrimSuffix(got[0], "."); path.Ext(name) == "" {
		return []Thing{{File, name + ".tex"}}
	}
	return []Thing{{File, got[0]}}
}
