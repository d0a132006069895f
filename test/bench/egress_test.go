package bench

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/ipc"
	"reeve/internal/base/process"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/test/product"
)

// throughEgress returns a client of a real reeve-egress, on a route with a key.
func throughEgress(b *testing.B, origin string, cloud bool) *http.Client {
	dir := b.TempDir()
	daemon, err := ipc.Spawn(process.Command{Program: filepath.Join(product.Dir(b), "reeve-egress"), Env: []string{"STATE_DIRECTORY=" + dir}})
	if err != nil {
		b.Fatal(err)
	}
	client := egress.NewClient(daemon)
	client.Announce = func(egress.Badge) {}
	b.Cleanup(func() { client.Close() })
	key, err := os.Create(filepath.Join(dir, "key"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { key.Close() })
	key.WriteString("a-made-up-key-of-about-the-usual-length-0123456789")
	return client.HTTP(egress.Route{Kind: egress.Provider, Origin: origin, Paths: []string{"/"}, Cloud: cloud,
		Principal: policy.Agent, Class: policy.Request, Key: key})
}

func BenchmarkEgressRequest(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		io.WriteString(w, `{"action":"install","packages":["ripgrep"]}`)
	}))
	defer server.Close()
	prompt := strings.Repeat(`{"role":"user","content":"a line of a prompt\n"},`, 80)
	post := func(client *http.Client) func() {
		return func() {
			reply, err := client.Post(server.URL, "application/json", strings.NewReader(prompt))
			if err != nil {
				b.Fatal(err)
			}
			defer reply.Body.Close()
			if n, err := io.Copy(io.Discard, reply.Body); n == 0 || err != nil {
				b.Fatal(n, err)
			}
		}
	}
	times := alternate(1000, nil, post(server.Client()), post(throughEgress(b, server.URL, false)))
	figure(b, "egress adds %v at the median to a 4 KB loopback request (%v direct)", times[1]-times[0], times[0])
	times = alternate(200, nil, post(server.Client()), post(throughEgress(b, server.URL, true)))
	figure(b, "marked as cloud, with its ledger line synced to disk first, it adds %v", times[1]-times[0])
}

// BenchmarkEgressToken times one event of a stream, from the server's write to the holder's read.
func BenchmarkEgressToken(b *testing.B) {
	stream := func(connect func(*httptest.Server) *http.Client) func() {
		next := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for open := true; open; _, open = <-next {
				io.WriteString(w, `data: {"delta":"a token"}`+"\n")
				w.(http.Flusher).Flush()
			}
		}))
		reply, err := connect(server).Post(server.URL, "", nil)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() {
			close(next)
			reply.Body.Close()
			server.Close()
		})
		events := bufio.NewReader(reply.Body)
		events.ReadString('\n')
		return func() {
			next <- struct{}{}
			if _, err := events.ReadString('\n'); err != nil {
				b.Fatal(err)
			}
		}
	}
	times := alternate(2000, nil, stream((*httptest.Server).Client),
		stream(func(s *httptest.Server) *http.Client { return throughEgress(b, s.URL, true) }))
	figure(b, "a streamed token arrives %v later through egress (%v direct)", (times[1] - times[0]).Round(time.Microsecond), times[0])
}
