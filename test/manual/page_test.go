package manual

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"
)

// A snippet is a code span, or a fenced or indented block.
type snippet struct {
	page     string
	where    string // page and line
	inline   bool
	language string // of a fence
	text     string
}

// pages returns the text of README.md and of each page in docs/, by its path in the checkout.
func pages(t *testing.T) map[string]string {
	root := os.DirFS(product.Root(t))
	all := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := fs.Glob(root, pattern)
		for _, path := range paths {
			text, err := fs.ReadFile(root, path)
			if err != nil {
				t.Fatal(err)
			}
			all[path] = string(text)
		}
	}
	return all
}

// snippets returns the code of all pages.
func snippets(t *testing.T) (all []snippet) {
	texts := pages(t)
	for _, page := range slices.Sorted(maps.Keys(texts)) {
		all = append(all, scan(page, texts[page])...)
	}
	return all
}

var (
	code = regexp.MustCompile("(?m)^ *```(\\w*)\n((?:.*\n)*?) *```$|\n\n((?:    .*\n)+)|`([^`]+)`")
	// A block of commands starts with a program's name, and is no diagram, tree or TOML.
	program   = regexp.MustCompile(`^[a-z.][\w./-]*\w( |\n)`)
	diagram   = regexp.MustCompile(`[─│►▼]`)
	tomlStart = regexp.MustCompile(`^(#.*\n)*(\[[\w.\[\]]+\]|\w+ = )`)
	// In prose only these are commands: other programs are named there, and not prescribed.
	inlineCommand = regexp.MustCompile(`^(reeve |sudo |\./run |make |go test |eval )|\| reeve `)
	// Two spaces end a command. What follows is a comment, or another command.
	gap = regexp.MustCompile(`  +`)
)

func scan(page, text string) (all []snippet) {
	for _, at := range code.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		s := snippet{page: page, where: fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:max(at[4], at[6], at[8])], "\n"))}
		switch {
		case group(4) != "":
			s.inline, s.text = true, strings.ReplaceAll(strings.Join(strings.Fields(group(4)), " "), `\|`, "|")
		case group(3) != "":
			s.text = strings.ReplaceAll("\n"+group(3), "\n    ", "\n")[1:]
		default:
			s.language, s.text = group(1), group(2)
		}
		if s.language == "" && !s.inline && tomlStart.MatchString(s.text) {
			s.language = "toml"
		}
		all = append(all, s)
	}
	return all
}

// commands returns the command lines of a snippet, as the page has them.
func (s snippet) commands() (lines []string) {
	switch {
	case s.inline && inlineCommand.MatchString(s.text):
		return strings.Split(s.text, " && ")
	case s.inline, !slices.Contains([]string{"", "sh", "bash"}, s.language), diagram.MatchString(s.text):
		return nil
	case s.language == "" && !program.MatchString(s.text):
		return nil
	}
	for line := range strings.Lines(regexp.MustCompile(` *\\\n *`).ReplaceAllString(s.text, " ")) {
		for i, column := range gap.Split(strings.TrimSpace(line), -1) {
			column, _, _ = strings.Cut(" "+column, " # ")
			if column = strings.TrimSpace(column); column != "" && (i == 0 || strings.HasPrefix(column, "reeve ")) {
				lines = append(lines, strings.Split(column, " && ")...)
			}
		}
	}
	return lines
}

var (
	optional = regexp.MustCompile(` \[([^\[\]"]+)\]`)
	choice   = regexp.MustCompile(`^(reeve \w+ )(\w+(?: \| \w+)+)$|^(.* )(\w+(?:\|\w+)+)$`)
)

// forms returns what a synopsis stands for: each choice, with none and with all of what is optional.
func forms(synopsis string) (lines []string) {
	for _, line := range slices.Compact([]string{optional.ReplaceAllString(synopsis, ""), optional.ReplaceAllString(synopsis, " $1")}) {
		m := choice.FindStringSubmatch(line)
		if m == nil {
			lines = append(lines, line)
			continue
		}
		for word := range strings.SplitSeq(m[2]+m[4], "|") {
			lines = append(lines, m[1]+m[3]+strings.TrimSpace(word))
		}
	}
	return lines
}

func TestCommandsAreFoundWhereverAPagePutsThem(t *testing.T) {
	const page = "Run `reeve a\nb`, not `apt-get x`.\n\n" +
		"    reeve c [--json]    a comment\n    reeve d    reeve e on | off\n    make f && frob \\\n      --g # h\n\n" +
		"| `reeve i \\| source` |\n\n    Some output.\n\n    a ─► b\n\n    key = 1\n\n```sh\nreeve j K|L\n```\n```nix\nreeve z\n```\n"
	var got []string
	for _, s := range scan("page", page) {
		for _, line := range s.commands() {
			got = append(got, s.where+" "+strings.Join(forms(line), ", "))
		}
	}
	want := []string{
		"page:1 reeve a b", "page:4 reeve c, reeve c --json", "page:4 reeve d", "page:4 reeve e on, reeve e off", "page:4 make f", "page:4 frob --g",
		"page:9 reeve i | source", "page:18 reeve j K, reeve j L",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
