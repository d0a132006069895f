package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/internal/base/account"
	"reeve/test/product"
	"reeve/test/provider"
)

// BenchmarkModelBox sets the whole of `reeve explain --model` (start-up, egress,
// the agent and its Wasm check) beside a bare call to a model that takes a second.
func BenchmarkModelBox(b *testing.B) {
	scripted := new(provider.Server)
	scripted.Script(provider.Say(`{"reply":{"action":"install","packages":["gimp"]}}`))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		scripted.ServeHTTP(w, r)
	}))
	defer server.Close()

	home, err := os.MkdirTemp("", "reeve-bench-")
	if err != nil {
		b.Fatal(err)
	}
	defer os.RemoveAll(home)
	os.WriteFile(filepath.Join(home, "nixpkgs.json"), []byte(`{"gimp":{"version":"3","meta":{"description":"Photo editor"}}}`), 0o644)
	var identity *syscall.Credential
	if os.Geteuid() == 0 { // root's ledger is the machine's
		identity = &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}
		os.Chown(home, account.Nobody, account.Nobody)
	}
	reeve := func(args ...string) {
		cmd := exec.Command(filepath.Join(product.Dir(b), "reeve"), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = home, []string{"HOME=" + home}, &syscall.SysProcAttr{Credential: identity}
		product.Run(b, cmd).Exits(0)
	}
	reeve("provider", "set", "openai", "--model", "slow", "--url", server.URL+"/v1")

	times := alternate(7, nil, func() {
		reeve("explain", "--model", "--catalogue", "nixpkgs.json", "a photo editor")
	}, func() {
		response, err := http.Post(server.URL+"/v1/chat/completions", "application/json", strings.NewReader(scripted.Requests()[0].Body))
		if err != nil {
			b.Fatal(err)
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	})
	compare(b, "a bare call to the model", times[0], times[1])
	figure(b, "the box adds %v", (times[0] - times[1]).Round(time.Millisecond))
}
