package wifi

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

// Values of NMDeviceState, NMDeviceStateReason and NMSettingsUpdate2Flags.
const (
	stateDisconnected = 30
	statePrepare      = 40
	stateNeedAuth     = 60
	stateActivated    = 100
	stateFailed       = 120

	reasonNoAddress         = 5
	reasonNoSecrets         = 7
	reasonDisconnect        = 8
	reasonSupplicantTimeout = 11
	reasonDHCPError         = 16
	reasonDHCPFailed        = 17
	reasonNotFound          = 53

	updateToDisk = uint32(0x1)
)

// WrongPassword is the code of a fault for a password that the network did not accept.
const WrongPassword = "wrong-password"

// settings are the contents of a profile, by group.
type settings = map[string]session.Properties

const (
	radioGroup    = "802-11-wireless"
	securityGroup = "802-11-wireless-security"
)

type joiner struct {
	network
	nm     *session.Service
	person session.Person
	saved  dbus.ObjectPath // the profile for the network, if there is one
}

// findSaved returns the last used profile with the network's name and security.
func (j *joiner) findSaved(ctx context.Context) (found dbus.ObjectPath, err error) {
	adapter, err := j.nm.Properties(ctx, j.adapter, device)
	var latest uint64
	for _, path := range session.Get[[]dbus.ObjectPath](adapter, "AvailableConnections") {
		var s settings
		if j.nm.Call(ctx, path, profile+".GetSettings").Store(&s) != nil {
			continue // another account's
		}
		mode, used := session.Get[string](s[radioGroup], "mode"), session.Get[uint64](s["connection"], "timestamp")
		kind := securityOf(session.Get[string](s[securityGroup], "key-mgmt"))
		// NetworkManager saves an open network that offers OWE as an OWE one.
		fits := kind == j.security || kind == enhanced && j.transition
		if string(session.Get[[]byte](s[radioGroup], "ssid")) == j.ssid && (mode == "" || mode == "infrastructure") && fits && used >= latest {
			found, latest = path, used
		}
	}
	return found, err
}

func securityOf(keyManagement string) security {
	switch keyManagement {
	case "":
		return open
	case "owe":
		return enhanced
	case "wpa-psk", "sae":
		return personal
	case "none", "ieee8021x":
		return wep
	}
	return enterprise
}

// resume joins with the saved profile. If its password has stopped working, a
// new profile replaces it, but only after the new one has worked.
func (j *joiner) resume(ctx context.Context) (string, error) {
	err := j.activate(ctx, false, func() (active dbus.ObjectPath, err error) {
		err = j.nm.Call(ctx, managerPath, manager+".ActivateConnection", j.saved, j.adapter, dbus.ObjectPath("/")).Store(&active)
		return active, err
	})
	if err == nil {
		return "Joined " + j.name() + ".", nil
	} else if !fault.Has(err, WrongPassword) || j.security != personal {
		return "", err
	}
	if yes, _ := j.person.Confirm("The saved password did not work. Replace the saved profile, with a new password?"); !yes {
		return "", err
	}
	result, err := j.create(ctx)
	if err == nil && j.nm.Call(ctx, j.saved, profile+".Delete").Err != nil {
		result += " The old profile could not be removed; forget it in your network settings."
	}
	return result, err
}

// create joins with a new profile. It is volatile until it has worked, so
// NetworkManager drops a dead one even if reeve is killed.
func (j *joiner) create(ctx context.Context) (string, error) {
	s, err := j.newSettings(ctx)
	if err != nil {
		return "", err
	}
	var path dbus.ObjectPath
	var unused session.Properties
	err = j.activate(ctx, true, func() (active dbus.ObjectPath, err error) {
		err = j.nm.Call(ctx, managerPath, manager+".AddAndActivateConnection2", s, j.adapter, j.ap,
			session.Properties{"persist": dbus.MakeVariant("volatile")}).Store(&path, &active, &unused)
		return active, err
	})
	if err != nil {
		if path != "" {
			j.nm.Call(ctx, path, profile+".Delete") // stops a retry; it may have gone already
		}
		return "", err
	}
	if err := j.nm.Call(ctx, path, profile+".Update2", settings{}, updateToDisk, session.Properties{}).Err; err != nil {
		return fmt.Sprintf("Joined %s until you disconnect. It could not be saved: %v.", j.name(), explain(err)), nil
	}
	return "Joined " + j.name() + ".", nil
}

