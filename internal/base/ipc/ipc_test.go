package ipc

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/fault"
)

type text struct {
	Text string `json:"text"`
}

// connect returns a client, and a channel that closes when the server has dropped it.
func connect(t *testing.T, s Service) (*Conn, chan struct{}) {
	client, far, err := Pair()
	if err != nil {
		t.Fatal(err)
	}
	server, err := FromFile(far)
	if err != nil {
		t.Fatal(err)
	}
	s.Interface = "org.example"
	done := make(chan struct{})
	go func() {
		s.Serve(context.Background(), server)
		close(done)
	}()
	t.Cleanup(func() {
		client.Close()
		<-done
	})
	return client, done
}

func echo(_ context.Context, call *Call) (any, error) {
	var in text
	err := call.Decode(&in)
	return in, err
}

func TestACallCarriesParametersFilesAndTheCallersIdentity(t *testing.T) {
	client, _ := connect(t, Service{Handle: func(_ context.Context, call *Call) (any, error) {
		if call.Peer.PID != os.Getpid() || int(call.Peer.UID) != os.Geteuid() || call.Method != "Read" {
			t.Errorf("got %+v", call)
		}
		call.More(text{"first"})
		data, err := io.ReadAll(call.Files[0])
		return text{string(data)}, err
	}})
	r, w, _ := os.Pipe()
	w.WriteString("through the pipe")
	w.Close()
	var out text
	if err := client.Call(t.Context(), "org.example.Read", nil, &out, r); err != nil || out.Text != "through the pipe" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAStreamGetsEveryReplyAndThenTheFaultWhole(t *testing.T) {
	client, _ := connect(t, Service{Handle: func(_ context.Context, call *Call) (any, error) {
		call.More(text{"a"})
		call.More(text{"b"})
		return nil, fault.Refused("no").WithCode("why").Then("Try this.")
	}})
	var got []string
	err := Stream(t.Context(), client, "org.example.X", nil, func(reply text) { got = append(got, reply.Text) })
	if f := fault.From(err); !slices.Equal(got, []string{"a", "b"}) || fault.ExitCode(err) != 3 || f.Code != "why" || f.Remedy != "Try this." {
		t.Errorf("got %q, %+v", got, f)
	}
}

func TestUnknownParametersAndInterfacesAreErrors(t *testing.T) {
	client, _ := connect(t, Service{Handle: echo})
	if err := client.Call(t.Context(), "org.example.X", map[string]int{"uid": 0}, nil); fault.ExitCode(err) != 2 {
		t.Errorf("got %v", err)
	}
	if err := client.Call(t.Context(), "org.other.X", nil, nil); err == nil || !strings.Contains(err.Error(), "InterfaceNotFound") {
		t.Errorf("got %v", err)
	}
}

func TestEachInterfaceThatIsListedCanBeDescribed(t *testing.T) {
	client, _ := connect(t, Service{Description: "interface org.example\n", Handle: echo})
	var info struct {
		Interfaces []string `json:"interfaces"`
	}
	if err := client.Call(t.Context(), "org.varlink.service.GetInfo", nil, &info); err != nil || len(info.Interfaces) != 2 {
		t.Fatalf("got %q, %v", info, err)
	}
	for _, name := range info.Interfaces {
		var out map[string]string
		err := client.Call(t.Context(), "org.varlink.service.GetInterfaceDescription", map[string]string{"interface": name}, &out)
		if !strings.HasPrefix(out["description"], "interface "+name+"\n") {
			t.Errorf("%s: got %q, %v", name, out, err)
		}
	}
	if err := client.Call(t.Context(), "org.varlink.service.Other", nil, nil); err == nil || !strings.Contains(err.Error(), "MethodNotFound") {
		t.Errorf("got %v", err)
	}
}

func TestAMessagePastTheLimitEndsTheConnection(t *testing.T) {
	client, done := connect(t, Service{Handle: echo})
	if err := client.Call(t.Context(), "org.example.X", text{strings.Repeat("x", MaxCall-100)}, nil); err != nil {
		t.Errorf("under the limit: %v", err)
	}
	if err := client.Call(t.Context(), "org.example.X", text{strings.Repeat("x", MaxCall)}, nil); fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
	<-done
}

func TestHangingUpCancelsTheHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, done := connect(t, Service{Handle: func(ctx context.Context, _ *Call) (any, error) {
		cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	if err := client.Call(ctx, "org.example.X", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-done
}

func TestTheRepliesToOneCallShareOneAllowanceOfTime(t *testing.T) {
	client, done := connect(t, Service{Handle: func(_ context.Context, call *Call) (any, error) {
		if call.More(text{"a"}); call.Conn.waited <= 0 {
			t.Error("a reply's time was not counted")
		}
		call.Conn.waited = patience
		return nil, call.More(text{"b"})
	}})
	var got []string
	err := Stream(t.Context(), client, "org.example.X", nil, func(reply text) { got = append(got, reply.Text) })
	if !fault.Has(err, Gone) || !slices.Equal(got, []string{"a"}) {
		t.Fatalf("got %q, %v", got, err)
	}
	<-done
}

func TestAnIdleConnectionIsDropped(t *testing.T) {
	client, done := connect(t, Service{Idle: time.Millisecond, Handle: echo})
	<-done
	if err := client.Call(t.Context(), "org.example.X", nil, nil); !fault.Has(err, Gone) {
		t.Errorf("got %v", err)
	}
}

func FuzzFraming(f *testing.F) {
	for _, seed := range []string{
		`{"method":"org.example.X","parameters":{"text":"a"}}` + "\x00",
		`{"method":"org.varlink.service.GetInfo","more":true}` + "\x00{\x00", "\x00\x00", `{"method":"."}` + "\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		client, _ := connect(t, Service{Handle: echo})
		go func() {
			client.socket.Write(data)
			client.socket.CloseWrite()
		}()
		for {
			reply, err := client.receive(MaxReply)
			if err != nil {
				return
			} else if len(reply.Parameters) == 0 || reply.Method != "" {
				t.Fatalf("not a reply: %+v", reply)
			}
		}
	})
}
