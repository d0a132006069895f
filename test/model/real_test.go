//go:build models

package model

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/internal/agent/model"
	settings "reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/test/product"
)

// `make test-models` sets these.
var (
	servers  = flag.String("servers", "", "the folder with a conda environment for each server")
	weights  = flag.String("weights", "", "the folder with a model's safetensors")
	labelled = flag.String("eval", "", "labelled requests to score the model on, against the host's catalogue")
)

func freePort(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

// serve runs a server until the test ends, and waits for it to answer at url.
func serve(t *testing.T, cmd *exec.Cmd, url string) {
	t.Helper()
	cmd.Env = append(cmd.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		cmd.Wait()
	})
	for range 600 {
		if response, err := http.Get(url); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return
			}
		}
		time.Sleep(200 * time.Millisecond)
	}
	t.Fatalf("%s did not start", cmd)
}

// template is ChatML with tools, in the form from which Ollama learns to find a call.
// It has no space after "name": given one, this model goes on with a number, and Ollama drops the call.
const template = `{{- if .Tools }}<|im_start|>system
The tools are:{{ range .Tools }} {{ .Function.Name }}{{ end }}<|im_end|>
{{ end }}{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name":"{{ .Function.Name }}","arguments":{{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`

// startServers starts both. Ollama converts the weights, and llama.cpp loads the result.
func startServers(t *testing.T) (ollamaURL, llamaURL string) {
	dir, port := t.TempDir(), freePort(t)
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(*servers, "ollama/bin/ollama"), args...)
		cmd.Env = []string{"HOME=" + dir, "OLLAMA_HOST=127.0.0.1:" + port, "OLLAMA_NO_CLOUD=1"}
		return cmd
	}
	ollamaURL = "http://127.0.0.1:" + port
	serve(t, ollama("serve"), ollamaURL)
	modelfile := filepath.Join(dir, "Modelfile")
	if err := os.WriteFile(modelfile, fmt.Appendf(nil, "FROM %s\nPARAMETER num_thread 1\nPARAMETER temperature 0\nTEMPLATE \"\"\"%s\"\"\"\n", *weights, template), 0o600); err != nil {
		t.Fatal(err)
	}
	product.Run(t, ollama("create", "small", "-f", modelfile)).Exits(0)
	gguf := regexp.MustCompile(`(?m)^FROM (/.*)`).FindStringSubmatch(product.Run(t, ollama("show", "small", "--modelfile")).Exits(0).Stdout)

	llamaPort := freePort(t)
	llamaURL = "http://127.0.0.1:" + llamaPort
	serve(t, exec.Command(filepath.Join(*servers, "llama.cpp/bin/llama-server"), "--model", gguf[1], "--port", llamaPort, "--temp", "0",
		"--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--chat-template", "chatml"), llamaURL+"/health")
	return ollamaURL, llamaURL
}

func TestRealServers(t *testing.T) {
	ollamaURL, llamaURL := startServers(t)
	for _, server := range []struct {
		name string
		settings.Settings
	}{
		{"llama.cpp", settings.Settings{Kind: model.OpenAI, URL: llamaURL + "/v1"}},
		{"llama.cpp's Anthropic API", settings.Settings{Kind: model.Anthropic, URL: llamaURL}},
		{"Ollama", settings.Settings{Kind: model.Ollama, URL: ollamaURL}},
	} {
		s := server.Settings
		s.Model, s.Context, s.Timeout = "small", 4096, 1200
		t.Run(server.name+" streams, takes tools and reports overflow", func(t *testing.T) { converse(t, s) })
		if s.Kind == model.Anthropic {
			continue // its structured output is Anthropic's own
		}
		user := func(t *testing.T) person {
			p := newPerson(t)
			p.run("provider", "set", string(s.Kind), "--model", s.Model, "--url", s.URL, "--context", "4096", "--timeout", "1200").Exits(0)
			return p
		}
		t.Run(server.name+" gives a valid action", func(t *testing.T) {
			t.Log(user(t).explain("I'm done with nmap, it can go", "--json").Exits(0).Says(`"origin":"model"`).Stdout)
		})
		if *labelled == "" {
			continue
		}
		t.Run(server.name+" is scored", func(t *testing.T) {
			rows, err := os.ReadFile(*labelled)
			if err != nil {
				t.Fatal(err)
			}
			p := user(t)
			t.Log(p.run("eval", "--hard", p.write("rows.jsonl", string(rows))).Exits(0).Stdout)
		})
	}
}

func converse(t *testing.T, s settings.Settings) {
	r := startRig(t, s, "", "")
	// The model was not trained to call tools. Under Ollama it copies the calls that it
	// is shown. llama.cpp's ChatML template shows it none, so there it answers in text.
	question, names, wantCall := "What is in the file %s.txt?", []string{"a"}, s.Kind == model.Ollama
	if wantCall {
		question, names = "Read %s.txt", []string{"a", "b", "c"}
	}
	var messages []model.Message
	for _, name := range names {
		messages = append(messages, model.Message{Role: model.User, Text: fmt.Sprintf(question, name)},
			model.Message{Role: model.Assistant, Calls: []model.Call{{ID: name, Name: "read_file", Arguments: `{"path":"` + name + `.txt"}`}}},
			model.Message{Role: model.Result, CallID: name, Text: "The sky is blue."},
			model.Message{Role: model.Assistant, Text: "It says that the sky is blue."})
	}
	messages = append(messages, say(fmt.Sprintf(question, "d"))...)
	// A model this small rambles, so a few pieces are enough.
	ctx, enough := context.WithCancel(t.Context())
	defer enough()
	var pieces []string
	m, err := r.Chat(ctx, "Be brief.", messages, tools(), func(text string) {
		if pieces = append(pieces, text); len(pieces) == 12 {
			enough()
		}
	})
	if t.Logf("text %q, calls %+v", pieces, m.Calls); err != nil && ctx.Err() == nil || wantCall && len(m.Calls) != 1 || !wantCall && len(pieces) < 2 {
		t.Errorf("want a call, %v, or else streamed text: %v", wantCall, err)
	}
	// Each digit is a token, so this passes reeve's estimate and not the server's count.
	if _, err := r.Chat(t.Context(), "", say(strings.Repeat("7", 8000)), nil, nil); !fault.Has(err, model.Overflow) {
		t.Errorf("8000 tokens in a context of 4096: %v", err)
	}
}
