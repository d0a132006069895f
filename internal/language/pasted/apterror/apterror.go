// Package apterror finds apt's and dpkg's complaints in text that was copied from a terminal, a mail or a web page.
package apterror

import (
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/secret"
)

// A Code is one thing that apt or dpkg complains of.
type Code string

// The codes.
const (
	Interrupted Code = "interrupted"
	NeedsRoot   Code = "needs-root"
	Locked      Code = "locked"
	Full        Code = "full"
	Clash       Code = "clash"  // two packages have one file
	Script      Code = "script" // a package could not be set up or removed
	Unmet       Code = "unmet"
	Database    Code = "database"
	Lists       Code = "lists" // they cannot be parsed
	Malformed   Code = "malformed"
	Duplicate   Code = "duplicate"
	Disc        Code = "disc"
	KeyExpired  Code = "key-expired"
	Key         Code = "key"
	Early       Code = "early" // a Release file is not valid yet
	Expired     Code = "expired"
	Renamed     Code = "renamed" // a source has changed its suite or label
	Unreachable Code = "unreachable"
	Stale       Code = "stale" // a file is not the one that the lists name
	Dead        Code = "dead"
	Unknown     Code = "unknown" // no source has the package
	KeptBack    Code = "kept-back"
	Other       Code = "other"
)

// A Complaint is one line.
type Complaint struct {
	Code    Code
	Line    string
	Subject string // the package, address or file that it is about, if it names one
	Suite   string // of an address, if it names one
}

const (
	name    = `['"‘]?([a-z0-9][a-z0-9+._-]*[a-z0-9+])`
	address = `((?:https?|ftp|file|copy|mirror\+\w+):/[^\s'’]+)`
)

// table has each complaint in lower case, a cause before what follows from it. A sign is text that the line must
// have. One that starts with "?" could be anybody's words, and counts only where something else shows that apt spoke.
func table() []row {
	return []row{
		{Interrupted, "dpkg was interrupted|needs to be reinstalled, but|very bad inconsistent state", ""},
		{NeedsRoot, "could not open lock file|?are you root?|requested operation requires superuser privilege", ""},
		{Locked, "could not get lock|unable to acquire the dpkg frontend lock|unable to lock the administration directory|" +
			"waiting for cache lock|?unable to lock directory|lock was locked by another process", ""},
		{Full, "you don't have enough free space in|?no space left on device|?more space needed than available", ""},
		{Clash, "which is also in package|?trying to overwrite", `also in package ` + name},
		{Unmet, "packages have unmet dependencies|?unmet dependencies|you have held broken packages|?unsatisfied dependencies|" +
			"dependency problems prevent|but it is not going to be installed|but it is not installable|?but it is not installed|" +
			"? is to be installed|? depends: |? breaks: |? conflicts: |pkgproblemresolver::resolve",
			`(?:depends|breaks|conflicts):? ` + name},
		{Script, "dpkg: error processing|script subprocess returned error|sub-process /usr/bin/dpkg returned an error|" +
			"errors were encountered while processing", `(?:processing package|installed) ` + name},
		{Lists, "problem with mergelist|encountered a section with no package|package lists or status file could not be parsed", ""},
		{Database, "?parsing file '/var/lib/dpkg|unable to parse package file /var/lib/dpkg", ""},
		{Malformed, "?malformed entry|?malformed line|?malformed stanza|is not known on line|conflicting values set for option|" +
			"the list of sources could not be read|?syntax error /etc/apt", `(/etc/apt/[\w./-]*\w)`},
		{Duplicate, "is configured multiple times in", `(/etc/apt/[\w./-]*\w)`},
		{Disc, "?cdrom://|please insert the disc labeled|please use apt-cdrom", ""},
		{KeyExpired, "?expkeysig|?keyexpired|?expired on ", address},
		{Key, "no_pubkey|signatures couldn't be verified|?missing key|?is not signed|?gpg error|?openpgp signature verification failed", address},
		{Early, "is not valid yet (invalid for|?not live until", address},
		{Expired, "is expired (invalid since", address},
		{Renamed, "changed its 'suite' value|changed its 'label' value|changed its 'origin' value|changed its 'codename' value", address},
		{Unreachable, "?temporary failure resolving|?could not resolve|?could not connect to|?unable to connect to|" +
			"?cannot initiate the connection|?connection failed|?connection timed out|?certificate verification failed", address},
		{Stale, "hash sum mismatch|file has unexpected size|?.deb 404|unable to fetch some archives", address},
		{Dead, "does not have a release file|no longer has a release file|?404 not found|?403 forbidden", address},
		{Unknown, "?unable to locate package|?has no installation candidate", `package ` + name},
		{KeptBack, "following packages have been kept back|?not upgrading:", ""},
		{Other, "some index files failed to download|?failed to fetch", address},
	}
}

