package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/egress"
	scripted "reeve/test/provider"
)

func TestTheHolderReachesNothingButItsRoute(t *testing.T) {
	r := newRig(t)
	f, other := r.far(says("hello")), r.far(says("other"))
	route := provider(f.URL, false)
	route.Paths = append(route.Paths, "/models/")
	socket, client := r.hold(route)
	for _, url := range []string{other.URL + "/chat", "https" + f.URL[4:] + "/chat", f.URL + "/admin", f.URL + "/chat/", f.URL + "/chat?x=1",
		f.URL + "/models/../admin", f.URL + "/models/%2e%2e/admin", f.URL + "/models/%252e%252e/admin", f.URL + "/models/..;/admin"} {
		r.fails(egress.CodeRoute)(do(client, "POST", url, "{}"))
	}
	for _, method := range []string{"GET", "DELETE", "CONNECT", "OPTIONS"} {
		r.fails(egress.CodeRoute, "only POST")(do(client, method, f.URL+"/chat", ""))
	}
	r.fails(egress.CodeRoute, "only POST")(nil, socket.Refusal(t.Context()))
	r.untouched(f)
	r.untouched(other)
	r.gives("hello")(do(client, "POST", f.URL+"/models/a", "{}"))
	r.gives("")("", socket.Refusal(t.Context()))
}

func TestOnlyListedHeadersPassEitherWay(t *testing.T) {
	r := newRig(t)
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set(egress.FaultHeader, "e30=")
		w.Header().Set(http.TrailerPrefix+egress.FaultHeader, "e30=")
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, req.Header["Content-Type"], req.Header["X-Http-Method-Override"], req.Header["Upgrade"], req.Host)
	})
	socket := must(r.client.Open(t.Context(), provider(f.URL, false)))
	conn := must(net.FileConn(socket.File))
	defer conn.Close()
	io.WriteString(conn, "POST /chat HTTP/1.1\r\nHost: elsewhere\r\nContent-Type: a/b\r\nX-HTTP-Method-Override: DELETE\r\nUpgrade: h2c\r\n\r\n")
	reply := must(http.ReadResponse(bufio.NewReader(conn), nil))
	r.gives("[a/b] [] []"+f.Listener.Addr().String())(string(must(io.ReadAll(reply.Body))), nil)
	if reply.StatusCode != 429 || reply.Header.Get("Retry-After") != "7" || reply.Header.Get(egress.FaultHeader)+reply.Trailer.Get(egress.FaultHeader) != "" {
		t.Errorf("got %v", reply)
	}
}

func TestAProvidersRedirectIsNotFollowed(t *testing.T) {
	r := newRig(t)
	other := r.far(says("other"))
	f := r.far(http.RedirectHandler(other.URL+"/chat", http.StatusTemporaryRedirect).ServeHTTP)
	r.fails(egress.CodeRoute, "redirect")(do(r.client.HTTP(provider(f.URL, false)), "POST", f.URL+"/chat", "{}"))
	r.untouched(other)
}

func TestEachEventArrivesBeforeTheNextIsSent(t *testing.T) {
	r := newRig(t)
	seen := make(chan bool)
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		for i := range 5 {
			fmt.Fprintf(w, "data: s%d\n", i)
			w.(http.Flusher).Flush()
			<-seen
		}
	})
	route := provider(f.URL, true)
	route.Key = r.keyFile("s0me-key-that-is-masked")
	_, client := r.hold(route)
	for range 2 { // the socket is in order after a stream
		reply := must(client.Post(f.URL+"/chat", "", nil))
		lines := bufio.NewReader(reply.Body)
		for i := range 5 {
			r.gives(fmt.Sprintf("data: s%d\n", i))(lines.ReadString('\n'))
			seen <- true
		}
		r.gives("")(string(must(io.ReadAll(lines))), nil)
		reply.Body.Close()
	}
}

func TestCancellingARequestClosesItAtTheFarEnd(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	closed := make(chan bool)
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		if ctx.Err() == nil {
			cancel()
			<-req.Context().Done()
			close(closed)
		}
	})
	client := r.client.HTTP(provider(f.URL, true))
	if _, err := client.Do(must(http.NewRequestWithContext(ctx, "POST", f.URL+"/chat", nil))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-closed
	r.gives("")(do(client, "POST", f.URL+"/chat", ""))
	if len(r.badges) != 1 {
		t.Errorf("badges: %v", r.badges)
	}
}

