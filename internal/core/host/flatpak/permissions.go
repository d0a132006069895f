package flatpak

import (
	"cmp"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	stem "reeve/internal/core/stem/flatpak"
)

const unconfined = ", which amounts to leaving its sandbox"

// grants words the entries of flatpak-metadata(5)'s group Context, by key and item. Each finishes "It may …".
func grants() map[string]string {
	return map[string]string{
		"shared network":       "use the network",
		"shared ipc":           "share memory with other programs",
		"sockets x11":          "show windows through X11, where it can watch and type into other programs",
		"sockets fallback-x11": "show windows through X11 where there is no Wayland",
		"sockets wayland":      "show windows",
		"sockets pulseaudio":   "play sound and use the microphone",
		"sockets session-bus":  "talk to every program of your session" + unconfined,
		"sockets system-bus":   "talk to every service of the system",
		"sockets ssh-auth":     "log in elsewhere with your SSH keys",
		"sockets gpg-agent":    "sign and decrypt with your GnuPG keys",
		"sockets pcsc":         "use smart cards",
		"sockets cups":         "print",
		"devices all":          "use all devices, such as the camera",
		"devices dri":          "use the graphics card",
		"devices input":        "use input devices, such as game controllers",
		"devices usb":          "use USB devices",
		"devices kvm":          "run virtual machines",
		"devices shm":          "use the system's shared memory",
		"features devel":       "debug its own processes",
		"features multiarch":   "run 32-bit programs",
		"features bluetooth":   "use Bluetooth",
		"features canbus":      "use a CAN bus",
	}
}

func places() map[string]string {
	return map[string]string{
		"host": "all your files and the system's", "host-root": "all your files and the system's",
		"home": "all files in your home folder", "~": "all files in your home folder",
		"host-os": "the system's programs", "host-etc": "the system's settings",
		"xdg-desktop": "your Desktop folder", "xdg-documents": "your Documents folder", "xdg-download": "your Downloads folder",
		"xdg-music": "your Music folder", "xdg-pictures": "your Pictures folder", "xdg-videos": "your Videos folder",
		"xdg-public-share": "your Public folder", "xdg-templates": "your Templates folder",
	}
}

func services() map[string]string {
	return map[string]string{
		"org.freedesktop.Flatpak":       "run any command as you" + unconfined,
		"org.freedesktop.systemd1":      "start and stop services" + unconfined,
		"org.freedesktop.secrets":       "read your saved passwords",
		"org.kde.kwalletd5":             "read your saved passwords",
		"org.kde.kwalletd6":             "read your saved passwords",
		"ca.desrt.dconf":                "change your desktop's settings",
		"org.freedesktop.Notifications": "show notifications",
		"org.kde.StatusNotifierWatcher": "show an icon in the tray",
		"org.freedesktop.ScreenSaver":   "keep the screen awake",
	}
}

// permissions words all that an application asks for. What has no row is shown as Flatpak spells it, and nothing is left out.
func permissions(b stem.Build) (all []string) {
	if !b.Ref.IsApp() { // an application inherits no permission from its runtime
		return nil
	}
	m := b.Metadata
	for _, key := range sorted(m["Context"]) {
		for _, item := range m.List("Context", key) {
			name := item
			if conditional, is := strings.CutPrefix(item, "if:"); is {
				name, _, _ = strings.Cut(conditional, ":")
			}
			switch {
			case strings.HasPrefix(item, "!"), key == "unset-environment", key == "persistent": // these take away, or stay in ~/.var/app
			case key == "filesystems":
				all = append(all, files(item))
			default:
				all = append(all, cmp.Or(grants()[key+" "+name], "use "+key+"="+item))
			}
		}
	}
	for _, bus := range []string{"Session", "System"} {
		policy := m[bus+" Bus Policy"]
		for _, name := range sorted(policy) {
			service := "the " + strings.ToLower(bus) + "'s service " + name
			switch prefix, wild := strings.CutSuffix(name, "*"); {
			case policy[name] == "none":
			case policy[name] == "see":
				all = append(all, "see "+service)
			case bus == "Session" && wild && strings.HasPrefix("org.freedesktop.Flatpak.", prefix):
				all = append(all, services()["org.freedesktop.Flatpak"])
			case bus == "Session" && services()[name] != "":
				all = append(all, services()[name])
			case policy[name] == "own":
				all = append(all, "act as "+service)
			default:
				all = append(all, "talk to "+service)
			}
		}
	}
	for _, group := range sorted(m) {
		if strings.HasPrefix(group, "Policy ") || group == "USB Devices" {
			for _, key := range sorted(m[group]) {
				all = append(all, "use "+group+" "+key+"="+m[group][key])
			}
		}
	}
	for i := range all {
		all[i] = plain.Line(all[i])
	}
	weighty := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !strings.HasSuffix(s, unconfined) })
	return sets.Distinct(weighty, all)
}

// files reads an item as Flatpak does: a backslash quotes the next character, and the first colon begins the mode.
// Any mode but "ro" may write.
func files(item string) string {
	var path []byte
	for ; item != "" && item[0] != ':'; item = item[min(1, len(item)):] {
		if item = strings.TrimPrefix(item, `\`); item != "" {
			path = append(path, item[0])
		}
	}
	place, readOnly := strings.TrimRight(string(path), "/"), item == ":ro"
	worded := cmp.Or(places()[place], "the files in "+cmp.Or(place, "/"))
	switch {
	case readOnly:
		return "read " + worded
	case strings.HasPrefix(worded, "all "):
		return "read and change " + worded + unconfined
	}
	return "read and change " + worded
}