type row struct {
	code           Code
	signs, subject string
}

// Limits on what is kept of a text.
const (
	maxLines  = 12
	maxLength = 300
	maxText   = 256 << 10 // its end, where apt says why it stopped
)

// Read returns the complaints in a text, causes first. It returns none unless apt or dpkg can be seen to speak.
func Read(text string) (all []Complaint) {
	text = text[max(len(text)-maxText, 0):]
	lower, rows := fold(text), table()
	// Most text is not apt's, and is passed over before any pattern is compiled.
	if !strings.Contains(lower, "e: ") && !slices.ContainsFunc(rows, func(r row) bool { found, _ := r.in(lower); return found }) {
		return nil
	}
	label := regexp.MustCompile(`^(E|W|Err:\d*|dpkg(-deb)?):? `)
	spoke := regexp.MustCompile(`(?m)reading package lists|building dependency tree|\bapt(-get)? +(-\S+ +)*(update|install|\S*upgrade)\b`).MatchString(lower)
	lines := split(text)
	var others []Complaint
	for i, line := range lines {
		c, folded := Complaint{Line: plain.Clip(line, maxLength)}, " "+fold(line)
		for _, r := range rows {
			found, sure := r.in(folded)
			if !found {
				continue
			}
			// apt gives the reason for a failed download on the line below the address.
			if i > 0 && strings.HasPrefix(lines[i-1], "Err:") && !label.MatchString(line) {
				c.Line, sure = plain.Clip(lines[i-1]+" "+line, maxLength), true
			}
			spoke, c.Code = spoke || sure || label.MatchString(line) || r.code == Unknown && strings.HasPrefix(line, "Error: "), r.code
			if r.subject != "" {
				if m := regexp.MustCompile(`(?i)` + r.subject).FindStringSubmatch(c.Line); m != nil {
					c.Subject = m[1]
				}
				if m := regexp.MustCompile(`:/\S*(?: (\S+) (?:In)?Release\b|/dists/([^/]+)/)`).FindStringSubmatch(c.Line); m != nil {
					c.Suite = m[1] + m[2]
				}
			}
			break
		}
		if c.Code == "" && strings.HasPrefix(line, "E: ") {
			others = append(others, Complaint{Code: Other, Line: c.Line})
		} else if c.Code != "" && !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	if !spoke {
		return nil
	}
	place := func(c Complaint) int { return slices.IndexFunc(rows, func(r row) bool { return r.code == c.Code }) }
	slices.SortStableFunc(all, func(a, b Complaint) int { return place(a) - place(b) })
	all = append(all, others...)
	return all[:min(len(all), maxLines)]
}

// in reports whether folded text has a sign of the row's, and whether that is one that only apt or dpkg gives.
func (r row) in(text string) (found, sure bool) {
	for sign := range strings.SplitSeq(r.signs, "|") {
		if sign, weak := strings.CutPrefix(sign, "?"); strings.Contains(text, sign) {
			found, sure = true, sure || !weak
		}
	}
	return found, sure
}

func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.NewReplacer("‘", "'", "’", "'").Replace(text)), " "))
}

// split returns the lines without colours, quotation marks and indentation. A shell joins the lines of
// what was not quoted, so a label in the middle of one starts another.
func split(text string) (lines []string) {
	text = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`).ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	text = regexp.MustCompile(`[ "'“`+"`"+`](E: |W: |N: |Err:\d|Hit:\d|Get:\d|Ign:\d|dpkg: )`).ReplaceAllString(text, "\n$1")
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimLeft(plain.Line(line), ">|\"“`* ")
		if line = strings.Join(strings.Fields(strings.TrimRight(line, "\"”` ")), " "); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Lines returns only the complaints of a text, one a line and without secrets, or nothing. Read finds them there again.
func Lines(text string) string {
	var lines []string
	for _, c := range Read(text) {
		lines = append(lines, c.Line)
	}
	if len(lines) == 0 {
		return ""
	}
	kept := secret.Scrub(strings.Join(lines, "\n"))
	if len(Read(kept)) == 0 { // it was the lines around them that showed who spoke
		kept = "Reading package lists...\n" + kept
	}
	return kept
}