func TestAFarEndThatFailsIsEgresssOwnFault(t *testing.T) {
	r := newRig(t)
	f := r.far(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		io.WriteString(w, "short")
	})
	r.fails(egress.CodeUnreachable, "lost the connection")(do(r.client.HTTP(provider(f.URL, false)), "POST", f.URL+"/chat", ""))
	deaf := scripted.Deaf(t)
	socket, client := r.hold(provider(deaf, false))
	r.fails(egress.CodeUnreachable, "connection refused")(do(client, "POST", deaf+"/chat", ""))
	r.fails(egress.CodeUnreachable, "connection refused")(nil, socket.Refusal(t.Context()))
}

func TestARequestPastTheLimitIsRefusedUnsent(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	client, large := r.client.HTTP(provider(f.URL, false)), strings.Repeat("x", egress.MaxRequest+1)
	r.fails(egress.CodeLimit)(do(client, "POST", f.URL+"/chat", large))
	r.fails(egress.CodeLimit)(client.Post(f.URL+"/chat", "", struct{ io.Reader }{strings.NewReader(large)}))
	r.untouched(f)
	r.gives("ok")(do(client, "POST", f.URL+"/chat", large[1:]))
}

func TestAHolderCannotFillTheLedgerWithRefusals(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	_, client := r.hold(provider(f.URL, false))
	for range maxRefusals {
		r.fails(egress.CodeRoute)(do(client, "GET", f.URL, ""))
	}
	r.fails(ipc.Gone)(do(client, "GET", f.URL, ""))
}

func TestAnAccountHasOnlySoManyRoutes(t *testing.T) {
	r := newRig(t)
	route := provider(r.far(says("")).URL, false)
	var last *egress.Socket
	for range maxPerAccount {
		last = must(r.client.Open(t.Context(), route))
	}
	r.fails(egress.CodeLimit)(r.client.Open(t.Context(), route))
	last.Close()
	for _, err := r.client.Open(t.Context(), route); err != nil; _, err = r.client.Open(t.Context(), route) {
		time.Sleep(time.Millisecond)
	}
}

func TestOnceAllRoutesAreTakenAnAccountStillGetsItsFirst(t *testing.T) {
	s := New(Files{})
	for n := range uint32(maxConnections) {
		if err := s.enter(n / maxPerAccount); err != nil {
			t.Fatal(err)
		}
	}
	if first, second := s.enter(99), s.enter(99); first != nil || !fault.Has(second, egress.CodeLimit) {
		t.Errorf("its first: %v; its second: %v", first, second)
	}
}

func TestAHeadPastTheLimitGoesNeitherWay(t *testing.T) {
	r := newRig(t)
	large := strings.Repeat("x", 2*egress.MaxHeader)
	f := r.far(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Etag", large) })
	do(r.client.HTTP(provider(f.URL, false)), "POST", f.URL+"/chat", "", "Accept", large)
	r.untouched(f)
	r.fails(egress.CodeUnreachable, "exceeded")(do(r.client.HTTP(provider(f.URL, false)), "POST", f.URL+"/chat", ""))
}

func TestARouteThatMakesNoSenseIsNotOpened(t *testing.T) {
	for _, route := range []egress.Route{
		provider("http://model.invalid", false), provider("http://localhost.invalid", false), provider("https://u:p@model.invalid", false),
		provider("https://model.invalid/v1", false), provider("ftp://localhost", false), download("https://model.invalid", "http://127.0.0.1"),
		{Kind: egress.Web, Principal: "agent", Class: "secret"}, {Kind: egress.Web, Principal: "agent", Class: "public", Key: os.Stdin},
	} {
		if _, err := route.Check(); fault.ExitCode(err) != 2 {
			t.Errorf("%+v: %v", route, err)
		}
	}
	if !provider("https://model.invalid", false).ToCloud() || provider("http://[::1]:1", false).ToCloud() {
		t.Error("only loopback is local")
	}
}

func TestTheWatchdogIsFedOnlyWhileCallsAreServed(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(filepath.Dir(r.socket), "notify")
	systemd := must(net.ListenPacket("unixgram", path))
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "600000")
	next := func(within time.Duration) (string, error) {
		message := make([]byte, 64)
		systemd.SetDeadline(time.Now().Add(within))
		n, _, err := systemd.ReadFrom(message)
		return string(message[:max(n, 0)]), err
	}
	r.mu.Lock() // no caller gets past this
	go Watchdog(t.Context(), r.socket)
	r.gives("READY=1")(next(time.Minute))
	if got, err := next(500 * time.Millisecond); err == nil {
		t.Errorf("a stuck server said %q", got)
	}
	r.mu.Unlock()
	r.gives("WATCHDOG=1")(next(time.Minute))
}
