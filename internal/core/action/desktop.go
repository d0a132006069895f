package action

import (
	"errors"
	"fmt"
	"time"

	"reeve/internal/core/ident"
)

// Theme sets the caller's colour scheme, accent, or both.
type Theme struct {
	Scheme Scheme `json:"scheme,omitempty"`
	Accent Accent `json:"accent,omitempty"`
}

func (Theme) Kind() Kind { return "theme" }
func (a Theme) check() error {
	if a.Accent != "" {
		if err := ident.CheckEnum("accent", a.Accent); err != nil || a.Scheme == "" {
			return err
		}
	}
	return ident.CheckEnum("scheme", a.Scheme)
}

// A Scheme is dark or light.
type Scheme string

// Values lists the schemes.
func (Scheme) Values() []string { return []string{"dark", "light"} }

// An Accent is one of GNOME's accent colours.
type Accent string

// Values lists the accents.
func (Accent) Values() []string {
	return []string{"blue", "teal", "green", "yellow", "orange", "red", "pink", "purple", "slate"}
}

// WiFi joins a network. It has no room for a password.
type WiFi struct {
	SSID string `json:"ssid"`
}

func (WiFi) Kind() Kind     { return "wifi" }
func (a WiFi) check() error { return checkText("the network's name", a.SSID, 32) }

// Bluetooth pairs, trusts and connects a device, by its name.
type Bluetooth struct {
	Device string `json:"device"`
}

func (Bluetooth) Kind() Kind     { return "bluetooth" }
func (a Bluetooth) check() error { return checkText("the device's name", a.Device, 248) }

// Calendar hands an event to the person's calendar.
type Calendar struct {
	Title   string `json:"title"`
	Start   string `json:"start"` // in the form of LocalTime
	Minutes int    `json:"minutes"`
}

// LocalTime is the layout of a time on the person's own clock.
const LocalTime = "2006-01-02T15:04"

func (Calendar) Kind() Kind { return "calendar" }
func (a Calendar) check() error {
	if t, err := time.Parse(LocalTime, a.Start); err != nil || t.Format(LocalTime) != a.Start {
		return fmt.Errorf("%.40q is not a real date and time of the form 2027-03-10T15:00", a.Start)
	}
	if a.Minutes < 5 || a.Minutes > 1440 {
		return errors.New("an event lasts from 5 to 1440 minutes")
	}
	return checkText("the title", a.Title, 200)
}
