package bluetooth

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

// An agent is an org.bluez.Agent1 for one pairing. It answers only BlueZ, and
// only about the device that was reviewed.
type agent struct {
	owner    dbus.Sender
	device   device
	person   session.Person
	turn     sync.Mutex // calls arrive on goroutines of their own
	finished bool       // under turn
	shown    sync.Once
	declined atomic.Bool
}

// answer rejects the call unless it is ours to answer and ask returns true.
func (a *agent) answer(sender dbus.Sender, path dbus.ObjectPath, ask func() bool) *dbus.Error {
	if sender == a.owner && path == a.device.path {
		a.turn.Lock()
		defer a.turn.Unlock()
		if !a.finished && ask() {
			return nil
		}
		a.declined.Store(true)
	}
	return dbus.NewError(bluez+".Error.Rejected", nil)
}

// finish waits for the answer that the person is giving, and lets no other question begin.
func (a *agent) finish() {
	a.turn.Lock()
	defer a.turn.Unlock()
	a.finished = true
}

// show tells the code once, though BlueZ repeats it for each key that is pressed.
func (a *agent) show(code string) bool {
	a.shown.Do(func() { a.person.Tell(fmt.Sprintf("Type %s on %s, then press Enter.", code, a.device.title())) })
	return true
}

func (a *agent) read(what string) string {
	code, err := a.person.Password(what + " of " + a.device.title() + ":")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(code))
}

func (a *agent) DisplayPinCode(sender dbus.Sender, path dbus.ObjectPath, pin string) *dbus.Error {
	return a.answer(sender, path, func() bool { return a.show(plain.Clip(pin, 16)) })
}

func (a *agent) DisplayPasskey(sender dbus.Sender, path dbus.ObjectPath, passkey uint32, _ uint16) *dbus.Error {
	return a.answer(sender, path, func() bool { return a.show(fmt.Sprintf("%06d", passkey)) })
}

func (a *agent) RequestConfirmation(sender dbus.Sender, path dbus.ObjectPath, passkey uint32) *dbus.Error {
	return a.answer(sender, path, func() bool {
		yes, err := a.person.Confirm(fmt.Sprintf("Does %s show %06d?", a.device.title(), passkey))
		return yes && err == nil
	})
}

func (a *agent) RequestPinCode(sender dbus.Sender, path dbus.ObjectPath) (pin string, rejected *dbus.Error) {
	rejected = a.answer(sender, path, func() bool {
		pin = a.read("PIN")
		return pin != "" && len(pin) <= 16 && utf8.ValidString(pin)
	})
	return pin, rejected
}

func (a *agent) RequestPasskey(sender dbus.Sender, path dbus.ObjectPath) (passkey uint32, rejected *dbus.Error) {
	rejected = a.answer(sender, path, func() bool {
		number, err := strconv.ParseUint(strings.ReplaceAll(a.read("Passkey"), " ", ""), 10, 32)
		passkey = uint32(number)
		return err == nil && passkey <= 999999
	})
	return passkey, rejected
}

// RequestAuthorization and AuthorizeService ask what the review has answered.
func (a *agent) RequestAuthorization(sender dbus.Sender, path dbus.ObjectPath) *dbus.Error {
	return a.answer(sender, path, func() bool { return true })
}

func (a *agent) AuthorizeService(sender dbus.Sender, path dbus.ObjectPath, _ string) *dbus.Error {
	return a.RequestAuthorization(sender, path)
}

// Cancel and Release need no work: the end of Pair tells the outcome.
func (*agent) Cancel() *dbus.Error  { return nil }
func (*agent) Release() *dbus.Error { return nil }
