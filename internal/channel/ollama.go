package channel

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
)

// An Ollama is a server on this machine. It is reached directly, because egress
// holds each request whole and a model is too large for that. It is sent only
// what a manifest names.
type Ollama struct{ url string }

// LocalOllama returns the server at url, which must be on loopback.
func LocalOllama(url string) (Ollama, error) {
	if r, err := route(url, nil); err != nil || !r.Loopback() {
		return Ollama{}, fault.Failed("the Ollama at %s is not on this machine", url).Then("Pull the model on the machine that runs it.")
	}
	return Ollama{strings.TrimRight(url, "/")}, nil
}

func (o Ollama) has(ctx context.Context, m Model) (bool, error) {
	status, err := o.call(ctx, http.MethodHead, "/api/blobs/sha256:"+m.SHA256, nil)
	if status == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

func (o Ollama) upload(ctx context.Context, m Model, file io.Reader) error {
	_, err := o.call(ctx, http.MethodPost, "/api/blobs/sha256:"+m.SHA256, file)
	return err
}

func (o Ollama) create(ctx context.Context, m Model) error {
	body, err := json.Marshal(map[string]any{"model": m.Name, "files": map[string]string{"model.gguf": "sha256:" + m.SHA256}, "stream": false})
	if err == nil {
		_, err = o.call(ctx, http.MethodPost, "/api/create", bytes.NewReader(body))
	}
	return err
}

func (o Ollama) call(ctx context.Context, method, path string, body io.Reader) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, o.url+path, body)
	if err != nil {
		return 0, err
	}
	// A bare transport uses no proxy and follows no redirect.
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	} else if err != nil {
		return 0, fault.Failed("Ollama does not answer at %s: %v", o.url, egress.Cause(err)).Then("Start it, and pull again.")
	}
	defer reply.Body.Close()
	var said struct {
		Error string `json:"error"`
	}
	json.UnmarshalRead(io.LimitReader(reply.Body, 64<<10), &said) // most replies have no body
	if reply.StatusCode/100 != 2 || said.Error != "" {
		err = fault.Failed("Ollama refused it: %s", plain.Clip(cmp.Or(said.Error, reply.Status), 300))
	}
	return reply.StatusCode, err
}
