package wifi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

// NetworkManager's names.
const (
	manager     = "org.freedesktop.NetworkManager"
	managerPath = "/org/freedesktop/NetworkManager"
	device      = manager + ".Device"
	wireless    = device + ".Wireless"
	accessPoint = manager + ".AccessPoint"
	profile     = manager + ".Settings.Connection"
)

// Values of NMDeviceType, NM80211Mode, NM80211ApFlags and NM80211ApSecurityFlags.
const (
	typeWiFi         = 2
	modeInfra        = 2
	flagPrivacy      = 0x1
	keyPSK           = 0x100
	key8021X         = 0x200
	keySAE           = 0x400
	keyOWE           = 0x800
	keyOWETransition = 0x1000
	keySuiteB        = 0x2000
)

// A security is how a network admits people, in the words of the review.
type security string

const (
	open       security = "open"
	enhanced   security = "open, with encryption"
	personal   security = "password"
	enterprise security = "enterprise login"
	wep        security = "WEP"
)

// classify returns an access point's security and the key-mgmt of a profile for it.
func classify(ap session.Properties) (security, string) {
	switch keys := session.Get[uint32](ap, "WpaFlags") | session.Get[uint32](ap, "RsnFlags"); {
	case keys&keyPSK != 0:
		return personal, "wpa-psk" // NetworkManager still prefers WPA3 where both ends have it
	case keys&keySAE != 0:
		return personal, "sae"
	case keys&(key8021X|keySuiteB) != 0:
		return enterprise, "wpa-eap"
	case keys&keyOWE != 0:
		return enhanced, "owe"
	case session.Get[uint32](ap, "Flags")&flagPrivacy != 0:
		return wep, "none"
	}
	return open, ""
}

// A network is all the access points with one name and one security. An open
// one that copies the name of a protected one is thus another network.
type network struct {
	ssid     string // any bytes
	security security
	joined   bool
	// The rest is of the strongest access point.
	keyManagement string
	transition    bool // it is open, and offers OWE as well
	strength      byte
	adapter, ap   dbus.ObjectPath
}

func (n network) name() string { return "“" + plain.Text(n.ssid) + "”" }

func (n network) String() string {
	return fmt.Sprintf("%s (%s, signal %d%%)", plain.Line(n.name()), n.security, n.strength)
}

// adapters returns the Wi-Fi devices that can be used.
func adapters(ctx context.Context, nm *session.Service) ([]dbus.ObjectPath, error) {
	state, err := nm.Properties(ctx, managerPath, manager)
	if err != nil {
		return nil, err
	}
	var ready []dbus.ObjectPath
	present := false
	for _, path := range session.Get[[]dbus.ObjectPath](state, "Devices") {
		// A device that has just gone has no properties, and so no type.
		if p, _ := nm.Properties(ctx, path, device); session.Get[uint32](p, "DeviceType") == typeWiFi {
			if present = true; session.Get[uint32](p, "State") >= stateDisconnected {
				ready = append(ready, path)
			}
		}
	}
	switch {
	case !present:
		return nil, session.Lacks("this machine has no Wi-Fi adapter")
	case !session.Get[bool](state, "WirelessHardwareEnabled"):
		return nil, session.Lacks("Wi-Fi is turned off by a hardware switch")
	case !session.Get[bool](state, "WirelessEnabled"):
		return nil, session.Lacks("Wi-Fi is turned off").Then("Turn it on in your settings, or with `nmcli radio wifi on`.")
	case ready == nil:
		return nil, session.Lacks("the Wi-Fi adapter is not ready, or NetworkManager does not manage it")
	}
	return ready, nil
}

// inRange returns the networks that the adapters last saw, strongest first.
func inRange(ctx context.Context, nm *session.Service, adapters []dbus.ObjectPath) ([]network, error) {
	var points, networks []network
	for _, adapter := range adapters {
		radio, err := nm.Properties(ctx, adapter, wireless)
		if err != nil {
			return nil, err
		}
		state, _ := nm.Properties(ctx, adapter, device)
		for _, path := range session.Get[[]dbus.ObjectPath](radio, "AccessPoints") {
			ap, _ := nm.Properties(ctx, path, accessPoint) // they come and go
			if session.Get[uint32](ap, "Mode") != modeInfra {
				continue
			}
			n := network{ssid: string(session.Get[[]byte](ap, "Ssid")), strength: session.Get[byte](ap, "Strength"), adapter: adapter, ap: path}
			n.security, n.keyManagement = classify(ap)
			n.transition = session.Get[uint32](ap, "RsnFlags")&keyOWETransition != 0
			n.joined = session.Get[uint32](state, "State") == stateActivated && session.Get[dbus.ObjectPath](radio, "ActiveAccessPoint") == path
			points = append(points, n)
		}
	}
	slices.SortStableFunc(points, func(a, b network) int { return cmp.Compare(b.strength, a.strength) })
	for _, p := range points {
		if i := slices.IndexFunc(networks, func(n network) bool { return n.ssid == p.ssid && n.security == p.security }); i < 0 {
			networks = append(networks, p)
		} else if p.joined {
			networks[i].joined = true
		}
	}
	return networks, ctx.Err()
}

// rescan asks each adapter to scan, and waits for it. One that will not scan keeps its last results.
func rescan(ctx context.Context, nm *session.Service, adapters []dbus.ObjectPath) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	lastScan := func(adapter dbus.ObjectPath) int64 {
		radio, _ := nm.Properties(ctx, adapter, wireless)
		return session.Get[int64](radio, "LastScan")
	}
	for _, adapter := range adapters {
		before := lastScan(adapter)
		err := nm.Call(ctx, adapter, wireless+".RequestScan", session.Properties{}).Err
		for err == nil && lastScan(adapter) == before {
			err = session.Pause(ctx)
		}
	}
}
