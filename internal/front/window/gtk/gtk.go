// Package gtk calls GTK 4 and libadwaita, which it loads at run time, so that
// reeve builds without a C compiler and installs without a desktop.
//
// Only Post may be called from any goroutine. All else belongs to the one that
// called Load, which must be locked to its thread.
package gtk

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// Adwaita is the library to load. It brings GTK and GLib with it.
const Adwaita = "libadwaita-1.so.0"

// A Library is libadwaita, loaded. It is never unloaded.
type Library struct {
	handle    uintptr
	setDouble func(*value, float64)
	getText   func(uintptr) string
	// C knows a Go function by its key in funcs, and calls it through these.
	run, forget uintptr

	mu      sync.Mutex
	symbols map[string]uintptr
	funcs   map[uintptr]func()
	lastKey uintptr
}

// Load opens the library, which must be libadwaita 1.2 or later.
func Load(name string) (*Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err == nil {
		_, err = purego.Dlsym(handle, "adw_entry_row_get_type") // new in 1.2
	}
	if err != nil {
		return nil, fault.Failed("cannot open the window: %w", err).
			Then("Install libadwaita 1.2 or later: `sudo reeve install libadwaita-1-0` on Debian and Ubuntu.")
	}
	l := &Library{handle: handle, symbols: map[string]uintptr{}, funcs: map[uintptr]func(){}}
	purego.RegisterLibFunc(&l.setDouble, handle, "g_value_set_double")
	purego.RegisterLibFunc(&l.getText, handle, "gtk_editable_get_text")
	l.run = purego.NewCallback(func(key uintptr) uintptr {
		l.mu.Lock()
		f := l.funcs[key]
		l.mu.Unlock()
		f()
		return 0 // let the event go on; do not call an idle function again
	})
	l.forget = purego.NewCallback(func(key uintptr) uintptr {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.funcs, key)
		return 0
	})
	return l, nil
}

func (l *Library) remember(f func()) uintptr {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastKey++
	l.funcs[l.lastKey] = f
	return l.lastKey
}

func (l *Library) symbol(name string) uintptr {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.symbols[name] == 0 {
		address, err := purego.Dlsym(l.handle, name)
		if err != nil {
			panic(err)
		}
		l.symbols[name] = address
	}
	return l.symbols[name]
}

// Call calls a C function whose arguments are objects, integers, booleans,
// bytes, strings or nil. A string is made plain, and lasts only for the call.
func (l *Library) Call(function string, args ...any) Object {
	var pins runtime.Pinner
	defer pins.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case nil:
		case Object:
			words[i] = arg.word
		case uintptr:
			words[i] = arg
		case int:
			words[i] = uintptr(arg)
		case bool:
			if arg {
				words[i] = 1
			}
		case string:
			text := &append([]byte(plain.Text(arg)), 0)[0]
			pins.Pin(text)
			words[i] = uintptr(unsafe.Pointer(text))
		case []byte:
			pins.Pin(&arg[0])
			words[i] = uintptr(unsafe.Pointer(&arg[0]))
		case *value:
			pins.Pin(arg)
			words[i] = uintptr(unsafe.Pointer(arg))
		default:
			panic(fmt.Sprintf("cannot pass a %T to %s", arg, function))
		}
	}
	result, _, _ := purego.SyscallN(l.symbol(function), words...)
	return Object{l, result}
}

// Post has the main loop call f, once.
func (l *Library) Post(f func()) {
	const idlePriority = 200
	l.Call("g_idle_add_full", idlePriority, l.run, l.remember(f), l.forget)
}
