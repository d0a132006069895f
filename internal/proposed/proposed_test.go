package proposed

import (
	"os"
	"path/filepath"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
)

func TestAProposalIsFoundByItsOwnFileAndForItsOwnClient(t *testing.T) {
	tray := Tray{dir: t.TempDir()}
	left, _, err := tray.Leave(Proposal{Client: "editor", Action: action.Box{Action: action.Undo{}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(tray.dir, "damaged.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if p, err := tray.Find("editor", left.ID); err != nil || p.State != Waiting {
		t.Errorf("beside a damaged file it is %q, %v", p.State, err)
	}
	if err := tray.Answer(End{State: Applied, Change: 7}, left); err != nil {
		t.Fatal(err)
	}
	if p, err := tray.Find("editor", left.ID); err != nil || p.End != (End{State: Applied, Change: 7}) {
		t.Errorf("once answered it is %+v, %v", p.End, err)
	}
	for _, asked := range [][2]string{{"other", left.ID}, {"editor", "ended/" + left.ID}, {"editor", ""}, {"editor", "\x00"}} {
		if p, err := tray.Find(asked[0], asked[1]); fault.ExitCode(err) != 2 {
			t.Errorf("%q finds %+v, %v", asked, p, err)
		}
	}
}
