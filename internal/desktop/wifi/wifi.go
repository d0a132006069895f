// Package wifi joins a network through NetworkManager. A password goes from the
// person's hidden field into one D-Bus call, and nowhere else.
package wifi

import (
	"context"
	"fmt"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// Prepare finds the network among those in range. The password is asked for in Do.
func Prepare(ctx context.Context, a action.WiFi, person session.Person) (*session.Task, error) {
	nm, err := session.Dial(ctx, manager)
	if err != nil {
		return nil, session.Lacks("cannot join “%s”: NetworkManager is not running", a.SSID)
	}
	task, err := prepare(ctx, nm, a.SSID, person)
	if err != nil {
		nm.Close()
		return nil, fmt.Errorf("cannot join “%s”: %w", a.SSID, err)
	}
	task.Close = func() { nm.Close() }
	return task, nil
}

func prepare(ctx context.Context, nm *session.Service, ssid string, person session.Person) (*session.Task, error) {
	n, err := find(ctx, nm, ssid, person)
	if err != nil {
		return nil, err
	}
	j := &joiner{nm: nm, network: n, person: person}
	if j.saved, err = j.findSaved(ctx); err != nil {
		return nil, err
	}
	var line string
	join := j.create
	switch {
	case n.joined:
		line = "You are on it already, so nothing changes."
		join = func(context.Context) (string, error) { return "Already on " + n.name() + ".", nil }
	case j.saved != "":
		line, join = "It uses the saved profile, and takes the place of any Wi-Fi network that you are on.", j.resume
	case n.security == wep:
		return nil, fault.Failed("it uses WEP, which protects nothing").Then("Join it from your network settings if you must.")
	case n.security == enterprise:
		return handOver(ctx, n)
	case n.security == personal:
		line = "You type the password next. NetworkManager saves it once it works; reeve keeps no copy."
	case n.security == open:
		line = "It has no encryption: people nearby can read what is not encrypted otherwise. NetworkManager saves it."
	default:
		line = "It needs no password. NetworkManager saves it."
	}
	return &session.Task{
		Title: "Join the Wi-Fi network " + n.String(),
		Lines: []string{line},
		Do: func(ctx context.Context) (string, error) {
			result, err := join(ctx)
			if err != nil {
				return "", fmt.Errorf("cannot join %s: %w", n.name(), err)
			}
			return result, nil
		},
	}, nil
}

func find(ctx context.Context, nm *session.Service, ssid string, person session.Person) (network, error) {
	radios, err := adapters(ctx, nm)
	if err != nil {
		return network{}, err
	}
	for scanned := false; ; scanned = true {
		networks, err := inRange(ctx, nm, radios)
		if err != nil {
			return network{}, err
		}
		matches, likeness := session.Closest(networks, func(n network) session.Likeness { return session.Compare(ssid, n.ssid) })
		switch {
		case likeness == session.Same || scanned && matches != nil:
			return session.Pick(person, "Which network?", matches, likeness)
		case scanned:
			return network{}, fault.Failed("no network of that name is in range").Then("Check the name. Join a hidden network from your network settings.")
		}
		person.Tell("Scanning for networks…")
		rescan(ctx, nm, radios)
	}
}

// handOver opens the desktop's settings, which can ask for an identity and a certificate.
func handOver(ctx context.Context, n network) (*session.Task, error) {
	desktop := session.Find(ctx)
	for _, settings := range []struct {
		fits bool
		argv []string
	}{
		{desktop.Runs("GNOME"), []string{"gnome-control-center", "wifi"}},
		{desktop.Runs("KDE"), []string{"systemsettings", "kcm_networkmanagement"}},
		{true, []string{"nm-connection-editor"}},
	} {
		path, err := process.Find(settings.argv[0])
		if err != nil || !settings.fits || !desktop.Graphical() {
			continue
		}
		return &session.Task{
			Title: "Open your network settings for " + n.String(),
			Lines: []string{"An enterprise network needs an identity and a certificate, so you join it there."},
			Do: func(context.Context) (string, error) {
				if err := desktop.Launch(path, settings.argv[1:]...); err != nil {
					return "", fmt.Errorf("cannot open your network settings: %w", err)
				}
				return "Opened your network settings. Join " + n.name() + " there.", nil
			},
		}, nil
	}
	return nil, session.Lacks("it needs an enterprise login, and there are no desktop settings to open").Then("Set it up with `nmtui`.")
}
