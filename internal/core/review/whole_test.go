package review

import (
	"fmt"
	"strings"
	"testing"

	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

func TestNothingThatNeedsApprovalIsLeftOutOfAReview(t *testing.T) {
	facts := host.Facts{Add: []host.Package{{Name: "git"}}}
	for i := range 12 {
		facts.Pending = append(facts.Pending, fmt.Sprintf("change /etc/%d.conf", i))
		facts.Unfree = append(facts.Unfree, fmt.Sprintf("font-%d-bold", i))
	}
	after := genome.Genome{Sources: map[string]genome.Source{"git": {Revision: "abc"}}, Themes: map[string]genome.Theme{"git": {Scheme: "dark"}}}
	r := Make(Subject{Facts: facts, Diff: genome.Diff(genome.Genome{}, after)})
	text := fmt.Sprint(r.Lines, r.Warnings)
	for _, want := range append(append(facts.Pending, facts.Unfree...), "source git", "theme of git") {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %s", want, text)
		}
	}
}
