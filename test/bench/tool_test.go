package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/internal/agent/chat"
	"reeve/internal/agent/model"
	"reeve/internal/base/account"
	"reeve/internal/core/policy"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/fence"
	"reeve/internal/core/tool/sandbox"
	"reeve/test/home"
	"reeve/test/product"
)

// oneCall is a model that makes one tool call at no cost, and a person who sees nothing.
type oneCall struct {
	chat.Front
	chat.Model
	chat.Machine
	call   model.Call
	result model.Message
}

func (*oneCall) Call(string)                                     {}
func (*oneCall) Raise(context.Context, policy.Class, bool) error { return nil }

func (*oneCall) Scrub(_ context.Context, text string) (string, error) {
	set, err := secret.Machine().Load()
	if err != nil {
		return "", err
	}
	return set.ScrubValues(text), nil
}

func (o *oneCall) Chat(_ context.Context, _ string, messages []model.Message, _ []model.Tool, _ func(string)) (model.Message, error) {
	if o.result = messages[len(messages)-1]; o.result.Role == model.Result {
		return model.Message{Role: model.Assistant}, nil
	}
	return model.Message{Role: model.Assistant, Calls: []model.Call{o.call}}, nil
}

// BenchmarkFileTool times a whole read_file call: arguments, fence, policy, labels and scrubbing.
func BenchmarkFileTool(b *testing.B) {
	content := strings.Repeat("func add(a, b int) int { return a + b } // ordinary source text\n", 256)
	h := home.New(b, "projects/site/main.go", content)
	o := &oneCall{call: model.Call{ID: "1", Name: "read_file", Arguments: `{"path":"~/projects/site/main.go"}`}}
	c := chat.New(chat.Options{Person: h.Person, Policy: policy.Default(), Front: o, Model: o, Machine: o})
	times := alternate(500, nil, func() {
		if _, err := c.Ask(b.Context(), "read it"); err != nil || !strings.HasSuffix(o.result.Text, content) {
			b.Fatalf("%v: %.200s", err, o.result.Text)
		}
	}, func() { h.Read("projects/site/main.go") })
	figure(b, "read_file of 16 KiB adds %v to a plain read (%v)", (times[0] - times[1]).Round(time.Microsecond), times[1].Round(time.Microsecond))
}

// BenchmarkSandbox sets a sandboxed `true` beside bubblewrap with the same
// namespaces and mounts, but no search for what to mask, no masks and no filter.
func BenchmarkSandbox(b *testing.B) {
	bwrap := product.Need(b, "bwrap")
	for _, folders := range []int{0, 100, 10_000} {
		b.Run(fmt.Sprintf("folders=%d", folders), func(b *testing.B) {
			h := home.New(b, "projects/.env", "")
			for i := range folders {
				h.Write(fmt.Sprintf("projects/%d/%d/file", i/100, i), "")
			}
			time.Sleep(2100 * time.Millisecond) // a folder that has only just changed is read anew each time
			command := sandbox.Command{Argv: []string{"true"}, Stdout: io.Discard}
			bare := strings.Fields("--unshare-all --die-with-parent --new-session --proc /proc --dev /dev --tmpfs /tmp")
			shown := strings.Fields("/usr /bin /sbin /lib /lib64 /etc /nix/store /var/lib/dpkg /var/lib/apt/lists")
			if folders > 0 { // with none, it is a command such as df, which is shown no files
				command.Show, shown = []string{h.Path("projects")}, append(shown, h.Path("projects"))
			}
			for _, path := range shown {
				if target, err := os.Readlink(path); err == nil {
					bare = append(bare, "--symlink", target, path)
				} else {
					bare = append(bare, "--ro-bind-try", path, path)
				}
			}
			s := sandbox.New(fence.New(h.Person, policy.Default()))
			times := alternate(100, nil, func() { h.Must(s.Run(b.Context(), command)) }, func() {
				cmd := exec.Command(bwrap, append(bare, "true")...)
				if cmd.Stdout, cmd.Stderr = io.Discard, io.Discard; os.Geteuid() == 0 {
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}}
				}
				h.Must(cmd.Run())
			})
			compare(b, "bare bubblewrap", times[0], times[1])
		})
	}
}
