package proxy

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"reeve/internal/core/egress"
	"reeve/internal/core/secret"
)

const theKey = "made-up-key-0123456789"

func TestInvariant4NoByteOfARequestWithASecretIsSent(t *testing.T) {
	const value = `open "sesame"/42`
	r := newRig(t)
	f := r.far(says("ok"))
	for _, cloud := range []bool{false, true} {
		route := provider(f.URL, cloud)
		route.Paths = []string{"/"}
		socket, client := r.hold(route)
		added := must(r.files.Secrets.Add([]byte(value), secret.Binding{})) // after the route was opened
		refused := r.fails(egress.CodeSecret, added.Fingerprint)
		for _, form := range []string{value, `open \"sesame\"\/42`, url.QueryEscape(value), hex.EncodeToString([]byte(value)),
			base64.StdEncoding.EncodeToString([]byte("u:" + value))} {
			refused(do(client, "POST", f.URL+"/chat", strings.Repeat("x", 100_000)+form))
			refused(do(client, "POST", f.URL+"/chat", "", "Accept", form))
			refused(do(client, "POST", f.URL+"/chat", "", "X-Not-Even-Forwarded", form))
			refused(client.Post(f.URL+"/chat", "", iotest.OneByteReader(strings.NewReader(form)))) // a chunk a byte
			if t.Failed() {
				t.FailNow() // a reply that is left open holds up the next request
			}
		}
		refused(do(client, "POST", f.URL+"/"+url.PathEscape(value), ""))
		refused(nil, socket.Refusal(t.Context()))
		must(r.files.Secrets.Forget(added.Fingerprint))
	}
	r.untouched(f)
	if text := must(os.ReadFile(filepath.Join(r.files.Ledger, "ledger.jsonl"))); strings.Contains(string(text), "sesame") || r.entries()[0].Outcome != "secret" {
		t.Errorf("the ledger: %s", text)
	}
}

func TestInvariant4SecretsThatCannotBeReadStopTheCloud(t *testing.T) {
	r := newRig(t)
	f := r.far(says("ok"))
	_, cloud := r.hold(provider(f.URL, true))
	must(r.files.Secrets.Add([]byte("some value"), secret.Binding{}))
	os.Truncate(filepath.Join(string(r.files.Secrets), "registry.json"), 10)
	r.fails(egress.CodeSecret, "cannot read")(do(cloud, "POST", f.URL+"/chat", ""))
	r.untouched(f)
	r.gives("ok")(do(r.client.HTTP(provider(f.URL, false)), "POST", f.URL+"/chat", ""))
}

func TestTheKeyIsAddedAsItsHeaderAndNothingElse(t *testing.T) {
	r := newRig(t)
	got := make(chan string, 1)
	f := r.far(func(_ http.ResponseWriter, req *http.Request) {
		got <- fmt.Sprint(req.Header["Authorization"], req.Header["X-Api-Key"])
	})
	for style, want := range map[egress.KeyStyle]string{egress.Bearer: "[Bearer " + theKey + "] []", egress.XAPIKey: "[] [" + theKey + "]"} {
		route := provider(f.URL, false)
		route.Key, route.KeyStyle = r.keyFile("\ufeff"+theKey+"\r\n"), style
		_, client := r.hold(route)
		r.fails(egress.CodeSecret, "provider's key")(do(client, "POST", f.URL+"/chat", `{"words":"my key is `+theKey+`"}`))
		if len(got) > 0 {
			t.Fatal("the key was sent in a body")
		}
		r.gives("")(do(client, "POST", f.URL+"/chat", "", "Authorization", "the holder's", "X-Api-Key", "the holder's"))
		r.gives(want)(<-got, nil)
	}
	for _, bad := range []string{"", "two\nlines-of-it", strings.Repeat("k", egress.MaxKey+1)} {
		route := provider(f.URL, false)
		route.Key = r.keyFile(bad)
		r.fails("", "cannot use the key")(r.client.Open(t.Context(), route))
	}
}

