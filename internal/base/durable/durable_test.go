package durable

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := Write(path, []byte("old"), 0o640); err != nil {
		t.Fatal(err)
	}
	err := Stream(path, 0o600, func(w io.Writer) error {
		w.Write([]byte("half"))
		return io.ErrUnexpectedEOF
	})
	data, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	names, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, io.ErrUnexpectedEOF) || string(data) != "old" || info.Mode() != 0o640 || len(names) != 1 {
		t.Errorf("got %v, %q, %v, %v", err, data, info.Mode(), names)
	}
}

func TestAFileOfALaterFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	Save(path, 2, "value", 0o600)
	var got string
	if err := Load(path, 1, &got); err == nil || !strings.Contains(err.Error(), "newer reeve") {
		t.Errorf("got %v", err)
	}
	if err := Load(path, 2, &got); err != nil || got != "value" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, _ := Lock(path)
	if _, err := TryLock(path); err != ErrLocked {
		t.Errorf("got %v", err)
	}
	unlock()
	if _, err := TryLock(path); err != nil {
		t.Error(err)
	}
}

func TestAFileIsPrivateUntilItsContentHasPassed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	err := Stream(path, 0o644, func(w io.Writer) error {
		info, err := w.(*os.File).Stat()
		if err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("it is filled with mode %v", info.Mode())
		}
		return err
	})
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Mode().Perm() != 0o644 {
		t.Errorf("got %v, %v, %v", info, err, statErr)
	}
}

func TestTOMLIsReadAsEditorsSaveItOrTheCauseIsNamed(t *testing.T) {
	for text, cause := range map[string]string{
		"name = \"é\"\n": "", "\ufeffname\t=\t'é'  \r\n\r\n": "", "# é\nname='é'": "",
		"name = \"\xe9\"\n": "f is not UTF-8", "\xff\xfen\x00": "f is not UTF-8",
		"\nnmae = 1": `f, line 2: unknown key "nmae"`, "\r\nname = “é”": "f, line 2: ",
	} {
		var got struct{ Name string }
		err := DecodeTOML("f", []byte(text), &got)
		if cause == "" && (err != nil || got.Name != "é") || cause != "" && (err == nil || !strings.HasPrefix(err.Error(), cause)) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
