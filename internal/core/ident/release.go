package ident

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
)

// A Version is a Debian package's version, or the start of one: "9.1" stands for the newest 9.1 that can be had.
type Version string

// Check accepts the characters of Debian policy, section 5.6.12.
func (v Version) Check() error {
	if len(v) > 128 || !plain.MadeOf(string(v), letters+digits+".+~:-") || !plain.MadeOf(string(v[:1]), digits) {
		return fmt.Errorf("%.60q is not a version", string(v))
	}
	return nil
}

// A Suite names a part of a source by its release, such as trixie-updates or testing.
type Suite string

// Check accepts a well-formed name. Only a machine can say whether it has such a suite.
func (s Suite) Check() error {
	if len(s) > 64 || !plain.MadeOf(string(s), lower+digits+".-") || !plain.MadeOf(string(s[:1]), lower) {
		return fmt.Errorf("%.60q is not the name of a suite", string(s))
	}
	return nil
}

// A Hash is the SHA-256 sum of a file, in lower-case hex.
type Hash string

// Check accepts a whole sum, which is safe as a file's name.
func (h Hash) Check() error {
	if len(h) != 64 || !plain.MadeOf(string(h), digits+"abcdef") {
		return fmt.Errorf("%.70q is not a SHA-256 sum", string(h))
	}
	return nil
}

// Cut divides a name such as libc6:i386. The architecture is empty for a package of the machine's own.
func (p Package) Cut() (name, architecture string) {
	name, architecture, _ = strings.Cut(p.name, ":")
	return name, architecture
}

// isForeign reports whether the name is a Debian package's, with one of Debian's architectures after a colon.
func (p Package) isForeign() bool {
	name, architecture := p.Cut()
	known := strings.Fields("i386 amd64 x32 armhf armel arm64 ppc64el riscv64 s390x mipsel mips64el loong64")
	return slices.Contains(known, architecture) && Package{name}.IsDebian()
}

// What a purge deletes. No clean takes these.
const (
	Configuration Target = "configuration"
	LogFiles      Target = "log files"
	OtherFiles    Target = "other files" // beside programs, and no package's
	Data          Target = "data"
)

// Recoverable reports whether what is deleted can be had again, from a source or from what the change saves.
func (t Target) Recoverable() bool {
	return slices.Contains([]Target{Downloads, Orphans, Runtimes}, t) || t.Saved()
}

// Saved reports whether the change that deletes it keeps a copy.
func (t Target) Saved() bool { return t == Configuration || t == LogFiles || t == OtherFiles }
