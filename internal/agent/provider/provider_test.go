package provider

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
)

const key = "correct-horse-battery"

// person returns an account with a provider and a key, in a folder of the test's.
func person(t *testing.T) account.Account {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	p := account.Account{Name: "me", UID: uint32(os.Geteuid())}
	if _, err := Load(p); !fault.Has(err, Unset) {
		t.Fatalf("before any is set: %v", err)
	}
	if _, _, err := Save(p, Settings{Kind: "openai", Model: "m"}); err != nil {
		t.Fatal(err)
	}
	if err := SaveKey(p, strings.NewReader("\ufeff "+key+"\r\n")); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSettingsKnowWhatLeavesTheMachine(t *testing.T) {
	for s, cloud := range map[Settings]bool{
		{Kind: "ollama", Model: "qwen3"}:                                     false,
		{Kind: "ollama", Model: "gpt-oss:120b-cloud"}:                        true,
		{Kind: "ollama", Model: "glm-4.6:cloud"}:                             true,
		{Kind: "anthropic", Model: "m"}:                                      true,
		{Kind: "openai", Model: "m", URL: "http://[::1]:8080/v1/"}:           false,
		{Kind: "openai", Model: "m", URL: "http://LocalHost:8080"}:           false,
		{Kind: "openai", Model: "m", URL: "http://127.0.0.1", Cloud: true}:   true,
		{Kind: "openai", Model: "m", URL: "https://127.0.0.1.example.org/v"}: true,
	} {
		if got, err := s.Complete(); err != nil || got.Cloud != cloud || strings.HasSuffix(got.URL, "/") {
			t.Errorf("%+v: got %+v, %v", s, got, err)
		}
	}
	for s, cause := range map[Settings]string{
		{Kind: "gemini", Model: "m"}:                                       "not one of",
		{Kind: "openai", Model: " "}:                                       "needs a name",
		{Kind: "openai", Model: "m", URL: "http://example.org"}:            "https",
		{Kind: "openai", Model: "m", URL: "localhost:8080"}:                "the form",
		{Kind: "openai", Model: "m", URL: "https://u:hunter2@example.org"}: "no password",
		{Kind: "openai", Model: "m", URL: "https://example.org?k=hunter2"}: "no password",
		{Kind: "ollama", Model: "m", URL: "https://example.org"}:           "loopback",
		{Kind: "ollama", Model: "m", Context: 8}:                           "context",
		{Kind: "ollama", Model: "m", Timeout: -1}:                          "timeout",
	} {
		if _, err := s.Complete(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", s, err, cause)
		}
	}
}

func TestFilesArePrivateAndTheKeyIsApart(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir := person(t).ConfigDir()
	for name, want := range map[string]os.FileMode{".": 0o700, keyName: 0o600, settingsName: 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	stored, _ := os.ReadFile(filepath.Join(dir, keyName))
	settings, _ := os.ReadFile(filepath.Join(dir, settingsName))
	if string(stored) != key || strings.Contains(string(settings), key) {
		t.Errorf("the key is %q, and the settings are %s", stored, settings)
	}
}

func TestFileThatOthersCouldHaveReadOrPlacedIsRefused(t *testing.T) {
	spoil := map[string]func(p *account.Account, path string) error{
		"other accounts have access to it": func(_ *account.Account, path string) error { return os.Chmod(path, 0o640) },
		"reeve: other accounts":            func(_ *account.Account, path string) error { return os.Chmod(filepath.Dir(path), 0o750) },
		"it is a symbolic link": func(_ *account.Account, path string) error {
			os.Rename(path, path+".real")
			return os.Symlink(path+".real", path)
		},
		"reeve: it is a symbolic": func(_ *account.Account, path string) error {
			os.Rename(filepath.Dir(path), filepath.Dir(path)+".real")
			return os.Symlink(filepath.Dir(path)+".real", filepath.Dir(path))
		},
		"not the kind of file": func(_ *account.Account, path string) error {
			os.Remove(path)
			return syscall.Mkfifo(path, 0o600)
		},
		"larger than the limit": func(_ *account.Account, path string) error { return os.Truncate(path, 1<<30) },
		"does not belong to": func(p *account.Account, path string) error {
			p.UID, p.Home = p.UID+1, t.TempDir()
			return os.Symlink(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.Home, ".config"))
		},
	}
	for cause, do := range spoil {
		for name, use := range map[string]func(account.Account) error{
			keyName:      func(p account.Account) error { return CheckKeyless(p, nil) },
			settingsName: func(p account.Account) error { _, err := Load(p); return err },
		} {
			p := person(t)
			if err := do(&p, filepath.Join(p.ConfigDir(), name)); err != nil {
				t.Fatal(err)
			}
			if err := use(p); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want %q", name, err, cause)
			}
		}
	}
}

