package admin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/genome"
)

func TestAFileThatACopyLeftEmptyIsNoWishToRemoveAll(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		os.Mkdir(filepath.Join(dir, "genome"), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := map[string]string{"packages.toml": "[packages]\nripgrep = {}\n"} // the owner has emptied the others
	write(manifestFile, genome.Manifest(files, time.Now()))
	for _, name := range genome.FileNames() {
		write("genome/"+name, files[name])
	}
	if e, err := readExport(dir); err != nil || e.Files["packages.toml"] != files["packages.toml"] {
		t.Fatalf("the whole export gives %+v, %v", e, err)
	}
	write("genome/packages.toml", "")
	if _, err := readExport(dir); err == nil || !strings.Contains(err.Error(), "genome/packages.toml is empty") {
		t.Errorf("got %v", err)
	}
}
