// Package channel tests `reeve update` and `reeve model`.
package channel

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/process"
	"reeve/internal/channel"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/test/product"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// weights are larger than any request that egress carries.
func weights() ([]byte, channel.Model) {
	data := bytes.Repeat([]byte("GGUF-odd-"), 1<<20)
	return data, channel.Model{Name: "tiny", Summary: "a small one", Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
}

// An ollama stands in for Ollama's blob and create API.
type ollama struct{ blobs, models sync.Map }

func (o *ollama) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	digest, isBlob := strings.CutPrefix(r.URL.Path, "/api/blobs/")
	_, known := o.blobs.Load(digest)
	switch {
	case isBlob && r.Method == http.MethodPost:
		o.blobs.Store(fmt.Sprintf("sha256:%x", sha256.Sum256(must(io.ReadAll(r.Body)))), true)
		w.WriteHeader(http.StatusCreated)
	case r.URL.Path == "/api/create":
		var in struct {
			Model string            `json:"model"`
			Files map[string]string `json:"files"`
		}
		json.UnmarshalRead(r.Body, &in)
		if _, known = o.blobs.Load(in.Files["model.gguf"]); known {
			o.models.Store(in.Model, true)
		} else {
			http.Error(w, `{"error":"no such blob"}`, http.StatusBadRequest)
		}
	case !known:
		http.NotFound(w, r)
	}
}

func count(m *sync.Map) (n int) {
	for range m.Range {
		n++
	}
	return n
}

func TestPull(t *testing.T) {
	data, model := weights()
	daemon := must(ipc.Spawn(process.Command{Program: filepath.Join(product.Dir(t), "reeve-egress"), Env: []string{"STATE_DIRECTORY=" + t.TempDir()}}))
	out := egress.NewClient(daemon)
	defer out.Close()
	serve := func(data []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	}
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Write(data[:len(data)/2])
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	rest := func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Range"); got != fmt.Sprintf("bytes=%d-", len(data)/2) {
			t.Errorf("asked for the range %q", got)
		}
		serve(data)(w, r)
	}
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(data)
		}
	}
	for name, c := range map[string]struct {
		replies []http.HandlerFunc // one for each pull
		code    string
	}{
		"resumes":                         {[]http.HandlerFunc{half, rest}, ""},
		"starts again without ranges":     {[]http.HandlerFunc{half, func(w http.ResponseWriter, _ *http.Request) { w.Write(data) }}, ""},
		"keeps nothing of a wrong file":   {[]http.HandlerFunc{serve(bytes.ToUpper(data))}, channel.Mismatch},
		"keeps nothing of a wrong half":   {[]http.HandlerFunc{half, serve(bytes.ToUpper(data))}, channel.Mismatch},
		"keeps nothing of a short file":   {[]http.HandlerFunc{serve(data[:100])}, channel.Mismatch},
		"keeps nothing of an endless one": {[]http.HandlerFunc{endless}, channel.Endless},
	} {
		t.Run(name, func(t *testing.T) {
			o, cache := new(ollama), filepath.Join(t.TempDir(), "models")
			local := httptest.NewServer(o)
			defer local.Close()
			var err error
			var seen []host.Progress
			for _, reply := range c.replies {
				server := httptest.NewServer(reply)
				err = channel.Channel{URL: server.URL}.Pull(t.Context(), out, model, cache, must(channel.LocalOllama(local.URL)), func(p host.Progress) { seen = append(seen, p) })
				server.Close()
			}
			if left := must(os.ReadDir(cache)); len(left) > 0 {
				t.Errorf("left %v", left)
			}
			if c.code != "" {
				if !fault.Has(err, c.code) || count(&o.blobs)+count(&o.models) > 0 {
					t.Errorf("got %v and %d blobs, want %s and none", err, count(&o.blobs), c.code)
				}
			} else if err != nil || count(&o.models) != 1 || !slices.Contains(seen, host.Progress{Step: "Downloading", Detail: "tiny", Percent: 100}) {
				t.Errorf("got %v, %d models and %d reports", err, count(&o.models), len(seen))
			}
		})
	}
}
