// Package desktoptest gives tests a private session, a private bus and a scripted person.
package desktoptest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/test/product"
)

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails checks that err says text.
func Fails(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// Eventually waits, for up to a minute, until something is so.
func Eventually(t testing.TB, so func() bool) {
	t.Helper()
	for start := time.Now(); !so(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("gave up waiting")
		}
	}
}

// Session points the environment at a new folder, which it returns, and at a
// bus in it that serves as both the system's and the session's.
func Session(t *testing.T, desktop string) string {
	dir, err := os.MkdirTemp("", "desktop") // short enough for a socket
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	for _, name := range []string{"HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, dir)
	}
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "HYPRLAND_INSTANCE_SIGNATURE", "GSETTINGS_BACKEND", "DCONF_PROFILE", "KDE_FULL_SESSION"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	t.Setenv("XDG_CURRENT_DESKTOP", desktop)
	address := "unix:path=" + filepath.Join(dir, "bus")
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	daemon := exec.Command(product.Need(t, "dbus-daemon"), "--session", "--nofork", "--print-address", "--address="+address)
	out, err := daemon.StdoutPipe()
	Must(t, err)
	Must(t, daemon.Start())
	t.Cleanup(func() { daemon.Process.Kill(); daemon.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	Must(t, err)
	return dir
}

// Own connects to the bus that Session made, as the service of that name.
func Own(t *testing.T, name string) *dbus.Conn {
	conn, err := dbus.ConnectSystemBus()
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = conn.RequestName(name, 0)
	Must(t, err)
	return conn
}

// Variants wraps each value.
func Variants(values map[string]any) map[string]dbus.Variant {
	out := map[string]dbus.Variant{}
	for name, value := range values {
		out[name] = dbus.MakeVariant(value)
	}
	return out
}

// A Person gives fixed answers, and remembers what they were shown.
type Person struct {
	Choice int
	Secret string
	Yes    bool
	mu     sync.Mutex
	seen   string
}

func (p *Person) Choose(question string, options []string) (int, error) {
	p.Tell(question + strings.Join(options, "|"))
	return p.Choice, nil
}
func (p *Person) Password(prompt string) ([]byte, error) {
	p.Tell(prompt)
	return []byte(p.Secret), nil
}
func (p *Person) Confirm(question string) (bool, error) { p.Tell(question); return p.Yes, nil }
func (p *Person) Tell(text string)                      { p.mu.Lock(); defer p.mu.Unlock(); p.seen += text + "\n" }

// Seen is all that the person was shown.
func (p *Person) Seen() string { p.mu.Lock(); defer p.mu.Unlock(); return p.seen }
