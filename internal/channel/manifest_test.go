package channel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = `{"format":1,"release":"1.2.0","nixpkgs":"0123456789012345678901234567890123456789",
"cache_keys":["cache-1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="],"models":[{"name":"tiny:1b","size":5,
"sha256":"ab00000000000000000000000000000000000000000000000000000000000000","url":"https://example.org/m"}]}`

func TestAManifestIsCheckedFieldByField(t *testing.T) {
	if m, err := ParseManifest([]byte("\ufeff" + sample)); err != nil || m.Models[0].Size != 5 {
		t.Fatal(m, err)
	}
	for _, c := range [][3]string{
		{`"format":1`, `"format":2,"new":1`, "format 2"}, {`1.2.0`, ``, "not a version"}, {`"nixpkgs":"0`, `"nixpkgs":"`, "revision"},
		{`AAA=`, `AA==`, "public key"}, {`tiny:1b`, `../x`, "name"}, {`tiny:1b`, `tiny:`, "name"}, {`:5`, `:0`, "size"},
		{`"ab`, `"./`, "sha256"}, {`https`, `http`, "https"}, {`"size"`, `"bytes"`, "unknown"},
	} {
		if err := CheckManifest([]byte(strings.Replace(sample, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: %v", c[1], err)
		}
	}
}

func TestAFieldOfALaterReleaseDoesNotCutAMachineOffFromUpdates(t *testing.T) {
	if m, err := ParseManifest([]byte(`{"format":1,"release":"2.0","notes":"new"}`)); err != nil || m.Release != "2.0" {
		t.Error(m, err)
	}
}

func TestSettingsMeanTheSameHoweverTheyWereSaved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "ré glages")
	os.Mkdir(dir, 0o755)
	os.WriteFile(filepath.Join(dir, SettingsFile), []byte("\ufeff# ours\r\n\turl\t=  'https://example.org/stable/' \r\n\r\n"), 0o644)
	os.WriteFile(filepath.Join(dir, RootFile), []byte("\ufeff{}"), 0o644)
	if c, err := Load(dir); err != nil || c.URL != "https://example.org/stable" || string(c.root) != "{}" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestInvariant1APinThatOthersCanWriteIsRefused(t *testing.T) {
	for _, name := range []string{SettingsFile, RootFile} {
		dir := t.TempDir()
		os.WriteFile(filepath.Join(dir, SettingsFile), []byte(`url = "https://example.org/stable/"`), 0o644)
		os.WriteFile(filepath.Join(dir, RootFile), []byte("{}"), 0o644)
		if c, err := Load(dir); err != nil || c.URL != "https://example.org/stable" {
			t.Fatal(c.URL, err)
		}
		os.Chmod(filepath.Join(dir, name), 0o666)
		if _, err := Load(dir); err == nil {
			t.Errorf("believed a %s that anyone can write", name)
		}
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := ParseManifest(data); err == nil {
			for _, model := range m.Models {
				if strings.ContainsAny(model.SHA256+model.Name, "/ \n") || model.Size <= 0 {
					t.Errorf("accepted %+v", model)
				}
			}
		}
	})
}
