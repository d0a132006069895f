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

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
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
	if err := link(ctx, bus, d); err != nil {
		return "", fmt.Errorf("cannot connect %s: %w", d.title(), err)
	}
	return "Connected " + d.title() + ".", nil
}

// link connects a paired device. BlueZ is busy with one for as long as it reads
// its services, or while the device connects of its own accord.
func link(ctx context.Context, bus *session.Service, d device) error {
	err := bus.Call(ctx, d.path, deviceIface+".Connect").Err
	for start := time.Now(); session.ErrorName(err) == bluez+".Error.InProgress" && time.Since(start) < 30*time.Second && session.Pause(ctx) == nil; {
		err = bus.Call(ctx, d.path, deviceIface+".Connect").Err
	}
	if err == nil {
		return nil
	}
	// Most causes come as Failed, with a phrase such as br-connection-key-missing.
	switch name, phrase := strings.TrimPrefix(session.ErrorName(err), bluez+".Error."), err.Error(); {
	case name == "AlreadyConnected", strings.HasSuffix(phrase, "-already-connected"):
		return nil
	case name == "BREDR.ProfileUnavailable", strings.HasSuffix(phrase, "-profile-unavailable"):
		return fault.Failed("nothing on this machine takes what it offers").
			Then("It is paired and trusted. Sound needs the Bluetooth module of PipeWire or PulseAudio.")
	case strings.HasSuffix(phrase, "-key-missing"):
		return fault.Failed("it has forgotten this machine").Then("Remove it in your Bluetooth settings, and pair it again.")
	}
	return fault.From(explain(err)).Then("It is paired and trusted. Turn it on, bring it near, and try again.")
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
	// BlueZ gives up on a question after a minute. The person may still be at it, on a terminal with no echo.
	defer a.finish()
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
	case "AuthenticationFailed": // also any cause that has no name of its own
		return errors.New("the device did not accept it: it may not be in pairing mode, or a passkey was wrong")
	case "AuthenticationRejected":
		return errors.New("the device refused")
	case "AuthenticationCanceled":
		return errors.New("the device broke off")
	case "InProgress":
		return errors.New("another program is pairing or connecting it")
	case "NotReady":
		return errors.New("the adapter is turned off")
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