// newSettings leaves NetworkManager to complete the profile from the access point.
func (j *joiner) newSettings(ctx context.Context) (settings, error) {
	s := settings{
		"connection": {"type": dbus.MakeVariant(radioGroup)},
		radioGroup:   {"ssid": dbus.MakeVariant([]byte(j.ssid))},
	}
	if j.saved != "" && utf8.ValidString(j.ssid) && !strings.ContainsFunc(j.ssid, plain.Hidden) {
		s["connection"]["id"] = dbus.MakeVariant(j.ssid) // NetworkManager would number it after the profile that it replaces
	}
	var permissions map[string]string
	if err := j.nm.Call(ctx, managerPath, manager+".GetPermissions").Store(&permissions); err != nil {
		return nil, explain(err)
	}
	if permissions[manager+".settings.modify.system"] != "yes" { // A profile of one's own needs no administrator.
		self, err := account.Lookup(uint32(os.Geteuid()))
		if err != nil {
			return nil, err
		}
		s["connection"]["permissions"] = dbus.MakeVariant([]string{"user:" + self.Name + ":"})
	}
	if j.keyManagement != "" {
		s[securityGroup] = session.Properties{"key-mgmt": dbus.MakeVariant(j.keyManagement)}
	}
	if j.security == personal {
		password, err := j.person.Password("Password for " + plain.Line(j.name()) + ":")
		defer clear(password)
		if err == nil {
			err = checkPassword(password, j.keyManagement)
		}
		if err != nil {
			return nil, err
		}
		s[securityGroup]["psk"] = dbus.MakeVariant(string(password))
	}
	return s, nil
}

func checkPassword(password []byte, keyManagement string) error {
	switch size := len(password); {
	case size == 0:
		return fault.Declined("no password was typed")
	case !utf8.Valid(password) || bytes.IndexByte(password, 0) >= 0:
		return fault.Usage("the password is not UTF-8 text")
	case keyManagement == "sae" || size >= 8 && size <= 63:
		return nil
	case size == 64:
		var key [32]byte
		defer clear(key[:])
		if _, err := hex.Decode(key[:], password); err == nil {
			return nil
		}
	}
	return fault.Usage("a WPA2 password has 8 to 63 characters, or 64 hexadecimal digits")
}

// activate calls start and follows the adapter to the end of that activation.
func (j *joiner) activate(ctx context.Context, typed bool, start func() (dbus.ObjectPath, error)) error {
	signals := make(chan *dbus.Signal, 16)
	j.nm.Signal(signals)
	defer j.nm.RemoveSignal(signals)
	if err := j.nm.AddMatchSignalContext(ctx, dbus.WithMatchSender(j.nm.Owner), dbus.WithMatchObjectPath(j.adapter),
		dbus.WithMatchInterface(device), dbus.WithMatchMember("StateChanged")); err != nil {
		return err
	}
	active, err := start()
	if err != nil {
		return explain(err)
	}
	j.person.Tell("Joining " + plain.Line(j.name()) + "…")
	for begun, limit := false, time.After(2*time.Minute); ; {
		var state, old, reason uint32
		select {
		case <-limit:
			return errors.New("NetworkManager did not finish in two minutes")
		case signal, ok := <-signals:
			if !ok {
				return errors.New("the system bus went away")
			} else if signal.Sender != j.nm.Owner || dbus.Store(signal.Body, &state, &old, &reason) != nil {
				continue
			}
		}
		switch {
		case state < stateDisconnected:
			return errors.New("the Wi-Fi adapter was turned off or taken away")
		case !begun: // The adapter is still leaving its last network.
			begun = state == statePrepare
		case state == stateActivated:
			adapter, err := j.nm.Properties(ctx, j.adapter, device)
			if err == nil && session.Get[dbus.ObjectPath](adapter, "ActiveConnection") != active {
				return errors.New("another connection took over the adapter")
			}
			return err
		case typed && state == stateNeedAuth && reason == reasonDisconnect:
			// The handshake failed. Waiting would bring up the desktop's own password dialog.
			return failure(reasonNoSecrets)
		case state == stateFailed || state == stateDisconnected:
			if j.keyManagement == "sae" && unanswered(reason) { // WPA3 checks the password before the adapter has associated
				return fault.Failed("the password is wrong, or the network did not answer").WithCode(WrongPassword).Then("Nothing new was saved. Try again.")
			}
			return failure(reason)
		}
	}
}

func unanswered(reason uint32) bool {
	return reason == reasonNotFound || reason == reasonSupplicantTimeout || reason == reasonDisconnect
}

func failure(reason uint32) error {
	switch reason {
	case reasonNoSecrets:
		return fault.Failed("the password is wrong").WithCode(WrongPassword).
			Then("Nothing new was saved. Try again; a very weak signal can look the same.")
	case reasonNoAddress, reasonDHCPError, reasonDHCPFailed:
		return errors.New("the network gave this machine no address")
	}
	if unanswered(reason) {
		return errors.New("the network did not answer")
	}
	return fault.Failed("NetworkManager gave up (reason %d)", reason).Then("`journalctl -u NetworkManager` says more.")
}

func explain(err error) error {
	if strings.HasSuffix(session.ErrorName(err), ".PermissionDenied") {
		return fault.Refused("NetworkManager does not let this session do that").Then("Try from a login at the machine itself.")
	}
	return errors.New(plain.Clip(err.Error(), 200))
}
