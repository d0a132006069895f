package nixos

import (
	"os"
	"path/filepath"
	"testing"

	"reeve/internal/base/fault"
)

func TestAModuleThatNothingEvaluatedIsReplacedOnlyIfItIsThisChanges(t *testing.T) {
	with := func(name string) State {
		s, err := parseState([]byte(`{"format":1,"packages":{"` + name + `":[]}}`))
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	from, to := with("hello"), with("jq")
	for text, replaced := range map[string]bool{
		from.Module(): true, to.Module(): true, "{ }": false, from.Module() + "# mine\n": false, with("another-hosts").Module(): false,
	} {
		c := Configuration{Folder: t.TempDir(), module: moduleName}
		if err := os.WriteFile(filepath.Join(c.Folder, c.module), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		w := Write{From: from, To: to, Unseen: true}
		err, want := w.in(t.Context(), c), to.Module()
		if !replaced {
			if w.Back, want = true, text; w.in(t.Context(), c) != nil {
				t.Error("a refused write cannot be taken back")
			}
		}
		if got, _ := c.Read(c.module); got != want || fault.Has(err, "nixos-edited") == replaced {
			t.Errorf("%v: the module\n%s\nis now\n%s", err, text, got)
		}
	}
}
