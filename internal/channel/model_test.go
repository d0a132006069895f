package channel

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
)

// A trickle is a server that sends each of its bytes after fifty seconds, and then nothing.
type trickle string

func (s trickle) RoundTrip(request *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	go func() {
		for _, b := range []byte(s) {
			time.Sleep(50 * time.Second)
			w.Write([]byte{b})
		}
		<-request.Context().Done()
		w.CloseWithError(request.Context().Err())
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestASlowPullGoesOnAndASilentOneStopsAndIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, err := os.Create(filepath.Join(t.TempDir(), "part"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		start := time.Now()
		f := fault.From(resume(t.Context(), &http.Client{Transport: trickle("GGUF")}, "http://localhost/", Model{Size: 100}, file, 0, func(host.Progress) {}))
		kept, _ := os.ReadFile(file.Name())
		if took := time.Since(start); took != 4*50*time.Second+time.Minute || string(kept) != "GGUF" ||
			!strings.Contains(f.Message, "sent nothing for a minute") || !strings.Contains(f.Remedy, "pull again") {
			t.Errorf("after %v: %+v, and %q is kept", took, f, kept)
		}
	})
}
