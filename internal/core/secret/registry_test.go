package secret

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"reeve/internal/base/fault"
)

func newRegistry(t *testing.T) Registry {
	dir, err := os.MkdirTemp("/dev/shm", "reeve-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return Registry(filepath.Join(dir, "secrets"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFingerprintsAreKeyed(t *testing.T) {
	r, value := newRegistry(t), []byte("guessable")
	first, again, elsewhere := must(r.Add(value, Binding{})), must(r.Add(value, Binding{Name: "n"})), must(newRegistry(t).Add(value, Binding{}))
	if first.Fingerprint != again.Fingerprint || first.Fingerprint == elsewhere.Fingerprint {
		t.Errorf("fingerprints %v, %v and, under another key, %v", first, again, elsewhere)
	}
	if list := must(r.Load()).List(); len(list) != 1 || list[0] != again {
		t.Errorf("adding a value twice gives %v", list)
	}
}

func TestTheFileIsPrivateAndGoesWithTheLastSecret(t *testing.T) {
	r := newRegistry(t)
	added := must(r.Add([]byte("first value"), Binding{}))
	if mode := must(os.Stat(r.file())).Mode(); mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
	os.Chmod(string(r), 0o711|os.ModeSetgid)
	must(r.Add([]byte("second value"), Binding{Name: "second"}))
	if mode := must(os.Stat(r.file())).Mode(); mode != 0o640 {
		t.Errorf("mode %v in egress's folder", mode)
	}
	must(r.Forget(added.Fingerprint))
	must(r.Forget("second"))
	if left := must(os.ReadDir(string(r))); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestSecretsAreNeverWrittenToADisk(t *testing.T) {
	r := Registry(t.TempDir())
	if inMemory(string(r)) {
		t.Skip("the temporary folder is in memory")
	}
	os.Chmod(string(r), 0o700)
	if _, err := r.Add([]byte("long enough"), Binding{}); err == nil || !strings.Contains(err.Error(), "on a disk") || len(must(os.ReadDir(string(r)))) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestBadSecretsAreRefusedWithoutBeingShown(t *testing.T) {
	r := newRegistry(t)
	must(r.Add([]byte("the first one"), Binding{Name: "taken"}))
	for want, c := range map[string]struct {
		value string
		Binding
	}{
		"too short":       {value: "  seven77  "},
		"longer than":     {value: strings.Repeat("v", MaxLength+1)},
		"another is":      {"a-fine-value", Binding{Name: "taken"}},
		"no name":         {"a-fine-value", Binding{Origin: "https://a.example"}},
		"holds its value": {"a-fine-value", Binding{Name: "a-fine-value"}},
		"letters, digits": {"a-fine-value", Binding{Name: "a b"}},
		"like a cred":     {"a-fine-value", Binding{Name: "ghp_" + made(mixed, 36)}},
		"https://HOST":    {"a-fine-value", Binding{Name: "n", Origin: "http://a.example"}},
		"absolute path":   {"a-fine-value", Binding{Name: "n", Program: "git"}},
	} {
		_, err := r.Add([]byte(c.value), c.Binding)
		if fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), c.value) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestARegistryThatCannotBeTrustedIsAnErrorAndNotEmpty(t *testing.T) {
	r := newRegistry(t)
	must(r.Add([]byte("long enough"), Binding{}))
	os.Chmod(string(r), 0o777)
	if _, err := r.Load(); err == nil {
		t.Error("a folder that anyone can write was read")
	}
	os.Chmod(string(r), 0o711)
	os.WriteFile(r.file(), []byte(`{"format":1,"data":{"secrets":[{"value":"!!"`), 0o600)
	if _, err := r.Load(); err == nil {
		t.Error("a damaged file was read")
	}
}

func TestConcurrentAddsLoseNothing(t *testing.T) {
	r := newRegistry(t)
	var adds sync.WaitGroup
	for i := range 20 {
		adds.Go(func() { r.Add(fmt.Appendf(nil, "value number %d", i), Binding{}) })
	}
	adds.Wait()
	if n := len(must(r.Load()).List()); n != 20 {
		t.Errorf("%d of 20 are registered", n)
	}
}

func TestAHandleWorksOnlyWhereItIsBound(t *testing.T) {
	r := newRegistry(t)
	must(r.Add([]byte("the-value"), Binding{Name: "gh", Origin: "API.example:443", Program: "/usr/bin/gh"}))
	must(r.Add([]byte("unbound-value"), Binding{Name: "free"}))
	must(r.Add([]byte("nameless-value"), Binding{}))
	set := must(r.Load())
	if got := must(set.Resolve("token secret://gh", "https://api.example", new(Matcher))); got != "token the-value" {
		t.Errorf("resolved to %q", got)
	}
	if got := must(set.ForProgram("secret://gh", "/usr/bin/gh")); string(got) != "the-value" {
		t.Errorf("lent %q", got)
	}
	for _, c := range [][2]string{{"gh", "https://api.example:8443"}, {"gh", "/usr/bin/env"}, {"gh2", "https://api.example"}, {"free", ""}} {
		_, resolveErr := set.Resolve(HandlePrefix+c[0], c[1], new(Matcher))
		if _, lendErr := set.ForProgram(c[0], c[1]); fault.ExitCode(resolveErr) != 3 || fault.ExitCode(lendErr) != 3 {
			t.Errorf("%v: %v, %v", c, resolveErr, lendErr)
		}
	}
	if got := set.Scrub("TOKEN=the-value nameless-value PASSWORD=hunter2"); got != "TOKEN=secret://gh [redacted] PASSWORD=[redacted]" {
		t.Errorf("scrubbed to %q", got)
	}
}
