package stem

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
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

func (g *greet) Perform(ctx context.Context, report host.Report) (any, error) {
	*g.done++
	report(host.Progress{Step: "Greeting"})
	switch g.Who {
	case "nobody":
		return nil, fault.Declined("nobody is there").WithCode("empty")
	case "forever":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return "hello " + g.Who, nil
}

func TestAnOperationsProgressResultAndFaultComeBack(t *testing.T) {
	done := 0
	r := Runner{Dir: filepath.Join(t.TempDir(), "stem"), Launch: func(ctx context.Context, dir string) error {
		return Serve(ctx, dir, []host.Operation{&greet{done: &done}})
	}}
	var result, step string
	if err := r.Do(t.Context(), &greet{Who: "you"}, &result, func(p host.Progress) { step = p.Step }); err != nil || result != "hello you" || step != "Greeting" {
		t.Errorf("got %q, %q, %v", result, step, err)
	}
	if err := r.Do(t.Context(), &greet{Who: "nobody"}, nil, nil); !fault.Has(err, "empty") || fault.ExitCode(err) != 4 {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := r.Do(ctx, &greet{Who: "forever"}, nil, func(host.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := r.Launch(t.Context(), r.Dir); err == nil || done != 3 {
		t.Errorf("a request was used twice: %v, %d", err, done)
	}
	r.Launch = func(context.Context, string) error { return nil }
	if err := r.Do(t.Context(), &greet{Who: "you"}, nil, nil); err == nil {
		t.Error("a stem that gave no answer counted as done")
	}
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
		"too large":         {write(good+strings.Repeat(" ", maxRequest), 0o600), 0},
		"open to others":    {write(good, 0o622), 0},
		"open folder":       {func(p string) { write(good, 0o600)(p); os.Chmod(filepath.Dir(p), 0o777) }, 0},
		"symbolic link":     {func(p string) { write(good, 0o600)(p + "x"); os.Symlink(p+"x", p) }, 0},
		"hard link":         {func(p string) { write(good, 0o600)(p + "x"); os.Link(p+"x", p) }, 0},
	} {
		dir, done := t.TempDir(), 0
		os.Chmod(dir, 0o700)
		c.plant(filepath.Join(dir, requestFile))
		Serve(t.Context(), dir, []host.Operation{&greet{done: &done}})
		if done != c.want {
			t.Errorf("%s: performed %d times", name, done)
		}
	}
}
