package flatpak

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	stem "reeve/internal/core/stem/flatpak"
)

func TestNoPermissionIsLeftOutOfAReview(t *testing.T) {
	for metadata, want := range map[string]string{
		"[Context]\nshared=network;\nfilesystems=home/;xdg-download:ro;":                   "read and change all files in your home folder" + unconfined + "|read your Downloads folder|use the network",
		"[Context]\nsockets=wayland\n[Other]\n[Context]\n sockets = pulseaudio;!x11":       "play sound and use the microphone",
		"[Context]\ndevices=if:all:!has-input-device;future;\npersistent=.x":               "use all devices, such as the camera|use devices=future",
		"[Context]\nfilesystems=~/a\\;b:create;/:ro":                                       "read and change the files in ~/a;b|read the files in /",
		"[Session Bus Policy]\norg.freedesktop.*=talk\na.b=none\nc.d=own":                  "run any command as you" + unconfined + "|act as the session's service c.d",
		"\t[Context] \r\nfilesystems=host:ro\nfilesystems\u00a0=\nfilesystems\v=\n[a]b]=c": "use [a]b]=c|read all your files and the system's",
		"[Context]\nfilesystems=ho\\\\me:x:ro":                                             "read and change all files in your home folder" + unconfined,
		"[System Bus Policy]\norg.freedesktop.UPower=talk":                                 "talk to the system's service org.freedesktop.UPower",
		"[Policy Tracker3]\ndbus:x=Audio;":                                                 "use Policy Tracker3 dbus:x=Audio;",
	} {
		b := stem.Build{Deployment: stem.Deployment{Ref: "app/a.b.c/x/1"}, Metadata: stem.ParseMetadata(metadata)}
		if got := strings.Join(permissions(b), "|"); got != want {
			t.Errorf("%q gives %q", metadata, got)
		}
	}
}

func TestSeveralChangesFoldIntoTheirFirstAndLast(t *testing.T) {
	at := func(id, commit string) *stem.Deployment {
		return &stem.Deployment{Ref: stem.Ref("app/" + id + "/x/1"), Commit: commit}
	}
	var details []jsontext.Value
	for i, moves := range [][]stem.Move{
		{{From: at("a", "1"), To: at("a", "2")}, {To: at("b", "1")}},
		{{From: at("a", "2"), To: at("a", "3")}, {From: at("b", "1")}},
	} {
		p := part{Format: format, Work: stem.Work{Moves: moves, Masks: map[string]bool{"a": i == 0}}, Left: []stem.Build{{Deployment: *moves[0].From}}}
		detail, _ := json.Marshal(p)
		details = append(details, detail)
	}
	detail, _ := driver{}.Fold(details)
	p, err := decode[part](detail)
	if w := p.Work; err != nil || len(w.Moves) != 1 || w.Moves[0].To.Commit != "3" || len(p.Left) != 1 || p.Left[0].Commit != "1" || len(w.Masks) > 0 {
		t.Errorf("got %s, %v", detail, err)
	}
}
