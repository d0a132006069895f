package window

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"image"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
	"reeve/test/product"
)

// A screen is the real window on a display of its own. It draws the test's states, and its controller does nothing.
type screen struct {
	*view
	t *testing.T
}

// newScreen can be called once in a process, and ties GTK to the caller's goroutine.
func newScreen(t *testing.T) *screen {
	product.Need(t, "Xvfb")
	runtime.LockOSThread()
	library, err := gtk.Load(gtk.Adwaita)
	if err != nil {
		product.Skip(t, "%v", err)
	}
	display := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	display.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // GTK ends a process that loses its display
	out, _ := display.StdoutPipe()
	if err := display.Start(); err != nil {
		t.Fatal(err)
	}
	number, _ := bufio.NewReader(out).ReadString('\n')
	for name, value := range map[string]string{
		"DISPLAY": ":" + strings.TrimSpace(number), "GDK_BACKEND": "x11", "GSK_RENDERER": "cairo", "GTK_A11Y": "none",
		"DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "memory", "HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	const critical = 1 << 3
	library.Call("g_log_set_always_fatal", critical)
	if !library.Call("gtk_init_check").Bool() {
		t.Fatal("GTK cannot open the display")
	}
	s := &screen{view: &view{Library: library, app: library.Call("adw_application_new", id, 0)}, t: t}
	s.Call("gtk_settings_get_default").Set("gtk-decoration-layout", ":close").Set("gtk-font-name", "Sans 10").Set("gtk-enable-animations", false)
	s.flow = flow.New(account.Account{}, nil)
	s.flow.Close()
	s.app.On("startup", s.build).Call("g_application_register", nil, nil)
	s.get("window").Call("gtk_window_present")
	return s
}

// settle lets GTK lay the window out, and do what follows from that.
func (s *screen) settle() {
	clock := s.get("window").Call("gtk_widget_get_frame_clock")
	for range 2 {
		s.get("window").Call("gtk_widget_queue_allocate")
		frame := clock.Call("gdk_frame_clock_get_frame_counter").Int()
		for s.Call("g_main_context_iteration", nil, false).Bool() || clock.Call("gdk_frame_clock_get_frame_counter").Int() == frame {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func (s *screen) resize(size image.Point) {
	s.get("window").Call("gtk_window_set_default_size", size.X, size.Y)
	for start := time.Now(); s.bounds(s.get("window")).Size() != size; s.settle() {
		if time.Since(start) > 20*time.Second {
			s.t.Fatalf("the window is %v, and not %v", s.bounds(s.get("window")), size)
		}
	}
}

// see draws a state after the empty page of a request that is under way, as the person would have had it.
func (s *screen) see(page string, state flow.State) {
	s.turnTo(page)
	for _, state := range []flow.State{working(), state} {
		s.show(state)
		s.settle()
	}
}

func (s *screen) bounds(w gtk.Object) image.Rectangle { return w.Bounds(s.get("window")) }

func (s *screen) is(w gtk.Object, class string) bool {
	return s.Call("g_type_check_instance_is_a", w, s.Call("g_type_from_name", class)).Bool()
}

// walk visits the widgets that are shown, in the order of reading, each with the area that scrolling leaves it.
func (s *screen) walk(w gtk.Object, area image.Rectangle, visit func(gtk.Object, image.Rectangle)) {
	if !w.Call("gtk_widget_get_mapped").Bool() {
		return
	}
	if visit(w, area); s.is(w, "GtkViewport") {
		area = area.Intersect(s.bounds(w))
	}
	for child := w.Call("gtk_widget_get_first_child"); !child.Nil(); child = child.Call("gtk_widget_get_next_sibling") {
		s.walk(child, area, visit)
	}
}

func (s *screen) all(class string) (found []gtk.Object) {
	s.walk(s.get("window"), image.Rectangle{}, func(w gtk.Object, _ image.Rectangle) {
		if s.is(w, class) {
			found = append(found, w)
		}
	})
	return found
}

func (s *screen) unfold() {
	for _, fold := range s.all("GtkExpander") {
		fold.Set("expanded", true)
	}
	s.settle()
}

// A text is a label: where its words are drawn, and how much of that is in sight.
type text struct {
	words       string
	drawn, seen image.Rectangle
}

func (s *screen) texts() (all []text) {
	s.walk(s.get("window"), s.bounds(s.get("window")), func(w gtk.Object, area image.Rectangle) {
		if s.is(w, "GtkLabel") && s.is(w.Call("gtk_widget_get_parent"), "AdwGizmo") {
			return // libadwaita's own, one of which fades into the other
		} else if s.is(w, "GtkLabel") {
			height := make([]byte, 4)
			w.Call("gtk_label_get_layout").Call("pango_layout_get_pixel_size", nil, height)
			drawn := s.bounds(w)
			drawn.Max.Y = max(drawn.Max.Y, drawn.Min.Y+int(binary.NativeEndian.Uint32(height)))
			all = append(all, text{cString(w.Call("gtk_label_get_text")), drawn, drawn.Intersect(area)})
		}
	})
	return all
}

func cString(text gtk.Object) string {
	copied := make([]byte, text.Call("strlen").Int()+1)
	text.Call("bcopy", copied, len(copied))
	return string(copied[:len(copied)-1])
}

// read is all that the page says, in sight or not.
func (s *screen) read() (page string) {
	for _, t := range s.texts() {
		page += t.words + "\n"
	}
	return page
}

// inSight reports whether a label that begins with some words can be seen without scrolling.
func (s *screen) inSight(words string) bool {
	for _, t := range s.texts() {
		if strings.HasPrefix(t.words, words) && !t.seen.Empty() && t.seen.Min == t.drawn.Min {
			return true
		}
	}
	return false
}

// faults says what is drawn over something else, or where the person cannot get at it.
func (s *screen) faults(size image.Point) (faults []string) {
	window := s.bounds(s.get("window"))
	say := func(wrong bool, format string, args ...any) {
		if wrong {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	say(window.Size() != size, "the window has grown to %v", window.Size())
	texts := s.texts()
	for i, t := range texts {
		say(t.drawn.Min.X < window.Min.X || t.drawn.Max.X > window.Max.X, "%.40q runs over the window's side", t.words)
		for _, other := range texts[:i] {
			say(t.seen.Overlaps(other.seen), "%.40q is drawn over %.40q", t.words, other.words)
		}
	}
	s.walk(s.get("pages"), window, func(w gtk.Object, _ image.Rectangle) {
		own, parent := s.bounds(w), w.Call("gtk_widget_get_parent")
		say((s.is(parent, "GtkBox") || s.is(parent, "GtkGrid")) && !own.Inset(1).Empty() && !own.Inset(1).In(s.bounds(parent)), "a widget at %v is out of its box at %v", own, s.bounds(parent))
		say(s.is(w, "GtkViewport") && own.Dy() < 40, "a page has only %d pixels to scroll in", own.Dy())
	})
	say(!s.bounds(s.get("pages")).In(window), "the page is larger than the window")
	return faults
}
