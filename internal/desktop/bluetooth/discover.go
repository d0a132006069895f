package bluetooth

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

// BlueZ's names.
const (
	bluez        = "org.bluez"
	adapterIface = bluez + ".Adapter1"
	deviceIface  = bluez + ".Device1"
)

// A search bounds discovery.
type search struct {
	limit  time.Duration // an inquiry takes 10.24 s, and names come after it
	settle time.Duration // after a match, for a second device of that name to answer
}

type device struct {
	path, adapter        dbus.ObjectPath
	name, alias, address string
	paired, blocked      bool
}

func (d device) title() string { return "“" + plain.Clip(cmp.Or(d.alias, d.name), 80) + "”" }

func (d device) String() string {
	if d.paired {
		return fmt.Sprintf("%s (%s, paired)", d.title(), d.address)
	}
	return fmt.Sprintf("%s (%s)", d.title(), d.address)
}

func wellFormed(address string) bool {
	mac, err := net.ParseMAC(address)
	return err == nil && len(mac) == 6 && strings.EqualFold(mac.String(), address)
}

// survey returns the adapters that are on, and their devices that have a name and an address.
func survey(ctx context.Context, bus *session.Service) (adapters []dbus.ObjectPath, devices []device, err error) {
	var objects map[dbus.ObjectPath]map[string]session.Properties
	if err := bus.Call(ctx, "/", "org.freedesktop.DBus.ObjectManager.GetManagedObjects").Store(&objects); err != nil {
		return nil, nil, explain(err)
	}
	present, blocked := false, false
	for _, path := range slices.Sorted(maps.Keys(objects)) {
		if adapter, ok := objects[path][adapterIface]; ok {
			if present = true; session.Get[bool](adapter, "Powered") {
				adapters = append(adapters, path)
			}
			blocked = blocked || session.Get[string](adapter, "PowerState") == "off-blocked"
		}
		p := objects[path][deviceIface]
		d := device{path: path, adapter: session.Get[dbus.ObjectPath](p, "Adapter"),
			name: session.Get[string](p, "Name"), alias: session.Get[string](p, "Alias"), address: session.Get[string](p, "Address"),
			paired: session.Get[bool](p, "Paired"), blocked: session.Get[bool](p, "Blocked")}
		// Without a name, the alias is the address in another form.
		if d.name != "" && wellFormed(d.address) && session.Get[bool](objects[d.adapter][adapterIface], "Powered") {
			devices = append(devices, d)
		}
	}
	if !present {
		return nil, nil, session.Lacks("this machine has no Bluetooth adapter")
	} else if adapters == nil && blocked {
		return nil, nil, session.Lacks("Bluetooth is blocked, by a switch or by aeroplane mode").Then("Turn it on in your settings, or with `rfkill unblock bluetooth`.")
	} else if adapters == nil {
		return nil, nil, session.Lacks("Bluetooth is turned off").Then("Turn it on in your settings, or with `bluetoothctl power on`.")
	}
	return adapters, devices, nil
}

// find resolves a name. It leaves discovery on, because BlueZ soon forgets an
// unpaired device that it no longer sees. Closing the bus ends it.
func (s search) find(ctx context.Context, bus *session.Service, name string, person session.Person) (device, error) {
	var deadline time.Time
	for {
		adapters, devices, err := survey(ctx, bus)
		if err != nil {
			return device{}, err
		}
		matches, likeness := session.Closest(devices, func(d device) session.Likeness {
			return max(session.Compare(name, d.name), session.Compare(name, d.alias))
		})
		if deadline.IsZero() {
			if likeness >= session.Alike && slices.ContainsFunc(matches, func(d device) bool { return d.paired }) {
				return session.Pick(person, "Which device?", matches, likeness)
			}
			person.Tell("Looking for Bluetooth devices…")
			// One adapter searches: two would each report the same device.
			if err := bus.Call(ctx, adapters[0], adapterIface+".StartDiscovery").Err; err != nil {
				return device{}, explain(err)
			}
			deadline = time.Now().Add(s.limit)
		}
		if likeness >= session.Alike && time.Until(deadline) > s.settle {
			deadline = time.Now().Add(s.settle)
		}
		if time.Now().After(deadline) {
			if matches == nil {
				return device{}, fault.Failed("no device of that name was found").Then("Put it in pairing mode, bring it near, and try again.")
			}
			return session.Pick(person, "Which device?", matches, likeness)
		}
		if err := session.Pause(ctx); err != nil {
			return device{}, err
		}
	}
}
