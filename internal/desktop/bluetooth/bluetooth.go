// Package bluetooth pairs, trusts and connects a device through BlueZ. Its
// address is shown to the person, and is in no result or error.
package bluetooth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
	"reeve/internal/desktop/session"
)

// Prepare finds the device among those that are paired or in range.
func Prepare(ctx context.Context, a action.Bluetooth, person session.Person) (*session.Task, error) {
	return search{limit: 20 * time.Second, settle: 3 * time.Second}.prepare(ctx, a.Device, person)
}

func (s search) prepare(ctx context.Context, name string, person session.Person) (*session.Task, error) {
	bus, err := session.Dial(ctx, bluez)
	if err != nil {
		return nil, session.Lacks("cannot connect “%s”: the Bluetooth service is not running", name).Then("`reeve set up bluetooth` installs it.")
	}
	d, err := s.find(ctx, bus, name, person)
	if err == nil && d.blocked {
		err = fault.Failed("it is blocked").Then("Unblock it with `bluetoothctl unblock`.")
	}
	if err != nil {
		bus.Close()
		return nil, fmt.Errorf("cannot connect “%s”: %w", name, err)
	}
	verb := "Pair with and connect "
	if d.paired {
		verb = "Connect "
	}
	return &session.Task{
		Title: verb + d.title(),
		Lines: []string{"Address " + d.address + ".", "It is marked as trusted, so it can reconnect without asking."},
		Do:    func(ctx context.Context) (string, error) { return connect(ctx, bus, d, person) },
		Close: func() { bus.Close() },
	}, nil
}

func connect(ctx context.Context, bus *session.Service, d device, person session.Person) (string, error) {
	bus.Call(ctx, d.adapter, adapterIface+".StopDiscovery") // It competes for the radio. It may not be on.
	if !d.paired {
		if err := pair(ctx, bus, d, person); err != nil {
			return "", fmt.Errorf("cannot pair with %s: %w", d.title(), err)
		}
	}
	if err := bus.Set(ctx, d.path, deviceIface, "Trusted", true); err != nil {
		return "", fmt.Errorf("cannot trust %s, which is paired: %w", d.title(), explain(err))
	}
	if err := bus.Call(ctx, d.path, deviceIface+".Connect").Err; err != nil && session.ErrorName(err) != bluez+".Error.AlreadyConnected" {
		return "", fault.Failed("cannot connect %s: %w", d.title(), explain(err)).Then("It is paired and trusted. Turn it on, bring it near, and try again.")
	}
	return "Connected " + d.title() + ".", nil
}

// pair has BlueZ put its questions to an agent of ours. That is not the
// default agent, and so hears only of pairings that this connection starts.
func pair(ctx context.Context, bus *session.Service, d device, person session.Person) error {
	const path, agents = dbus.ObjectPath("/reeve/agent"), bluez + ".AgentManager1"
	a := &agent{owner: dbus.Sender(bus.Owner), device: d, person: person}
	if err := bus.Export(a, path, bluez+".Agent1"); err != nil {
		return err
	}
	if err := bus.Call(ctx, "/org/bluez", agents+".RegisterAgent", path, "KeyboardDisplay").Err; err != nil {
		return explain(err)
	}
	defer bus.Call(ctx, "/org/bluez", agents+".UnregisterAgent", path)
	err := bus.Call(ctx, d.path, deviceIface+".Pair").Err
	switch name := session.ErrorName(err); {
	case err == nil || name == bluez+".Error.AlreadyExists":
		return nil
	case name == "": // We gave up, and BlueZ has not.
		bus.Call(ctx, d.path, deviceIface+".CancelPairing")
	case a.declined.Load():
		return fault.Declined("the passkey was not confirmed")
	}
	return explain(err)
}

// explain words an error by its name. The text of most can hold an object's
// path, and so the device's address.
func explain(err error) error {
	switch name := session.ErrorName(err); strings.TrimPrefix(name, bluez+".Error.") {
	case "":
		return err
	case "AuthenticationFailed":
		return errors.New("the passkey or PIN was wrong")
	case "AuthenticationRejected", "AuthenticationCanceled":
		return errors.New("the device refused")
	case "AuthenticationTimeout", "ConnectionAttemptFailed":
		return errors.New("the device did not answer")
	case "Failed": // a fixed phrase, such as br-connection-page-timeout
		return fmt.Errorf("BlueZ says %q", plain.Clip(err.Error(), 80))
	case "org.freedesktop.DBus.Error.UnknownObject":
		return errors.New("the device is no longer in range")
	case "org.freedesktop.DBus.Error.AccessDenied", "NotAuthorized":
		return fault.Refused("this account may not use Bluetooth")
	default:
		return fmt.Errorf("BlueZ answered %s", name)
	}
}
