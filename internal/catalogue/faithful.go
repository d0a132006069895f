package catalogue

import (
	"runtime"
	"slices"
	"strings"
	"unicode"

	"reeve/internal/catalogue/words"
)

// faithful reports whether text, which folds to one of a package's aliases, lost nothing by the folding. To apt,
// "libc6:i386", "gcc=12" and "nginx-" are not the packages libc6-i386, gcc-12 and nginx.
func faithful(text, name string) bool {
	if _, _, qualified := CutArchitecture(text); qualified || strings.Trim(text, "-_") != text {
		return false
	}
	for word := range strings.FieldsSeq(text) { // a title may have "Name: subtitle"
		if strings.ContainsAny(strings.TrimSuffix(word, ":"), `:=/\*?^$~@<>[]{}|%`) {
			return false
		}
	}
	return words.Fold(text) != words.Fold(name) || slices.Equal(numbers(text), numbers(name))
}

func numbers(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
}

// architectures gives Debian's name for each way of writing one.
func architectures() map[string]string {
	return map[string]string{
		"amd64": "amd64", "x86_64": "amd64", "i386": "i386", "i686": "i386", "arm64": "arm64", "aarch64": "arm64",
		"armhf": "armhf", "armel": "armel", "ppc64el": "ppc64el", "ppc64le": "ppc64el", "riscv64": "riscv64",
		"s390x": "s390x", "mipsel": "mipsel", "mips64el": "mips64el", "loong64": "loong64", "x32": "x32",
	}
}

// CutArchitecture divides "libc6:i386", as apt writes it, "libc6.i686", as dnf does, or "libc6 i386".
func CutArchitecture(text string) (name, architecture string, found bool) {
	at := strings.LastIndexAny(text, ":. ")
	if at < 1 {
		return text, "", false
	}
	name, written := text[:at], strings.ToLower(text[at+1:])
	if text[at] == ':' && (written == "native" || written == "any" || written == "all") {
		return name, architectures()[runtime.GOARCH], true
	}
	if architecture, found = architectures()[written]; !found {
		return text, "", false
	}
	return name, architecture, true
}

// Native reports whether an architecture from CutArchitecture is this machine's.
func Native(architecture string) bool { return architecture == architectures()[runtime.GOARCH] }
