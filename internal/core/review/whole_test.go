package review

import (
	"fmt"
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/kind"
)

func TestNothingThatNeedsApprovalIsLeftOutOfAReview(t *testing.T) {
	facts := host.Facts{Add: []host.Package{{Name: "git"}}}
	for i := range 12 {
		facts.Pending = append(facts.Pending, fmt.Sprintf("change /etc/%d.conf", i))
		facts.Unfree = append(facts.Unfree, fmt.Sprintf("font-%d-bold", i))
	}
	after := genome.Genome{Sources: map[string]genome.Source{"git": {Revision: "abc"}}, Themes: map[string]genome.Theme{"git": {Scheme: "dark"}}}
	r := Make(Subject{Plan: kind.Plan{Facts: facts}, Diff: genome.Diff(genome.Genome{}, after)})
	text := fmt.Sprint(r.Lines, r.Warnings)
	for _, want := range append(append(facts.Pending, facts.Unfree...), "source git", "theme of git") {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %s", want, text)
		}
	}
}

func TestManyDownloadsAreOneLineAndAllElseThatGoesIsNamed(t *testing.T) {
	facts := host.Facts{Irreversible: "it deletes", Delete: []host.Deletion{{Target: action.Downloads, Name: "/kept/a.deb", Bytes: 5}}}
	for i := range 9 {
		facts.Delete = append(facts.Delete,
			host.Deletion{Target: action.Downloads, Name: fmt.Sprint("/cache/", i), Bytes: 1000}, host.Deletion{Target: action.Logs, Name: fmt.Sprint("/log/", i)})
	}
	r := Make(Subject{Action: action.Clean{}, Plan: kind.Plan{Facts: facts}})
	if len(r.Lines) != 11 || r.Lines[0] != (Line{Mark: "-", Name: "9 files in /cache", Detail: "downloads, 9.0 kB"}) || len(r.Delete) != 19 || fmt.Sprint(r.Warnings) != "[This cannot be undone.]" {
		t.Errorf("got %+v", r)
	}
}

func TestRemovingWhatIsAbsentSaysSoOnce(t *testing.T) {
	vim, _ := action.ParsePackages("vim")
	r := Make(Subject{Action: action.Remove{Packages: vim}, Plan: kind.Plan{Facts: host.Facts{Absent: []string{"vim"}}}})
	if r.Summary != "vim is not installed." || len(r.Warnings) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestAHoldIsOneLine(t *testing.T) {
	vim, _ := action.ParsePackages("vim")
	held := genome.Genome{Holds: map[action.Package]genome.Hold{vim[0]: {Version: "9"}}}
	for on, diff := range map[bool][]genome.Difference{true: genome.Diff(genome.Genome{}, held), false: genome.Diff(held, genome.Genome{})} {
		for _, marks := range [][]string{nil, {host.HoldMark("vim", on)}} {
			if r := Make(Subject{Action: action.Hold{Packages: vim}, Plan: kind.Plan{Facts: host.Facts{Marks: marks}}, Diff: diff}); len(r.Lines) != 1 {
				t.Errorf("got %+v", r.Lines)
			}
		}
	}
}

func TestARemovalLeadsWithWhatSomeoneChose(t *testing.T) {
	var unneeded []host.Package
	for i := range 9 {
		unneeded = append(unneeded, host.Package{Name: fmt.Sprint("lib", i)})
	}
	asked, _ := action.ParsePackages("editor")
	facts := host.Facts{Displaced: []string{"plugin"}, Remove: append(unneeded, host.Package{Name: "mine", Chosen: true}, host.Package{Name: "editor"}, host.Package{Name: "plugin"},
		host.Package{Name: "theirs", Foreign: true})}
	main, dependencies := Make(Subject{Action: action.Remove{Packages: asked}, Plan: kind.Plan{Facts: facts}}).Split()
	if len(main) != 4 || main[0].Name != "editor" || len(dependencies) != 9 {
		t.Errorf("got %v, and then %v", main, dependencies)
	}
	facts = host.Facts{Add: []host.Package{{Name: "editor"}}, Remove: unneeded}
	if main, _ := Make(Subject{Action: action.Install{Packages: asked}, Plan: kind.Plan{Facts: facts}}).Split(); len(main) != 10 {
		t.Errorf("what an install takes away is folded: %v", main)
	}
}
