// Package window drives reeve-window under Xvfb by keyboard, and reads it as a screen reader does.
package window

import (
	"bytes"
	"encoding/binary"
	"flag"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/test/bed"
	"reeve/test/product"
)

var shots = flag.String("shots", "", "keep screenshots in this `folder`")

// A desk is a display in a bed. The bed has no desktop, so Xvfb, xdotool and
// the window see this machine's /usr, read-only, in place of the bed's. All
// else is the bed's own: accounts, sockets, services and packages.
type desk struct {
	*bed.Bed
	t   *testing.T
	bus *dbus.Conn
}

func deskFlags(t *testing.T) []string {
	product.Need(t, "Xvfb")
	product.Need(t, "xdotool")
	product.Need(t, "/usr/libexec/at-spi2-registryd")
	if found, _ := filepath.Glob("/usr/lib/*/libadwaita-1.so.0"); len(found) == 0 {
		product.Skip(t, "libadwaita is not installed")
	}
	return []string{"--bind-ro=/usr:/srv/usr", "--bind-ro=/etc/fonts:/etc/fonts", "--bind-ro=" + product.Dir(t) + ":/srv/bin"}
}

// A bed has no desktop whose agent could ask for alice's password.
const allowAlice = `polkit.addRule(function (action, subject) { if (action.id == "org.reeve.change" && subject.user == "alice") return polkit.Result.YES; });`

func newDesk(t *testing.T, b *bed.Bed) desk {
	d := desk{Bed: b, t: t}
	b.Write("/etc/polkit-1/rules.d/10-alice.rules", allowAlice)
	b.Must("systemctl", "restart", "polkit")
	b.Must("mkdir", "-p", "-m", "1777", "/tmp/.X11-unix", "/tmp/screen", "/var/lib/xkb")
	b.Write("/etc/gtk-4.0/settings.ini", "[Settings]\ngtk-font-name=Cantarell 11\ngtk-decoration-layout=:close\n") // as GNOME has them
	d.start("Xvfb", ":0", "-screen", "0", "720x600x24", "-fbdir", "/tmp/screen", "-nolisten", "tcp", "-noreset", "-nocursor")
	b.Eventually("the display is up", func() bool { return product.Run(t, d.command("xdotool", "mousemove", "12", "300")).Code == 0 })
	d.bus = d.startBus()
	return d
}

// command runs as alice, on the display.
func (d desk) command(args ...string) *exec.Cmd {
	const enter = `mount --bind /srv/usr /usr; cd /home/alice; bus=unix:path=` + busSocket + `
exec setpriv --reuid alice --regid alice --init-groups env HOME=/home/alice DISPLAY=:0 GSK_RENDERER=cairo \
	AT_SPI_BUS_ADDRESS=$bus DBUS_SESSION_BUS_ADDRESS=$bus "$@"`
	return d.Command(append([]string{"unshare", "-m", "sh", "-ec", enter, "-"}, args...)...)
}

