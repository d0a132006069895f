package notify

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"reeve/test/product"
)

type server struct{ bodies chan string }

func (server) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body-markup"}, nil
}

func (s server) Notify(_ string, _ uint32, _, _, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	s.bodies <- body
	return 7, nil
}

func TestANoteStaysTextAndAClickOpensIt(t *testing.T) {
	dir := t.TempDir()
	os.Chmod(dir, 0o700)
	daemon := exec.CommandContext(t.Context(), product.Need(t, "dbus-daemon"), "--session", "--print-address", "--address=unix:path="+dir+"/bus")
	out, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { daemon.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	conn, err := dbus.Connect(strings.TrimSpace(address))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	desktop, opened := server{make(chan string, 1)}, make(chan struct{})
	conn.Export(desktop, path, service)
	conn.RequestName(service, 0)
	if err := Send(t.Context(), Note{Title: "t", Body: "<b>g++</b>\x1b", Open: func() { close(opened) }}); err != nil {
		t.Fatal(err)
	}
	if body := <-desktop.bodies; body != "&lt;b&gt;g++&lt;/b&gt;\uFFFD" {
		t.Errorf("the body is %q", body)
	}
	conn.Emit(path, service+".NotificationClosed", uint32(6), uint32(1))
	conn.Emit(path, service+".ActionInvoked", uint32(7), "default")
	<-opened
}
