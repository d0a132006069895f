package flatpak

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/plain"
	"reeve/internal/core/genome"
)

const catalogue = `<?xml version="1.0" encoding="UTF-8"?><components>
<component><name xml:lang="de">Malen</name><name>Draw</name><summary>Edit
  photos</summary><developer><name>Someone</name></developer><keywords xml:lang="de"><keyword>pinsel</keyword></keywords>
  <keywords><keyword>brush</keyword></keywords><releases><release version="2"/><release version="1"/></releases>
  <bundle type="flatpak">app/org.example.Draw/x86_64/stable</bundle></component>
<component><name>Photos</name><summary>Look at them</summary><bundle>app/org.example.Viewer/x86_64/stable</bundle></component>
<component><name>Photos Platform</name><bundle>runtime/org.example.Platform/x86_64/1</bundle></component>
<component><name>Cut short`

func TestApplicationsAreFoundByNameAndByWords(t *testing.T) {
	x := newIndex(t.TempDir(), t.TempDir())
	if offers := x.Named("Spotify"); len(offers) != 1 || !offers[0].Adds || offers[0].ID != "com.spotify.Client" {
		t.Errorf("without Flathub: %+v", offers)
	}
	data := filepath.Join(x.system, "appstream/flathub", genome.Architecture())
	for path, text := range map[string]string{x.system + "/repo/config": "[remote \"flathub\"]\nurl=x\n", data + "/1/appstream.xml": catalogue} {
		os.MkdirAll(filepath.Dir(path), 0o755)
		os.WriteFile(path, []byte(text), 0o644)
	}
	os.Symlink("1", data+"/active")
	for query, want := range map[string]string{
		"photos": "Photos  Draw 2", "editing photos": "Draw 2", "brush": "Draw 2", "viewer": "Photos", "pinsel": "", "malen": "", "someone": "", "spotify": "",
	} {
		var got []string
		for _, o := range newIndex(x.system, x.cache).Search(query, 5) {
			got = append(got, o.Name, o.Version)
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%s finds %q", query, got)
		}
	}
	os.Mkdir(data+"/2", 0o755)
	os.WriteFile(data+"/2/appstream.xml", []byte(strings.ReplaceAll(catalogue, "Draw", "Paint")), 0o644)
	os.Remove(data + "/active")
	if os.Symlink("2", data+"/active"); len(newIndex(x.system, x.cache).Named("paint")) != 1 {
		t.Error("the cache outlives its commit")
	}
}

func FuzzAppStream(f *testing.F) {
	f.Add(catalogue)
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range readAppStream(strings.NewReader(text), "flathub") {
			if strings.ContainsFunc(o.ID+o.Name+o.Summary+o.Version, plain.Hidden) {
				t.Errorf("%+v", o)
			}
		}
	})
}
