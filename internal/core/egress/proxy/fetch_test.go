package proxy

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
)

func TestOnlyAddressesOnTheInternetArePublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: "1.0.0.0 100.128.0.0 172.32.0.0 223.255.255.255 ::ffff:9.0.0.0 64:ff9b::900:0 2001:200:: 2a00::",
		false: `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.31.255.255 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255
			:: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2001::1 2002:7f00:1:: fc00::1 fe80::1 2a00::%eth0 ff02::1`,
	} {
		for text := range strings.FieldsSeq(list) {
			if public(netip.MustParseAddr(text)) != want {
				t.Errorf("%s: want %v", text, want)
			}
		}
	}
}

// secure starts a far end with a certificate of its own, which egress then trusts.
func (r *rig) secure(address string, handler http.HandlerFunc) *far {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"model.invalid"}, IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(time.Hour)}
	f := r.unstarted(address, handler)
	f.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, template, public, private))}, PrivateKey: private}}}
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.StartTLS()
	r.roots.AddCert(f.Certificate())
	return f
}

func web() egress.Route {
	return egress.Route{Kind: egress.Web, Principal: policy.Agent, Class: policy.Public}
}

func TestAWebRouteChecksTheAddressAfterDNSAndOnEachRedirect(t *testing.T) {
	r := newRig(t)
	private := r.secure("127.0.0.1", says("private"))
	byName := strings.Replace(private.URL, "127.0.0.1", "localhost", 1)
	client := r.client.HTTP(web())
	r.fails(egress.CodeRoute, "not a public address")(do(client, "GET", private.URL, ""))
	r.fails(egress.CodeRoute, "not a public address")(do(client, "GET", byName, ""))

	r.public = func(a netip.Addr) bool { return a == netip.MustParseAddr("127.0.0.2") } // it plays the internet
	site := r.secure("127.0.0.2", func(w http.ResponseWriter, req *http.Request) {
		if to := req.URL.Query().Get("to"); to != "" {
			http.Redirect(w, req, to, http.StatusFound)
		} else if req.URL.Path == "/loop" {
			http.Redirect(w, req, "/loop", http.StatusFound)
		}
	})
	reply := must(client.Get(site.URL + "/?to=/page"))
	reply.Body.Close()
	r.gives(site.URL+"/page")(reply.Request.URL.String(), nil)
	r.fails(egress.CodeRoute, "not a public address")(do(client, "GET", site.URL+"/?to="+byName, ""))
	r.fails(egress.CodeRoute, "only https")(do(client, "GET", site.URL+"/?to=http"+site.URL[5:], ""))
	r.fails(egress.CodeRoute, "redirects more than")(do(client, "GET", site.URL+"/loop", ""))
	r.fails(egress.CodeRoute, "only GET")(do(client, "POST", site.URL, ""))
	r.fails(egress.CodeRoute, "no body")(do(client, "GET", site.URL, "body"))
	must(r.files.Secrets.Add([]byte("registered"), secret.Binding{}))
	r.fails(egress.CodeSecret)(do(client, "GET", site.URL+"/?q=registered", ""))
	r.untouched(private)

	r.public = func(netip.Addr) bool { return true } // as if 127.0.0.1 were this machine's public address
	r.fails(egress.CodeRoute, "not a public address")(do(client, "GET", private.URL, ""))
}

func TestADownloadFollowsRedirectsAmongItsOriginsWithItsRange(t *testing.T) {
	r := newRig(t)
	stranger := r.far(says("stranger"))
	store := r.far(func(w http.ResponseWriter, req *http.Request) {
		http.ServeContent(w, req, "", time.Time{}, strings.NewReader("0123456789"+req.Header.Get("Authorization")))
	})
	front := r.far(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, req.URL.Query().Get("to"), http.StatusFound)
	})
	route := download(front.URL, store.URL)
	route.Key = r.keyFile(theKey)
	client := r.client.HTTP(route)
	r.gives("456789")(do(client, "GET", front.URL+"/?to="+store.URL, "", "Range", "bytes=4-"))
	if entries := r.entries(); len(entries) != 2 || entries[1].Host != store.Listener.Addr().String() {
		t.Errorf("each hop has its entry: %+v", entries)
	}
	for _, ask := range []func(string) (*http.Response, error){client.Head, client.Get} {
		reply := must(ask(front.URL + "/?to=" + store.URL))
		if reply.Body.Close(); reply.ContentLength != 10 {
			t.Errorf("length %d", reply.ContentLength)
		}
	}
	r.fails(egress.CodeRoute, "outside the route")(do(client, "GET", front.URL+"/?to="+stranger.URL, ""))
	r.untouched(stranger)
}

func TestAWildcardCoversOnlyHostsUnderItsDomain(t *testing.T) {
	r := route{Route: must(download("https://front.invalid", "https://*.store.invalid").Check())}
	for link, want := range map[string]bool{"https://a.b.store.invalid/x": true, "https://notstore.invalid": false,
		"http://a.store.invalid": false, "https://a.store.invalid:444": false, "https://a.store.invalid.invalid": false} {
		if err := r.reaches(must(url.Parse(link))); (err == nil) != want {
			t.Errorf("%s: %v", link, err)
		}
	}
}

func TestCloudRoutesHonourTheProxyVariablesAndLoopbackIgnoresThem(t *testing.T) {
	r := newRig(t)
	model := r.secure("127.0.0.1", says("through"))
	tunnel := r.far(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != "CONNECT" || req.Host != "model.invalid:443" || req.Header.Get("Proxy-Authorization") == "" {
			t.Errorf("the proxy got %s %s", req.Method, req.Host)
		}
		near, _, _ := w.(http.Hijacker).Hijack()
		defer near.Close()
		onward := must(net.Dial("tcp", model.Listener.Addr().String()))
		defer onward.Close()
		io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(onward, near)
		io.Copy(near, onward)
	})
	post := func(origin string) (string, error) {
		return do(r.client.HTTP(provider(origin, false)), "POST", origin+"/chat", "{}")
	}
	t.Setenv("HTTPS_PROXY", "me:word@"+tunnel.Listener.Addr().String())
	r.gives("through")(post(model.URL))
	r.fails(egress.CodeUnreachable, "cannot check the address")(do(r.client.HTTP(web()), "GET", "https://model.invalid", ""))
	r.untouched(tunnel)
	r.gives("through")(post("https://model.invalid"))
	r.roots = x509.NewCertPool()
	r.fails(egress.CodeUnreachable, "certificate")(post("https://model.invalid"))
	t.Setenv("no_proxy", ".invalid")
	r.fails(egress.CodeUnreachable, "no DNS")(post("https://model.invalid"))
	t.Setenv("HTTPS_PROXY", "ftp://localhost")
	r.fails("", "cannot use the proxy")(post("https://model.invalid"))
}

func TestAProviderIsNotFollowedEvenToItsOwnPath(t *testing.T) {
	r := newRig(t)
	site := r.far(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.RawQuery == "" {
			http.Redirect(w, req, "/chat?again", http.StatusTemporaryRedirect)
		}
	})
	r.fails(egress.CodeRoute, "none is followed for a provider")(do(r.client.HTTP(provider(site.URL, false)), "POST", site.URL+"/chat", "{}"))
}
