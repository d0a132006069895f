// Package pasted makes text that was copied from a terminal or a web page ready for its rules: a package manager's
// command line, or what a shell printed. Nothing of it is run.
package pasted

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"reeve/internal/language/match"
)

//go:embed *.txt
var files embed.FS

// Files returns the rules for pasted text.
func Files() fs.FS { return files }

// Output returns the words as a program printed them, if they may be a shell's complaint.
func Output(words match.Vocabulary, s match.Span) (match.Span, bool) {
	if i := slices.IndexFunc(s, func(t match.Token) bool { return t.Quoted && strings.Contains(t.Word, "not found") }); i >= 0 {
		s = slices.Concat(s[:i], words.Split(s[i].Text), s[i+1:])
	}
	return s, words.Named("output.sign").In(s) && !words.Named("output.never").Starts(s) && !s.Has("&& | ;")
}

// CommandLines returns each line without its prompt, its sudo and the options that change nothing. It returns none
// unless every line is for a program that the rules know, and holds no other shell syntax.
func CommandLines(words match.Vocabulary, s match.Span) []match.Span {
	w := words.Named
	if s = w("line.lead").TrimStart(s); len(s) == 1 && s[0].Quoted {
		s = words.Split(s[0].Text)
	}
	var joined match.Span
	for i, t := range w("line.tail").TrimEnd(s) {
		lineEnd := t.Is(",") && t.Text == ""
		switch {
		case t.Is(`\`), lineEnd && i > 0 && s[i-1].Is(`\`), w("line.harmless").Is(t), w("line.permit").Is(t):
		case lineEnd:
			joined = append(joined, match.Mark(";"))
		default:
			joined = append(joined, plainArgument(t))
		}
	}
	lines := joined.Cut(func(t match.Token) bool { return t.Is("&& ;") })
	for i, line := range lines {
		if lines[i] = w("line.prompt").TrimStart(line); !w("line.program").Starts(lines[i]) || HasShellSyntax(words, lines[i]) {
			return nil
		}
		lines[i] = verbFirst(words, lines[i])
	}
	return lines
}

// verbFirst puts apt's verb before its options, and those that change what the verb does before the rest.
func verbFirst(words match.Vocabulary, line match.Span) match.Span {
	at := slices.IndexFunc(line, words.Named("line.verb").Is)
	if at < 1 || !words.Named("manager").Is(line[0]) || at > 1 && !line[1].IsFlag() {
		return line
	}
	var modes, rest match.Span
	for _, t := range slices.Concat(line[1:at], line[at+1:]) {
		if words.Named("line.mode").Is(t) {
			modes = append(modes, t)
		} else {
			rest = append(rest, t)
		}
	}
	return slices.Concat(match.Span{line[0], line[at]}, modes, rest)
}

// plainArgument keeps pacman's -S apart from apt's -s, and takes the set's name off a Nix attribute.
func plainArgument(t match.Token) match.Token {
	if t.IsFlag() && strings.HasPrefix(match.Plainly(t.Text), "-S") {
		t.Word = "-sync" + t.Word[2:]
	}
	for _, prefix := range []string{"nixpkgs#", "nixpkgs.", "nixos.", "pkgs."} {
		if strings.HasPrefix(t.Word, prefix) && strings.HasPrefix(t.Text, prefix) && len(t.Word) > len(prefix) {
			t.Word, t.Text = t.Word[len(prefix):], t.Text[len(prefix):]
		}
	}
	return t
}

// HasShellSyntax reports whether anything outside quotes is for a shell and not for a person.
func HasShellSyntax(words match.Vocabulary, s match.Span) bool {
	w := words.Named
	for i, t := range s {
		rest := s[i+1:].Bare()
		switch {
		case t.Quoted:
		case strings.ContainsAny(t.Word, "|<>{}\\") && t.Word != "->", strings.Contains(t.Word, "&&"), strings.Contains(t.Text, "`"):
			return true
		case strings.Contains(t.Word, "$") && strings.Trim(t.Word, "$0123456789.") != "",
			strings.HasSuffix(t.Word, "$") && i+1 < len(s) && s[i+1].Is("("):
			return true
		case t.Is(";") && len(rest) > 0 && (w("shell.command").Is(rest[0]) || !w("shell.prose").Starts(rest)):
			return true
		case len(rest) > 1 && w("shell.joint").Is(t) && w("shell.program").Is(rest[0]) && w("argument").In(rest[1:]):
			return true
		}
	}
	return false
}
