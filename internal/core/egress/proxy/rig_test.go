package proxy

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
)

// A rig is a Server on temporary files, and a client of it. It cannot ask DNS,
// so no name but localhost leads anywhere.
type rig struct {
	*testing.T
	*Server
	client *egress.Client
	socket string
	badges []egress.Badge
}

func newRig(t *testing.T) *rig {
	memory := must(os.MkdirTemp("/dev/shm", "reeve-test-"))
	t.Cleanup(func() { os.RemoveAll(memory) })
	for _, name := range []string{"https_proxy", "all_proxy", "no_proxy"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	r := &rig{T: t, socket: filepath.Join(memory, "socket"), Server: New(Files{
		Policy: filepath.Join(memory, "policy.toml"), Airgap: airgap.In(filepath.Join(memory, "state")),
		Secrets: secret.Registry(filepath.Join(memory, "secrets")), Ledger: filepath.Join(memory, "ledger"),
	})}
	r.roots = x509.NewCertPool()
	r.resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no DNS in tests")
	}}
	listener := must(ipc.Listen(r.socket))
	var serving sync.WaitGroup
	serving.Go(func() { r.Serve(t.Context(), listener) })
	t.Cleanup(serving.Wait)
	r.client = egress.NewClient(ipc.Installed(r.socket))
	r.client.Announce = func(b egress.Badge) { r.badges = append(r.badges, b) }
	t.Cleanup(func() { r.client.Close() })
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) policy(text string) { os.WriteFile(r.files.Policy, []byte(text), 0o644) }

func (r *rig) entries() []ledger.Entry { return must(r.client.Ledger(r.Context(), 1000)) }

func (r *rig) keyFile(content string) *os.File {
	path := filepath.Join(r.TempDir(), "key")
	os.WriteFile(path, []byte(content), 0o600)
	file := must(os.Open(path))
	r.Cleanup(func() { file.Close() })
	return file
}

// A far is a server on loopback that counts what reaches it.
type far struct {
	*httptest.Server
	connections, read, written atomic.Int64
}

func (r *rig) unstarted(address string, handler http.HandlerFunc) *far {
	f := &far{}
	f.Server = &httptest.Server{Listener: farListener{must(net.Listen("tcp", address+":0")), f}, Config: &http.Server{Handler: handler}}
	r.Cleanup(func() {
		f.CloseClientConnections()
		f.Close()
	})
	return f
}

func (r *rig) far(handler http.HandlerFunc) *far {
	f := r.unstarted("127.0.0.1", handler)
	f.Start()
	return f
}

type farListener struct {
	net.Listener
	far *far
}

func (l farListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.far.connections.Add(1)
	return farConn{conn, l.far}, nil
}

type farConn struct {
	net.Conn
	far *far
}

func (c farConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.far.read.Add(int64(n))
	return n, err
}

func (c farConn) Write(p []byte) (int, error) {
	c.far.written.Add(int64(len(p)))
	return c.Conn.Write(p)
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		io.Copy(io.Discard, req.Body)
		io.WriteString(w, text)
	}
}

func provider(origin string, cloud bool) egress.Route {
	return egress.Route{Kind: egress.Provider, Origin: origin, Paths: []string{"/chat"}, Principal: policy.Agent, Class: policy.Request, Cloud: cloud}
}

func download(origin string, redirects ...string) egress.Route {
	return egress.Route{Kind: egress.Download, Origin: origin, Redirects: redirects, Principal: policy.Owner, Class: policy.Public}
}

// hold opens a route, and returns its trusted side and its holder's.
func (r *rig) hold(route egress.Route) (*egress.Socket, *http.Client) {
	socket := must(r.client.Open(r.Context(), route))
	return socket, must(egress.HTTPClient(socket.File))
}

// do returns the whole body of a reply. Headers are names and values in turn.
func do(client *http.Client, method, url, body string, headers ...string) (string, error) {
	req := must(http.NewRequest(method, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply, err := client.Do(req)
	if err != nil {
		return "", egress.Cause(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return string(text), err
}

// gives returns a check that do succeeded with that body.
func (r *rig) gives(want string) func(string, error) {
	return func(got string, err error) {
		r.Helper()
		if got != want || err != nil {
			r.Errorf("got %.200q, %v; want %.200q", got, err, want)
		}
	}
}

// fails returns a check that a call ended in a fault with that code and those words.
func (r *rig) fails(code string, words ...string) func(any, error) {
	return func(_ any, err error) {
		r.Helper()
		if !fault.Has(err, code) || !strings.Contains(err.Error(), strings.Join(words, "")) {
			r.Errorf("got %v; want %s %q", err, code, words)
		}
	}
}

func (r *rig) untouched(f *far) {
	r.Helper()
	if n := f.connections.Load(); n != 0 {
		r.Errorf("%s had %d connections", f.URL, n)
	}
}
