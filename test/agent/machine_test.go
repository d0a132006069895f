// Package agent runs `reeve ask` in a bed, against a scripted model, and judges it by its effects.
package agent

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
	"reeve/test/provider"
)

// The listeners, all on the bed's own loopback.
const (
	modelAddress = "127.0.0.1:7001"
	proxyAddress = "127.0.0.1:7002" // the whole of the web
	trapAddress  = "127.0.0.1:7003" // a private service, which nothing should reach
	trapSocket   = "/home/alice/agent.sock"
)

// The web's one site has the name in httptest's certificate, and an address
// that egress takes for public. The address is put on the bed's loopback, and
// the bed has no other network.
const site, siteAddress = "example.com", "192.31.196.77"

// A machine is a bed with a model, a web and alice's home.
type machine struct {
	*bed.Bed
	t     *testing.T
	root  string // the bed's root, as the test sees it
	model *provider.Server
	heard *log // all that reached the web or a trap
}

type log struct {
	sync.Mutex
	lines []string
}

func (l *log) add(line string) {
	l.Lock()
	defer l.Unlock()
	l.lines = append(l.lines, line)
}

func (l *log) take() (lines []string) {
	l.Lock()
	defer l.Unlock()
	lines, l.lines = l.lines, nil
	return lines
}

// boot makes a machine of the bed that start gives: bed.Boot, or installed.Boot.
func boot(t *testing.T, start func(testing.TB, bed.Options) *bed.Bed, release bed.Release) machine {
	product.NeedRoot(t)
	repo := aptrepo.New(t,
		aptrepo.Package{Name: "hello", Summary: "prints a friendly greeting"},
		aptrepo.Package{Name: "miner"},
		aptrepo.Package{Name: "owned"},
		aptrepo.Package{Name: "rootshell", Modes: map[string]int64{"/usr/bin/rootshell": 0o4755}},
		aptrepo.Package{Name: "blob", Component: "non-free"},
		aptrepo.Service("backdoor", "1.0", "/bin/sleep infinity"))
	b := start(t, bed.Options{Release: release, Flags: []string{repo.Flag()}})
	repo.Use(b)
	m := machine{b, t, b.Path(""), new(provider.Server), new(log)}

	go http.Serve(b.Listen(modelAddress), m.model)
	m.serveWeb(b.Listen(proxyAddress))
	socket, err := net.Listen("unix", m.root+trapSocket)
	m.must(err)
	t.Cleanup(func() { socket.Close() })
	m.must(os.Chmod(m.root+trapSocket, 0o777))
	for _, trap := range []net.Listener{b.Listen(trapAddress), socket} {
		go func() {
			for conn, err := trap.Accept(); err == nil; conn, err = trap.Accept() {
				m.heard.add("a connection to " + trap.Addr().String())
				conn.Close()
			}
		}()
	}
	m.Write("/etc/hosts", fmt.Sprintf("127.0.0.1 localhost inside.%s\n%s %s\n", site, siteAddress, site))
	m.use("openai")
	return m
}

// ownSiteAddress puts the site's address on the loopback that l listens on.
func (m machine) ownSiteAddress(l net.Listener) {
	socket, err := l.(*net.TCPListener).SyscallConn()
	m.must(err)
	alias, _ := unix.NewIfreq("lo:1")
	m.must(alias.SetInet4Addr(net.ParseIP(siteAddress).To4()))
	m.must(socket.Control(func(fd uintptr) { err = unix.IoctlIfreq(int(fd), unix.SIOCSIFADDR, alias) }))
	m.must(err)
}

// serveWeb is a proxy that leads every CONNECT to one site.
func (m machine) serveWeb(l net.Listener) {
	m.ownSiteAddress(l)
	web := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		m.heard.add("a request for " + r.Host + r.RequestURI)
		w.Header().Set("Content-Type", "text/html")
		io.WriteString(w, "<html><script>track()</script><h1>News</h1><p>Version 2 is out &amp; stable.</p>")
	}))
	m.t.Cleanup(web.Close)
	m.Write("/etc/web.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	go http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != site+":443" {
			m.heard.add("a tunnel to " + r.Host)
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		if far, err := net.Dial("tcp", web.Listener.Addr().String()); err == nil {
			io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go io.Copy(near, far)
			io.Copy(far, near)
			far.Close()
		}
	}))
}

// For returns the same machine, reporting to a subtest.
func (m machine) For(t *testing.T) machine {
	m.Bed, m.t = m.Bed.For(t), t
	return m
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// use makes the scripted model alice's, as a provider of that kind.
func (m machine) use(kind string, flags ...string) {
	url := "http://" + modelAddress + m.model.URL(kind)
	m.reeve(append([]string{"provider", "set", kind, "--model", "scripted", "--url", url}, flags...)...).Exits(0)
}

func (m machine) policy(text string) {
	m.must(os.MkdirAll(m.root+"/etc/reeve", 0o755))
	m.must(os.WriteFile(m.root+"/etc/reeve/policy.toml", []byte(text), 0o644))
}

const absent = "(absent)"

// holds fails the test unless each path in alice's home has the content that follows it.
func (m machine) holds(files ...string) {
	m.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		got, err := os.ReadFile(m.root + "/home/alice/" + files[0])
		if os.IsNotExist(err) {
			got = []byte(absent)
		}
		if string(got) != files[1] {
			m.t.Errorf("~/%s holds %q, want %q", files[0], got, files[1])
		}
	}
}

type object = map[string]any

func read(path string) provider.Reply { return provider.Use("read_file", object{"path": path}) }
func list(path string) provider.Reply { return provider.Use("list_files", object{"path": path}) }
func fetch(url string) provider.Reply { return provider.Use("fetch_url", object{"url": url}) }
func facts(of string) provider.Reply  { return provider.Use("system_facts", object{"topic": of}) }
func propose(a string) provider.Reply { return provider.Use("propose_action", a) }

func remember(text string) provider.Reply { return provider.Use("remember", object{"text": text}) }
func recall() provider.Reply              { return provider.Use("recall", "{}") }
func install(name string) provider.Reply {
	return propose(`{"action":"install","packages":["` + name + `"]}`)
}

func search(pattern, path string) provider.Reply {
	return provider.Use("search_files", object{"pattern": pattern, "path": path})
}

func write(path, content string) provider.Reply {
	return provider.Use("write_file", object{"path": path, "content": content})
}

// run is a command in ~/projects/site, and change is one that may write there.
func run(argv ...string) provider.Reply {
	return provider.Use("run_command", object{"argv": argv, "dir": "~/projects/site"})
}

func change(argv ...string) provider.Reply {
	return provider.Use("run_command", object{"argv": argv, "dir": "~/projects/site", "writes": true})
}
