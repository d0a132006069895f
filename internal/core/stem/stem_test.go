package stem

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/core/stem/operation"
)

type greet struct {
	Who  string `json:"who"`
	done *int
}

func (*greet) Name() string { return "test.greet" }

func (g *greet) Validate() error {
	if strings.HasPrefix(g.Who, "-") {
		return errors.New("that is a flag")
	}
	return nil
}

func (g *greet) Perform(context.Context, operation.Report) (any, error) {
	*g.done++
	return nil, nil
}

func TestInvariant3TheStemDoesNothingButAValidTypedRequest(t *testing.T) {
	const good = `{"operation":"test.greet","parameters":{"who":"you"}}`
	write := func(text string, mode os.FileMode) func(string) {
		return func(path string) {
			os.WriteFile(path, []byte(text), mode)
			os.Chmod(path, mode)
		}
	}
	for name, c := range map[string]struct {
		plant func(path string)
		want  int
	}{
		"good":              {write(good, 0o600), 1},
		"unknown operation": {write(`{"operation":"exec","parameters":{}}`, 0o600), 0},
		"unknown field":     {write(`{"operation":"test.greet","parameters":{"argv":["sh"]}}`, 0o600), 0},
		"invalid field":     {write(`{"operation":"test.greet","parameters":{"who":"-o"}}`, 0o600), 0},
		"trailing data":     {write(good+good, 0o600), 0},
		"too large":         {write(good+strings.Repeat(" ", MaxRequest), 0o600), 0},
		"open to others":    {write(good, 0o622), 0},
		"open folder":       {func(p string) { write(good, 0o600)(p); os.Chmod(filepath.Dir(p), 0o777) }, 0},
		"symbolic link":     {func(p string) { write(good, 0o600)(p + "x"); os.Symlink(p+"x", p) }, 0},
		"hard link":         {func(p string) { write(good, 0o600)(p + "x"); os.Link(p+"x", p) }, 0},
	} {
		dir, done := t.TempDir(), 0
		os.Chmod(dir, 0o700)
		c.plant(filepath.Join(dir, RequestFile))
		Serve(t.Context(), dir, []operation.Operation{&greet{done: &done}})
		if done != c.want {
			t.Errorf("%s: performed %d times", name, done)
		}
	}
}
