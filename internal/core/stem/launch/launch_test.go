package launch

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/core/stem"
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

func (g *greet) Perform(ctx context.Context, report operation.Report) (any, error) {
	*g.done++
	report(operation.Progress{Step: "Greeting"})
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
		return stem.Serve(ctx, dir, []operation.Operation{&greet{done: &done}})
	}}
	var result, step string
	if err := r.Do(t.Context(), &greet{Who: "you"}, &result, func(p operation.Progress) { step = p.Step }); err != nil || result != "hello you" || step != "Greeting" {
		t.Errorf("got %q, %q, %v", result, step, err)
	}
	if err := r.Do(t.Context(), &greet{Who: "nobody"}, nil, nil); !fault.Has(err, "empty") || fault.ExitCode(err) != 4 {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := r.Do(ctx, &greet{Who: "forever"}, nil, func(operation.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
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

func TestARequestPastTheLimitStartsNoStem(t *testing.T) {
	r := Runner{Dir: t.TempDir(), Launch: func(context.Context, string) error {
		t.Error("the stem was started")
		return nil
	}}
	err := r.Do(t.Context(), &greet{Who: strings.Repeat("a", stem.MaxRequest)}, nil, nil)
	if !fault.Has(err, operation.Untouched) || !strings.Contains(err.Error(), "limit of 8 MiB") {
		t.Errorf("got %v", err)
	}
}