func TestWritingReplacesALinkAndLeavesItsTarget(t *testing.T) {
	p := person(t)
	path, target := filepath.Join(p.ConfigDir(), keyName), filepath.Join(t.TempDir(), "target")
	os.Remove(path)
	os.Symlink(target, path)
	err := SaveKey(p, strings.NewReader(key))
	if _, missing := os.Stat(target); err != nil || missing == nil {
		t.Errorf("saving: %v; the target: %v", err, missing)
	}
}

func TestEditedSettingsAreReadOrNamed(t *testing.T) {
	p := person(t)
	for text, want := range map[string]string{
		"\ufeffformat = 1\r\nkind = 'ollama'\r\nmodel = 'm'\r\n": "",
		"kind = 'ollama'\nmodel = 'm'\nkey = 'x'\n":              `line 3: unknown key "key"`,
		"kind = 'openai'\nmodel = 'm'\nurl = 'http://h'\n":       "https",
		"format = 2\nfuture = true\n":                            "a newer reeve",
		"\ufeffformat = 2\nkind = 'ollama'\nmodel = 'm'\n":       "a newer reeve",
		"format = 2\nmodel = { name = 'm' }\n":                   "a newer reeve",
	} {
		os.WriteFile(filepath.Join(p.ConfigDir(), settingsName), []byte(text), 0o600)
		if _, err := Load(p); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestKeyStaysWithItsOrigin(t *testing.T) {
	p := person(t)
	for _, step := range []struct {
		settings Settings
		kept     bool
	}{{Settings{Kind: "openai", Model: "another"}, true}, {Settings{Kind: "openai", Model: "m", URL: "https://example.org/v1"}, false}} {
		_, dropped, err := Save(p, step.settings)
		f, _ := OpenKey(p)
		if f.Close(); err != nil || dropped == step.kept || (f != nil) != step.kept {
			t.Errorf("%+v: dropped %v, %v", step.settings, dropped, err)
		}
	}
}

func TestBadKeyLeavesTheOldOne(t *testing.T) {
	p := person(t)
	for _, bad := range []string{"", "\n", "Bearer abc", "abc\r\nX-Header: 1", "clé", strings.Repeat("k", maxKey+1)} {
		if err := SaveKey(p, strings.NewReader(bad)); fault.ExitCode(err) != 2 {
			t.Errorf("%.20q: %v", bad, err)
		}
	}
	if err := CheckKeyless(p, []byte("use "+key+" please")); fault.ExitCode(err) != 3 {
		t.Errorf("text with the key: %v", err)
	}
}

func TestSpeechGoesToNoServerThatItsFileDoesNotName(t *testing.T) {
	p := person(t)
	for text, want := range map[string]string{
		"": "", "format = 1\nmodel = 'tiny'\n": "", "url = ''\n": "",
		"url = 'http://127.0.0.1:8080/v1'\r\n": "http://127.0.0.1:8080/v1",
	} {
		if err := write(p, speechName, []byte(text)); err != nil {
			t.Fatal(err)
		}
		if s, err := LoadSpeech(p); s.URL != want || (want == "") != (err != nil && strings.Contains(err.Error(), "has no url")) {
			t.Errorf("%q gives %+v, %v", text, s, err)
		}
	}
}
