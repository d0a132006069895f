package proposed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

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

func TestOneClientsAnswersDoNotPushOutAnothers(t *testing.T) {
	tray := Tray{dir: t.TempDir()}
	os.Mkdir(tray.ended(), 0o700)
	for i := range maxEnded + 2 {
		client, at := "busy", time.Now().Add(time.Duration(i)*time.Second-time.Hour)
		if i == 0 {
			client = "calm"
		}
		text := fmt.Sprintf(`{"format":1,"data":{"client":%q,"action":{"action":"undo"},"time":%q,"state":"declined"}}`, client, at.Format(time.RFC3339))
		if err := os.WriteFile(filepath.Join(tray.ended(), fmt.Sprint(i, ".json")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tray.sweep()
	for asked, kept := range map[[2]string]bool{{"calm", "0"}: true, {"busy", "1"}: false, {"busy", "2"}: true} {
		if _, err := tray.Find(asked[0], asked[1]); (err == nil) != kept {
			t.Errorf("%q: %v", asked, err)
		}
	}
}
