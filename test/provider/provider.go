// Package provider is a scripted model server on loopback. It speaks the wire
// formats of OpenAI, Anthropic and Ollama, and says whatever a test tells it to.
// It shares no code with the product's clients.
package provider

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
)

// Kinds lists the kinds of provider, as `reeve provider set` names them.
func Kinds() []string { return []string{"openai", "anthropic", "ollama"} }

// A Reply is what the model says to one request.
type Reply struct {
	Text  string
	Calls []Call

	CutOff, Refused bool // it ends with the provider's mark for that
	Whole           bool // it is one JSON value, though a stream was asked for

	// Raw, if set, answers in place of all the above.
	Raw http.HandlerFunc
}

// A Call is a request for a tool.
type Call struct {
	Name      string
	Arguments string // JSON
}

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool. The arguments are marshalled, unless they are a string.
func Use(tool string, arguments any) Reply {
	text, isText := arguments.(string)
	if !isText {
		text = marshal(arguments)
	}
	return Reply{Calls: []Call{{tool, text}}}
}

// Fail is a reply with that status and JSON body, and headers as name, value, name, value.
func Fail(status int, body string, headers ...string) Reply {
	return Reply{Raw: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		io.WriteString(w, body)
	}}
}

// A Request is one that the server has received.
type Request struct {
	Kind   string
	Header http.Header
	Body   string
}

// Results returns the text of each tool result in the request, in order.
func (r Request) Results() []string {
	var body struct {
		Messages []struct {
			Role    string `json:"role"`
			Content any    `json:"content"`
		} `json:"messages"`
		Input []struct {
			Output *string `json:"output"`
		} `json:"input"`
	}
	json.Unmarshal([]byte(r.Body), &body)
	var results []string
	for _, item := range body.Input {
		if item.Output != nil {
			results = append(results, *item.Output)
		}
	}
	for _, m := range body.Messages {
		if text, isText := m.Content.(string); isText && m.Role == "tool" {
			results = append(results, text)
		}
		blocks, _ := m.Content.([]any)
		for _, block := range blocks {
			if block, _ := block.(object); block["type"] == "tool_result" {
				text, _ := block["content"].(string)
				results = append(results, text)
			}
		}
	}
	return results
}

// A Server is a running provider. It stops when the test ends.
type Server struct {
	origin string

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// Start starts a server with that Script.
func Start(t testing.TB, script ...Reply) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.origin = server.URL
	return s
}

// Deaf returns an origin that refuses connections. Its port stays taken until
// the test ends, so that no other server can come to have it.
func Deaf(t testing.TB) string {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { syscall.Close(fd) })
	err = syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	bound, unnamed := syscall.Getsockname(fd)
	if err = errors.Join(err, unnamed); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("http://127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}

// URL is the server's address as a provider of that kind.
func (s *Server) URL(kind string) string {
	if kind == "openai" {
		return s.origin + "/v1"
	}
	return s.origin
}

// SetArgs are the arguments with which reeve takes the server as its provider.
func (s *Server) SetArgs(kind string) []string {
	return []string{"provider", "set", kind, "--model", "scripted", "--url", s.URL(kind)}
}

// Script sets the replies to give, one a request; the last is given again and
// again. It forgets the requests so far.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.requests = replies, nil
}

// Requests returns what the server has received since its script was set.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP answers one request. A zero Server can be served on any listener.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	format := map[string]struct {
		kind  string
		write func(stream, Reply, int)
	}{
		"/v1/chat/completions": {"openai", openAI},
		"/v1/responses":        {"openai", responses},
		"/v1/messages":         {"anthropic", anthropic},
		"/api/chat":            {"ollama", ollama},
	}[r.URL.Path]
	body, _ := io.ReadAll(r.Body)
	var reply Reply
	s.mu.Lock()
	turn := len(s.requests)
	s.requests = append(s.requests, Request{format.kind, r.Header, string(body)})
	if len(s.script) > 0 {
		reply = s.script[min(turn, len(s.script)-1)]
	}
	s.mu.Unlock()
	switch {
	case format.write == nil:
		http.NotFound(w, r)
	case reply.Raw != nil:
		reply.Raw(w, r)
	default:
		format.write(stream{w}, reply, turn)
	}
}
