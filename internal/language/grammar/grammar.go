// Package grammar reads files of rules, and finds every rule that fits some words. The files' form is in
// ../README.md.
package grammar

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// A Grammar is the contents of some files.
type Grammar struct {
	Words    match.Vocabulary
	Rules    []*Rule
	Examples []Example
}

// A Rule gives one meaning to the words that fit any of its patterns.
type Rule struct {
	File string
	Line int

	Kind   action.Kind
	Fields string // "name=value", separated by spaces
	Reason string // of a verdict; {x} stands for the words of that slot

	Patterns []string // one that starts with "~" is never exact
	Stage    Stage
	Needs    Mood     // all of these
	Allows   Mood     // beside Needs
	With     []string // the words must fit each of these too,
	Unless   []string // and none of these
	About    string   // must occur in the words, and counts each time that it does
	Ignoring string   // is taken out of the words before About is looked for
	Rank     float64  // added to its score
}

// A Stage says which words a rule is tried on.
type Stage string

// The stages, in the order in which they come.
const (
	Output    Stage = "output"    // what a program printed
	Command   Stage = "command"   // one pasted command line
	Request   Stage = "request"   // the whole request
	Clause    Stage = ""          // each clause, without its courtesies
	Leftovers Stage = "leftovers" // the whole request, where no clause gave an action
)

// A Mood is a set of facts about how something was said.
type Mood uint

// The moods.
const (
	Question  Mood = 1 << iota // it asks for an answer
	Complaint                  // it tells of trouble
	Wish                       // it began "I want to"
	Polite                     // it had a "please" or the like
	Alone                      // it is the only clause, or adds to a list
)

func moods(names string) (all Mood, ok bool) {
	for name := range strings.FieldsSeq(names) {
		mood := map[string]Mood{"question": Question, "complaint": Complaint, "wish": Wish, "polite": Polite, "alone": Alone}[name]
		if mood == 0 {
			return 0, false
		}
		all |= mood
	}
	return all, true
}

// An Example is a request, and how it is to be read. With no Reading it is a counter-example, for which none of the
// file's rules may win.
type Example struct {
	File           string
	Line           int
	Words, Reading string
}

// Load reads each .txt file at the top of the file systems.
func Load(systems ...fs.FS) (*Grammar, error) {
	g := &Grammar{Words: make(match.Vocabulary, 768), Examples: make([]Example, 0, 1024)}
	scratch := make([]byte, 4<<10)
	for _, files := range systems {
		names, err := fs.Glob(files, "*.txt")
		for i := 0; err == nil && i < len(names); i++ {
			var text string
			if text, err = contents(files, names[i], scratch); err == nil {
				err = g.read(names[i], text)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the grammar: %w", err)
		}
	}
	return g, nil
}

// contents makes one copy of a file, where fs.ReadFile and a conversion would make two.
func contents(files fs.FS, name string, scratch []byte) (string, error) {
	f, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var text strings.Builder
	if info, err := f.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.CopyBuffer(&text, f, scratch)
	return text.String(), err
}

func (g *Grammar) read(file, text string) error {
	var rule *Rule
	var name, separator string // of the entry that an indented line would continue
	var lines []string         // of that entry
	templates, number := map[string]*Rule{}, 0
	for line := range strings.Lines(text) {
		number++
		indented := line[0] == ' '
		line = strings.TrimSpace(line)
		first, rest, _ := strings.Cut(line, " ")
		ok := true
		switch {
		case line == "" || first == "#":
		case indented && rule != nil:
			ok = rule.add(line, templates)
		case indented && name != "":
			lines = append(lines, line)
		case first == "=>":
			rule = &Rule{File: file, Line: number}
			head, reason, _ := strings.Cut(rest, ": ")
			kind, fields, _ := strings.Cut(head, " ")
			rule.Kind, rule.Fields, rule.Reason = action.Kind(kind), fields, reason
			if kind == "template" {
				templates[fields] = rule
			} else {
				g.Rules = append(g.Rules, rule)
			}
		case first == "+" || first == "-":
			words, reading, read := strings.Cut(rest, " => ")
			g.Examples, ok = append(g.Examples, Example{file, number, words, reading}), read == (first == "+")
		case first[0] == '<' && len(rest) > 2 && strings.IndexByte("=:", rest[0]) >= 0:
			g.define(name, separator, lines)
			rule, name, separator, lines = nil, strings.Trim(first, "<>"), "|", append(lines[:0], rest[2:])
			if rest[0] == ':' {
				separator = " "
			}
			ok = g.Words[name] == ""
		default:
			ok = false
		}
		if !ok {
			return fmt.Errorf("%s:%d: %q is out of place, or repeats a name", file, number, line)
		}
	}
	g.define(name, separator, lines)
	return nil
}

// define joins the lines of an entry, whose alternatives have that separator.
func (g *Grammar) define(name, separator string, lines []string) {
	if strings.HasPrefix(name, "say.") {
		g.Words[name] = strings.Join(lines, " ")
	} else if name != "" {
		g.Words[name] = strings.ReplaceAll(strings.Join(lines, separator), separator, "|")
	}
}

func (r *Rule) add(line string, templates map[string]*Rule) (ok bool) {
	if line[0] != '@' {
		r.Patterns = append(r.Patterns, line)
		return true
	}
	ok = true
	switch option, value, _ := strings.Cut(line, " "); option {
	case "@on":
		r.Stage, ok = Stage(value), match.Among(value, "output command request leftovers")
	case "@when":
		r.Needs, ok = moods(value)
	case "@even":
		r.Allows, ok = moods(value)
	case "@with":
		r.With = append(r.With, value)
	case "@unless":
		r.Unless = append(r.Unless, value)
	case "@about":
		r.About = value
	case "@ignoring":
		r.Ignoring = value
	case "@like":
		var template *Rule
		if template, ok = templates[value]; ok {
			r.Stage, r.Needs, r.Allows, r.Ignoring = template.Stage, template.Needs, template.Allows, template.Ignoring
			r.With, r.Unless = slices.Clone(template.With), slices.Clone(template.Unless)
		}
	case "@rank":
		var err error
		r.Rank, err = strconv.ParseFloat(value, 64)
		ok = err == nil
	default:
		ok = false
	}
	return ok
}
