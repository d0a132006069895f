package planner

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/core/action"
)

// A Profile is all that a model is told about the machine, beyond what reeve manages.
type Profile struct {
	Release  string           `json:"release"`  // "nixos 25.05", "debian 13"
	Platform string           `json:"platform"` // "x86_64-linux"
	Desktop  string           `json:"desktop"`  // one of desktops
	Packages []action.Package `json:"packages,omitempty"`
}

// Limits on a profile.
const (
	maxProfile         = 64 << 10
	maxProfilePackages = 256
)

func desktops() []string {
	return []string{"gnome", "plasma", "hyprland", "sway", "xfce", "cinnamon", "mate", "cosmic", "other", "none"}
}

func (p Profile) valid() bool {
	label := func(s string) bool {
		return s != "" && len(s) <= 64 && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789._- ") == ""
	}
	return label(p.Release) && label(p.Platform) && slices.Contains(desktops(), p.Desktop) &&
		len(p.Packages) <= maxProfilePackages && !slices.Contains(p.Packages, action.Package{})
}

// MachineProfile returns the profile that the NixOS module wrote or, where
// there is no valid one, one made from os-release and the session.
func MachineProfile() Profile {
	if data, err := durable.Read(layout.Config+"/profile.json", maxProfile); err == nil {
		if p, ok := parseProfile(data); ok {
			return p
		}
	}
	release, _ := durable.Read("/etc/os-release", maxProfile)
	return observe(release, os.Getenv("XDG_CURRENT_DESKTOP"))
}

// parseProfile takes a profile whole or not at all.
func parseProfile(data []byte) (Profile, bool) {
	var file struct {
		Format int `json:"format"`
		Profile
	}
	if len(data) > maxProfile || json.Unmarshal(data, &file, json.RejectUnknownMembers(true)) != nil || file.Format != 1 || !file.valid() {
		return Profile{}, false
	}
	return file.Profile, true
}

func observe(osRelease []byte, currentDesktop string) Profile {
	values := map[string]string{}
	for line := range bytes.Lines(osRelease) {
		name, value, _ := strings.Cut(strings.TrimSpace(string(line)), "=")
		values[name] = strings.Trim(value, `"'`)
	}
	p := Profile{
		Release:  strings.TrimSpace(values["ID"] + " " + values["VERSION_ID"]),
		Platform: strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-linux",
		Desktop:  "none",
	}
	if currentDesktop != "" {
		p.Desktop = "other"
	}
	for name := range strings.SplitSeq(strings.NewReplacer("kde", "plasma", "x-", "").Replace(strings.ToLower(currentDesktop)), ":") {
		if slices.Contains(desktops(), name) {
			p.Desktop = name
		}
	}
	return p
}

// System is the distribution and its release, or "Linux" where they are not known.
func (p Profile) System() string {
	if !p.valid() {
		return "Linux"
	}
	return p.Release
}
