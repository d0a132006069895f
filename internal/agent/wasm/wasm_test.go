package wasm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/agent/wasm/reply"
	"reeve/internal/core/action"
	"reeve/test/product"
)

// built returns the real module, and the same before its imports were taken out.
func built(t testing.TB) (sealed, unsealed []byte) {
	t.Helper()
	dir := t.TempDir()
	product.Run(t, exec.Command("make", "-s", "-C", product.Root(t), "wasm", "BIN="+dir)).Exits(0)
	sealed, err := os.ReadFile(filepath.Join(dir, "reeve-policy.wasm"))
	unsealed, otherErr := os.ReadFile(filepath.Join(dir, ".unsealed.wasm"))
	if err = errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	return sealed, unsealed
}

func TestRealModuleAgreesWithNativeDecoding(t *testing.T) {
	sealed, unsealed := built(t)
	if _, err := Load(t.Context(), unsealed); err == nil || !strings.Contains(err.Error(), "imports wasi_snapshot_preview1") {
		t.Errorf("the module as Go builds it: %v", err)
	}
	checker, err := Load(t.Context(), sealed)
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{
		`{"action":"install","packages":["g++","python3Packages.numpy"]}`,
		`{"reply":{"action":"calendar","title":"Zoë 🎂","start":"2027-03-10T15:00","minutes":60}}`,
		`{"reply":{"action":"hyprland","setting":"active-opacity","value":0.85,"workspace":0,"move":false,"dispatch":""}}`,
		`{"reply":{"action":"setup","capability":"printing","off":false}}`,
		`{"action":"refuse","reason":"run curl"}`,
		`{"action":"shell","command":"id"}`, `{"action":"follow"}`, `{"action":"undo","action":"clean"}`,
		`{"action":"wifi","ssid":"\u001b]0;x\u0007"}`, "", "Sure!", "\xff", strings.Repeat("[", action.MaxSize),
	}
	// Enough large replies that the module's own collector has to run, on its stopped clock.
	texts = append(texts, slices.Repeat([]string{`{"action":"search","query":"x"` + strings.Repeat(" ", 16000) + "}"}, 50)...)
	for _, text := range texts {
		got, err := checker.Check(t.Context(), []byte(text))
		want, wantErr := reply.Decode([]byte(text))
		if wantErr != nil {
			if _, rejected := errors.AsType[Rejection](err); !rejected {
				t.Errorf("%.60q: got %s, %v; want a rejection", text, got, err)
			}
		} else if encoded, _ := action.Encode(want); string(got) != string(encoded) {
			t.Errorf("%.60q: got %s, %v; want %s", text, got, err, encoded)
		}
	}
}

func sized(content string) string { return string(rune(len(content))) + content }

const header = "\x00asm\x01\x00\x00\x00" + "\x01\x0a\x02\x60\x00\x01\x7f\x60\x01\x7f\x01\x7f" // with the types of buffer and check

// module assembles one with those memory limits, whose check has those instructions.
func module(imports, memory, check string) []byte {
	first := "\x00\x01"
	if imports != "" {
		if imports[len(imports)-2:] == "\x00\x00" { // a function, which takes the first index
			first = "\x01\x02"
		}
		imports = "\x02" + sized("\x01"+imports)
	}
	return []byte(header + imports + "\x03" + sized("\x02\x00\x01") + "\x05" + sized("\x01"+memory) +
		"\x07" + sized("\x03"+sized("buffer")+"\x00"+first[:1]+sized("check")+"\x00"+first[1:]+sized("memory")+"\x02\x00") +
		"\x0a" + sized("\x02"+sized("\x00\x41\x00\x0b")+sized("\x00"+check+"\x0b")))
}

const (
	onePage = "\x00\x01"
	echo    = "\x20\x00" // local.get 0
)

func TestInvariant4ModuleThatAsksForAnythingFailsToLoad(t *testing.T) {
	if _, err := Load(t.Context(), module("", onePage, echo)); err != nil {
		t.Fatalf("without an import: %v", err)
	}
	for _, name := range []string{"path_open", "environ_get", "sock_accept", "proc_raise"} {
		_, err := Load(t.Context(), module(sized("wasi_snapshot_preview1")+sized(name)+"\x00\x00", onePage, echo))
		if err == nil || !strings.Contains(err.Error(), "imports wasi_snapshot_preview1."+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, kind := range map[string]string{"table": "\x01\x70\x00\x01", "global": "\x03\x7f\x01"} {
		if _, err := Load(t.Context(), module(sized("env")+sized(name)+kind, onePage, echo)); err == nil {
			t.Errorf("a module that imports a %s loads", name)
		}
	}
}

func TestModuleIsBoundedInMemoryAndTime(t *testing.T) {
	if _, err := Load(t.Context(), module("", "\x00\x81\x04", echo)); err == nil {
		t.Error("a module with 513 pages loads")
	}
	// memory.grow by 512 gives -1 where it is refused, which reads as a rejection.
	_, err := Load(t.Context(), module("", onePage, "\x41\x80\x04\x40\x00"))
	if _, refused := errors.AsType[Rejection](err); !refused {
		t.Errorf("growing past the limit: %v", err)
	}
	if _, err := Load(t.Context(), module("", onePage, "\x41\x80\x80\x80\x01")); err == nil || !strings.Contains(err.Error(), "outside its buffer") {
		t.Errorf("a result of 2 MiB: %v", err)
	}

	// This one loops for ever on a text of one byte, and echoes any other.
	checker, err := Load(t.Context(), module("", onePage, "\x03\x40\x20\x00\x41\x01\x46\x0d\x00\x0b"+echo))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := checker.Check(ctx, []byte("x")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless check: %v", err)
	}
	if got, err := checker.Check(t.Context(), []byte("next")); string(got) != "next" {
		t.Errorf("the check after it: %q, %v", got, err)
	}
}