func TestTheKeyIsClearedWhenItsRouteEnds(t *testing.T) {
	r := newRig(t)
	route := provider(r.far(says("")).URL, false)
	route.Key = r.keyFile(theKey)
	spare := must(r.client.Open(t.Context(), route))
	opened := must(r.open(0, egress.OpenCall{Route: route}, spare.File))
	r.gives(theKey)(string(opened.key.value), nil)
	opened.close()
	r.gives("")(strings.Trim(string(opened.key.buffer), "\x00"), nil)
}

func TestInvariant4AnEchoOfTheKeyDoesNotReachTheHolder(t *testing.T) {
	r := newRig(t)
	f := r.far(func(w http.ResponseWriter, req *http.Request) {
		echo := req.Header.Get("Authorization")
		switch string(must(io.ReadAll(req.Body))) {
		case "compressed":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			io.WriteString(z, echo)
			z.Close()
		case "malformed":
			conn, _, _ := w.(http.Hijacker).Hijack()
			io.WriteString(conn, "HTTP/1.1 200 OK\r\n"+echo+"\r\n\r\n")
			conn.Close()
		default:
			w.Header().Set("X-Request-Id", echo)
			for _, b := range []byte(echo + "!") {
				w.Write([]byte{b})
				w.(http.Flusher).Flush()
			}
		}
	})
	route := provider(f.URL, false)
	route.Key = r.keyFile(theKey)
	_, client := r.hold(route)
	reply := must(client.Post(f.URL+"/chat", "", nil))
	r.gives("Bearer "+strings.Repeat("*", len(theKey))+"!")(string(must(io.ReadAll(reply.Body))), nil)
	r.gives("Bearer "+secret.Redacted)(reply.Header.Get("X-Request-Id"), nil)
	r.fails(egress.CodeUnreachable, "not asked for")(do(client, "POST", f.URL+"/chat", "compressed"))
	r.fails(egress.CodeUnreachable, "Bearer "+secret.Redacted)(do(client, "POST", f.URL+"/chat", "malformed"))
}

func TestInvariant4AHandleIsResolvedOnlyForItsOrigin(t *testing.T) {
	const value = "bound/value+1"
	r := newRig(t)
	got := make(chan string, 1)
	var other *far
	handler := func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/away" {
			http.Redirect(w, req, other.URL+"/?t=secret://name", http.StatusFound)
			return
		}
		seen := req.Header.Get("Authorization") + "|" + req.URL.Query().Get("t") + "|" + string(must(io.ReadAll(req.Body)))
		got <- seen
		io.WriteString(w, seen)
	}
	bound := r.far(handler)
	other = r.far(handler)
	must(r.files.Secrets.Add([]byte(value), secret.Binding{Name: "name", Origin: bound.URL}))

	elsewhere := r.client.HTTP(download(other.URL))
	r.fails(egress.CodeSecret, "not bound")(do(elsewhere, "GET", other.URL, "", "Authorization", "secret://name"))
	r.fails(egress.CodeSecret, "not bound")(do(elsewhere, "GET", other.URL+"/?t=secret%3A%2F%2Fname", ""))
	r.untouched(other)

	client, stars := r.client.HTTP(download(bound.URL, other.URL)), strings.Repeat("*", len(value))
	r.gives("token " + stars + "|" + stars + "|")(do(client, "GET", bound.URL+"/?t=secret://name", "", "Authorization", "token secret://name"))
	r.gives("token "+value+"|"+value+"|")(<-got, nil)
	if _, err := do(client, "GET", bound.URL+"/away", "", "Authorization", "token secret://name"); err != nil {
		t.Fatalf("the redirect is not followed without the handle: %v", err)
	}
	r.gives("|secret://name|")(<-got, nil)
	do(r.client.HTTP(provider(bound.URL, false)), "POST", bound.URL+"/chat", "a prompt with secret://name")
	r.gives("||a prompt with secret://name")(<-got, nil)
}
