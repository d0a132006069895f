package stem

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestRequestsOfFormat1AreReadWholeAndLaterOnesRefused(t *testing.T) {
	samples, err := os.ReadFile("testdata/format-1/requests.jsonl")
	if err != nil || len(samples) == 0 {
		t.Fatal("no samples: ", err)
	}
	for sample := range bytes.Lines(samples) {
		op, err := decode(sample, Operations())
		if again, _ := json.Marshal(op); err != nil || !bytes.HasSuffix(sample, append(again, "}\n"...)) {
			t.Errorf("%s is read as %s: %v", sample, again, err)
		}
		later := bytes.Replace(sample, []byte(`"format":1,`), []byte(`"format":2,"new":true,`), 1)
		if _, err := decode(later, Operations()); err == nil || !strings.Contains(err.Error(), "a newer reeve wrote it") {
			t.Errorf("%s: got %v", later, err)
		}
	}
}
