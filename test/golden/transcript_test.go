package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/layout"
	"reeve/test/bed"
)

var update = flag.Bool("update", false, "write the transcripts afresh from what the programs print")

// masks hide what differs from one run, or one machine, to the next.
var masks = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?)?`), "<time>"},
	{regexp.MustCompile(`\b\d\d:\d\d(:\d\d)?\b`), "<time>"},
	{regexp.MustCompile(`\([\d.]+ .?B free\)`), "(<size> free)"},
	{regexp.MustCompile(`reeve ` + regexp.QuoteMeta(layout.Version)), "reeve <version>"},
	{regexp.MustCompile(`SHA256:[A-Za-z0-9+/]{43}|AAAAC3[A-Za-z0-9+/]+`), "<key>"},
	{regexp.MustCompile(`\b[0-9a-f]{12,}\b`), "<hash>"},
	{regexp.MustCompile(`("(median_seconds|sent|received)": )[\d.e-]+`), `${1}"<number>"`},
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// play runs a script's commands, and holds what they print to the transcript of that name. In both:
//
//	# a comment
//	% a command that prepares, and has to succeed
//	$ a command whose output is recorded
//	  its standard output, with JSON laid out
//	! its standard error
//	? its exit code, unless that is 0
func play(t *testing.T, b *bed.Bed, name, script string) {
	b = b.For(t)
	var got strings.Builder
	record := func(mark, text string) {
		if value := jsontext.Value(text); value.Indent(jsontext.WithIndent("  ")) == nil {
			text = string(value)
		}
		for _, mask := range masks {
			text = mask.pattern.ReplaceAllString(text, mask.with)
		}
		for line := range strings.Lines(text) {
			got.WriteString(strings.TrimRight(mark+line, " \n") + "\n")
		}
	}
	for line := range strings.Lines(script) {
		mark, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.ContainsAny(line[:1], "#%$") {
			continue
		}
		got.WriteString(line)
		switch args := []string{"sh", "-ec", "cd /root; " + command}; mark {
		case "%":
			b.Must(args...)
		case "$":
			r := b.Run(args...)
			record("  ", r.Stdout)
			if record("! ", r.Stderr); r.Code != 0 {
				fmt.Fprintln(&got, "?", r.Code)
			}
		}
	}
	if *update {
		if err := os.WriteFile(filepath.Join("testdata", name), []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(strings.Split(read(t, name), "\n"), strings.Split(got.String(), "\n")); diff != "" {
		t.Errorf("%s (-recorded +printed). If that is meant, run `go test ./test/golden -update`.\n%s", name, diff)
	}
}
