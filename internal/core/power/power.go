// Package power keeps the machine awake through logind, and says what it runs on: a battery, or a metered connection.
package power

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
)

// ask makes one call on the system bus.
func ask(service string, path dbus.ObjectPath, method string, flags dbus.Flags, result any, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	return bus.Object(service, path).CallWithContext(ctx, method, flags, args...).Store(result)
}

// StayAwake holds off sleep and shutdown until release is called, or this process ends. It is never a reason
// to fail: a machine whose bus is down must still be able to take the change that mends it.
func StayAwake(why string) (release func()) {
	if !durable.Exists("/run/systemd/system") {
		return func() {}
	}
	// By default logind suspends at a closed lid in spite of a lock on sleep. It looks at the lid again on release.
	const what = "sleep:shutdown:handle-lid-switch"
	var lock dbus.UnixFD
	err := ask("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager.Inhibit", 0, &lock,
		what, "reeve", plain.Clip(why, 200), "block")
	if err != nil {
		log.Printf("cannot hold off sleep and shutdown: %v", err)
		return func() {}
	}
	syscall.CloseOnExec(int(lock))
	return func() { syscall.Close(int(lock)) }
}

// Supplies is where the kernel lists them.
const Supplies = "/sys/class/power_supply"

// OnBattery reports whether the machine itself, and not a mouse or a phone, is draining a battery.
func OnBattery(supplies string) (draining bool) {
	all, _ := os.ReadDir(supplies)
	for _, supply := range all {
		read := func(attribute string) string {
			text, _ := os.ReadFile(filepath.Join(supplies, supply.Name(), attribute))
			return strings.TrimSpace(string(text))
		}
		switch kind := read("type"); {
		case read("scope") == "Device" || read("present") == "0":
		case kind == "Battery" || kind == "UPS":
			draining = draining || read("status") == "Discharging"
		case kind == "Mains" && read("online") == "1":
			return false // some batteries are let down to a threshold while plugged in
		}
	}
	return draining
}

// network returns one of NetworkManager's properties, or 0, which stands for unknown in each.
func network(property string) uint32 {
	const name = "org.freedesktop.NetworkManager"
	var value dbus.Variant
	ask(name, "/org/freedesktop/NetworkManager", "org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart, &value, name, property)
	number, _ := value.Value().(uint32)
	return number
}

// Metered reports whether NetworkManager has been told, or guesses, that the main connection is metered.
func Metered() bool {
	const yes, guessYes = 1, 3 // NMMetered
	metered := network("Metered")
	return metered == yes || metered == guessYes
}

// Offline reports whether NetworkManager runs, and has no connection.
func Offline() bool {
	const connecting = 40 // NMState
	state := network("State")
	return state != 0 && state <= connecting
}