// start leaves a command running, and returns a wait for its end. The bed's end ends it too.
func (d desk) start(args ...string) (wait func() (output string, err error)) {
	log, err := os.Create(filepath.Join(d.t.TempDir(), "log"))
	if err != nil {
		d.t.Fatal(err)
	}
	defer log.Close()
	cmd := d.command(args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	output := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	d.t.Cleanup(func() {
		if d.t.Failed() {
			d.t.Logf("%v said:\n%s", args, output())
		}
	})
	return func() (string, error) {
		select {
		case err := <-ended:
			return output(), err
		case <-time.After(time.Minute):
			return output(), os.ErrDeadlineExceeded
		}
	}
}

// open starts the window. It returns what closes it, and checks that GTK had no complaint.
func (d desk) open(scheme string, args ...string) (closeIt func()) {
	wait := d.start(append([]string{"ADW_DEBUG_COLOR_SCHEME=prefer-" + scheme, "/srv/bin/reeve-window"}, args...)...)
	d.Eventually("the window is shown", func() bool {
		return product.Run(d.t, d.command("xdotool", "search", "--onlyvisible", "--name", "reeve$", "windowfocus", "--sync")).Code == 0
	})
	return func() {
		d.t.Helper()
		d.press("ctrl+w")
		if said, err := wait(); err != nil || strings.Contains(said, "CRITICAL") || strings.Contains(said, "markup") || strings.Contains(said, "GObject-WARNING") {
			d.t.Fatalf("the window ended with %v:\n%s", err, said)
		}
	}
}

func (d desk) press(keys ...string) {
	d.t.Helper()
	product.Run(d.t, d.command(append([]string{"xdotool", "key"}, keys...)...)).Exits(0)
}

func (d desk) write(text string) {
	d.t.Helper()
	product.Run(d.t, d.command("xdotool", "type", "--delay", "4", text)).Exits(0)
}

// title says where things stand.
func (d desk) title() string {
	return strings.TrimSpace(product.Run(d.t, d.command("xdotool", "getwindowfocus", "getwindowname")).Stdout)
}

// sees waits until the window's title holds the text.
func (d desk) sees(text string) {
	d.t.Helper()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if title := d.title(); strings.Contains(title, text) {
			return
		} else if time.Since(start) > 2*time.Minute {
			d.shoot("failure")
			d.t.Fatalf("the title is %q, without %q. The window says:\n%s", title, text, d.read())
		}
	}
}

// ask puts new words in the prompt, and waits for a review or for the request's end.
func (d desk) ask(words string) {
	d.t.Helper()
	d.press("ctrl+l", "ctrl+a", "BackSpace", "Escape")
	d.Eventually("the page is empty", func() bool { return d.title() == "reeve" })
	d.write(words)
	d.press("Return")
	d.Eventually("the window has answered: "+words, func() bool {
		page := d.read() + "\n"
		return strings.HasPrefix(d.title(), "Waiting for you") || !strings.Contains(page, "Cancel\n") && !strings.Contains(page, "Press Enter") && !strings.Contains(page, "What Should Change")
	})
}

// screen reads Xvfb's frame buffer, which is an XWD file of 32-bit pixels.
func (d desk) screen() *image.RGBA {
	xwd, err := os.ReadFile(d.Path("/tmp/screen/Xvfb_screen0"))
	if err != nil {
		d.t.Fatal(err)
	}
	field := func(n int) int { return int(binary.BigEndian.Uint32(xwd[4*n:])) }
	width, height, stride, pixels := field(4), field(5), field(12), xwd[field(0)+12*field(19):]
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			p := pixels[y*stride+4*x:]
			picture.SetRGBA(x, y, color.RGBA{p[2], p[1], p[0], 255})
		}
	}
	return picture
}

// looks waits until the page's margin has the colour of a light or a dark scheme.
func (d desk) looks(scheme string) {
	d.t.Helper()
	d.Eventually("the window is "+scheme, func() bool {
		grey := color.GrayModel.Convert(d.screen().At(15, 200)).(color.Gray).Y
		return scheme == "light" && grey > 220 || scheme == "dark" && grey > 16 && grey < 64
	})
}

// square is an icon of one colour.
func square(c color.RGBA) string {
	icon := image.NewPaletted(image.Rect(0, 0, 64, 64), color.Palette{c})
	var file strings.Builder
	png.Encode(&file, icon)
	return file.String()
}

// shows waits until a colour is on the screen.
func (d desk) shows(c color.RGBA) {
	d.t.Helper()
	d.Eventually("the icon is drawn", func() bool { return bytes.Contains(d.screen().Pix, bytes.Repeat([]byte{c.R, c.G, c.B, c.A}, 40)) })
}

func (d desk) shoot(name string) {
	if *shots == "" {
		return
	}
	time.Sleep(time.Second) // for transitions
	file, err := os.Create(filepath.Join(*shots, name+".png"))
	if err == nil {
		defer file.Close()
		err = png.Encode(file, d.screen())
	}
	if err != nil {
		d.t.Fatal(err)
	}
}
