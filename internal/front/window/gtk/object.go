package gtk

import (
	"encoding/binary"
	"fmt"
	"image"
	"runtime"
)

// An Object is what a C function returned: a GObject, or else an integer.
type Object struct {
	library *Library
	word    uintptr
}

// Int is the result of a function that returns an int.
func (o Object) Int() int { return int(int32(o.word)) }

// Bool is the result of a function that returns a gboolean.
func (o Object) Bool() bool { return o.Int() != 0 }

// Nil reports whether a function returned NULL.
func (o Object) Nil() bool { return o.word == 0 }

// Call calls a C function with o as its first argument.
func (o Object) Call(function string, args ...any) Object {
	return o.library.Call(function, append([]any{o}, args...)...)
}

// Text is the text of a GtkEditable.
func (o Object) Text() string { return o.library.getText(o.word) }

// Bounds is where a widget was last laid out, as seen from another. It is empty if it has not been.
func (o Object) Bounds(from Object) image.Rectangle {
	rect := make([]byte, 16) // four floats
	if !o.Call("gtk_widget_compute_bounds", from, rect).Bool() {
		return image.Rectangle{}
	}
	var r struct{ X, Y, Width, Height float32 }
	binary.Decode(rect, binary.NativeEndian, &r)
	return image.Rect(int(r.X), int(r.Y), int(r.X+r.Width), int(r.Y+r.Height))
}

// On calls f at each signal, for as long as o lives.
func (o Object) On(signal string, f func()) Object {
	const swapped = 2 // the key comes first, whatever else the signal passes
	o.Call("g_signal_connect_data", signal, o.library.run, o.library.remember(f), o.library.forget, swapped)
	return o
}

// A value is a GValue.
type value [3]uint64

// GLib's fundamental types.
const (
	typeBoolean = 5 << 2
	typeInt     = 6 << 2
	typeDouble  = 15 << 2
	typeString  = 16 << 2
)

// Set sets a property to a bool, an int (also for an enum), a float64 or a string.
func (o Object) Set(property string, to any) Object {
	l, v := o.library, new(value)
	var pins runtime.Pinner
	pins.Pin(v)
	defer pins.Unpin()
	switch to := to.(type) {
	case bool:
		l.Call("g_value_init", v, typeBoolean).Call("g_value_set_boolean", to)
	case int:
		l.Call("g_value_init", v, typeInt).Call("g_value_set_int", to)
	case string:
		l.Call("g_value_init", v, typeString).Call("g_value_set_string", to)
	case float64:
		l.Call("g_value_init", v, typeDouble)
		l.setDouble(v, to)
	default:
		panic(fmt.Sprintf("cannot set %s to a %T", property, to))
	}
	o.Call("g_object_set_property", property, v)
	l.Call("g_value_unset", v)
	return o
}

// Style adds CSS classes to a widget. It skips an empty one.
func (o Object) Style(classes ...string) Object {
	for _, class := range classes {
		if class != "" {
			o.Call("gtk_widget_add_css_class", class)
		}
	}
	return o
}
