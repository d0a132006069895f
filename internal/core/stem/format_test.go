package stem

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

func TestRequestsOfFormat1AreReadWholeAndLaterOnesRefused(t *testing.T) {
	samples, err := os.ReadFile("testdata/format-1/requests.jsonl")
	if err != nil || len(samples) == 0 {
		t.Fatal("no samples: ", err)
	}
	for sample := range bytes.Lines(samples) {
		operation, err := decode(sample, Operations())
		if again, _ := json.Marshal(operation); err != nil || !bytes.HasSuffix(sample, append(again, "}\n"...)) {
			t.Errorf("%s is read as %s: %v", sample, again, err)
		}
		later := bytes.Replace(sample, []byte(`"format":1,`), []byte(`"format":2,"new":true,`), 1)
		if _, err := decode(later, Operations()); err == nil || !strings.Contains(err.Error(), "a newer reeve wrote it") {
			t.Errorf("%s: got %v", later, err)
		}
	}
}

func TestARequestPastTheLimitStartsNoStem(t *testing.T) {
	r := Runner{Dir: t.TempDir(), Launch: func(context.Context, string) error {
		t.Error("the stem was started")
		return nil
	}}
	err := r.Do(t.Context(), &greet{Who: strings.Repeat("a", maxRequest)}, nil, nil)
	if !fault.Has(err, host.Untouched) || !strings.Contains(err.Error(), "limit of 8 MiB") {
		t.Errorf("got %v", err)
	}
}
