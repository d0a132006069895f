package apt

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/internal/base/durable"
	"reeve/internal/core/ident"
)

func TestInvariant1AFileIsTakenOnlyUnderItsOwnHash(t *testing.T) {
	cache, path := t.TempDir(), t.TempDir()+"/a.deb"
	os.WriteFile(path, []byte("one"), 0o600)
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for content, taken := range map[string]bool{"one": true, "two": false} {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		if err := TakeFile(cache, f, ident.Hash(hash)); (err == nil) != taken || durable.Exists(copyOf(cache, hash)) != taken {
			t.Errorf("under the hash of %q: %v", content, err)
		}
	}
	if TakeFile(cache, f, "../a") == nil {
		t.Error("a path is taken for a hash")
	}
}

func TestAControlFileIsReadAsDpkgReadsIt(t *testing.T) {
	got, err := CleanEntry([]byte("package: Zoom\r\nVERSION: 0:6.1\nArchitecture: all\nessential: Yes\nSHA256: 00\ndepends: a,\n b\nDescription: meet\x1b[2J\n more\n"))
	if p, _ := EntryOf(got); err != nil || p.Name != "zoom" || p.Version != "6.1" || !p.Essential || p.Depends != "a, b" || p.SHA256 != "" ||
		strings.ContainsAny(got, "\x1b\r") {
		t.Errorf("got %q, %v", got, err)
	}
	for _, control := range []string{"", "Package: ../x\nVersion: 1\nArchitecture: all\n", "Package: aa\nVersion: 1\nArchitecture: all\n\nPackage: bb\n"} {
		if got, err := CleanEntry([]byte(control)); err == nil {
			t.Errorf("%q gave %q", control, got)
		}
	}
}

func FuzzCleanEntry(f *testing.F) {
	f.Add([]byte("Package: aa\nVersion: 1\nArchitecture: all\nDescription: x\n .\n Filename: /etc/shadow\n"))
	f.Fuzz(func(t *testing.T, control []byte) {
		if entry, _ := CleanEntry(control); strings.Contains(entry, "\n\n") || strings.Contains(entry, "\nFilename") {
			t.Errorf("got %q", entry)
		}
	})
}
