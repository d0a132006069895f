package flow

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reeve/internal/agent/chat"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/review"
	"reeve/internal/front/outline"
	"reeve/internal/front/window/apps"
	"reeve/internal/request"
)

func TestAReviewKeepsAllOfItsOutlineAfterItIsAnswered(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		r := review.Review{Title: "Install gimp", Lines: []review.Line{{Name: "gimp"}}, Summary: "Disk +1 MB.", Facts: host.Facts{Warnings: []string{"One.", "Two."}}}
		b.begin("", func(ctx context.Context) error { return front{b.Controller}.Approve(ctx, request.Approval{Review: r}) })
		q := b.settled().Question
		b.Reply(q, Reply{Agreed: true})
		if got := b.settled().Items[0].Review; q.Warnings != 2 || !reflect.DeepEqual(got, outline.Of(r)) {
			t.Errorf("%d warnings were counted, and it is %+v", q.Warnings, got)
		}
	})
}

func TestADoubtThatIsCutBesideTheButtonsIsWholeOnThePage(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		long := strings.Repeat("a file, ", 99) + "and more"
		b.begin("", func(ctx context.Context) error {
			_, err := chatFront{front{b.Controller}}.Confirm(ctx, chat.Question{Warning: "It is short.", Tainted: long})
			return err
		})
		s := b.settled()
		doubts, whole := s.Question.Doubts, s.Items[0].Warnings
		if len(doubts) != 2 || len([]rune(doubts[1])) != MaxDoubt || len(whole) != 1 || !strings.Contains(whole[0], long) {
			t.Errorf("%q is in sight, and %q on the page", doubts, whole)
		}
	})
}

func TestAFaultShowsTheOutputThatExplainsIt(t *testing.T) {
	if item := problem(fault.Failed("cannot build").Showing([]string{"no such file"})); !slices.Equal(item.Output, []string{"  | no such file"}) {
		t.Errorf("got %+v", item)
	}
}

func TestAPackageFromAFileDoesNotPassForTheArchivesApplication(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.apps = &apps.Index{Lists: t.TempDir()}
		os.WriteFile(b.apps.Lists+"/a_Components-amd64.yml", []byte("Type: desktop-application\nPackage: gimp\nName:\n  C: GIMP\n"), 0o644)
		gimp, _ := action.ParsePackage("gimp")
		for want, files := range map[string]map[action.Package]action.Hash{"GIMP": nil, "": {gimp: "abc"}} {
			b.begin("", func(context.Context) error {
				b.noteFiles(action.Install{Packages: []action.Package{gimp}, Files: files})
				b.add(b.reviewed(review.Review{Facts: host.Facts{Add: []host.Package{{Name: "gimp"}}}}))
				return nil
			})
			if got := b.settled().Items[0].Apps["gimp"].Name; got != want {
				t.Errorf("with the files %v it is called %q", files, got)
			}
		}
		if got := b.reviewed(review.Review{Action: "undo", Facts: host.Facts{Add: []host.Package{{Name: "gimp"}}}}).Apps; got != nil {
			t.Errorf("an undo brings back %v", got)
		}
	})
}

func TestAResultFromAnotherSourceSaysSo(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		if got := b.results([]catalogue.Entry{{Name: "unrar", Origin: "non-free"}, {Name: "zip"}}); got[0].App.Origin != "From non-free" || got[1].App.Origin != "" {
			t.Errorf("got %+v", got)
		}
	})
}
