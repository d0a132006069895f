package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/internal/core/review"
)

func TestAReviewLeadsWithWhatWasAskedForAndStillHasEveryName(t *testing.T) {
	r := review.Review{Title: "Install browser", Summary: "Disk +1.0 MB. Undo."}
	for i := range 200 {
		r.Lines = append(r.Lines, review.Line{Mark: "+", Name: fmt.Sprintf("lib%s%d-", strings.Repeat("x", i%17), i), Detail: "1.0", Dependency: true})
	}
	r.Lines = append(r.Lines, review.Line{Mark: "+", Name: "browser", Detail: "2.0"}, review.Line{Mark: "-", Name: "rival", Detail: "1.0"})
	r.Warnings, r.DiskBytes = []string{"Mind this."}, 1<<20
	f, _ := os.Create(t.TempDir() + "/screen")
	new(app).showReview(f, r)
	data, _ := os.ReadFile(f.Name())
	screen, at := string(data), 0
	for _, text := range []string{"+ browser", "- rival", "! Mind this.", "Comes with it (200)", "Disk +1.0 MB (", " free). Undo."} {
		next := strings.Index(screen[at:], text)
		if at += next; next < 0 {
			t.Fatalf("%q is not in its place in\n%s", text, screen)
		}
	}
	for _, line := range r.Lines {
		if strings.Count(screen, " "+line.Name) != 1 && line.Name != "browser" {
			t.Errorf("%s is not there once", line.Name)
		}
	}
	for i, line := range strings.Split(screen, "\n") {
		if len(line) > 80 || i > 80 {
			t.Fatalf("line %d is %q", i, line)
		}
	}
}
