package machine

import (
	"path/filepath"
	"strings"

	"reeve/internal/core/host/snap"
	"reeve/internal/core/stem/flatpak"
)

// flatpaks returns the applications of the system below root, and of a home.
func flatpaks(root, home string) (apps []flatpak.Build) {
	for _, dir := range []string{filepath.Join(root, flatpak.System), filepath.Join(home, ".local/share/flatpak")} {
		if in, err := flatpak.Read(dir); err == nil && filepath.IsAbs(dir) {
			apps = append(apps, in.Apps("")...)
		}
	}
	return apps
}

func ofFlatpak(b flatpak.Build) Package {
	return Package{Name: b.Ref.ID(), Installed: true, Version: b.Version, Summary: b.Summary, Format: "flatpak"}
}

// Applications returns the Flatpak applications, of the system and of a home, and the snaps below root.
func Applications(root, home string) (all []Package) {
	for _, b := range flatpaks(root, home) {
		all = append(all, ofFlatpak(b))
	}
	for _, s := range snap.All(root) {
		if s.App {
			all = append(all, Package{Name: s.Name, Installed: true, Version: s.Version, Summary: s.Summary, Format: snap.Format})
		}
	}
	return all
}

// Application returns the Flatpak application or the snap that a name stands for.
func Application(home, name string) (Package, bool) {
	if apps := flatpak.Called(name, flatpaks("/", home)); len(apps) > 0 {
		return ofFlatpak(apps[0]), true
	}
	for _, s := range snap.All("/") {
		if strings.EqualFold(s.Name, name) {
			return Package{Name: s.Name, Installed: true, Version: s.Version, Summary: s.Summary, Format: snap.Format}, true
		}
	}
	return Package{}, false
}
