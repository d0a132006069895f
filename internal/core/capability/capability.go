// Package capability is the reviewed table of what `setup` can turn on, and
// the allow-lists that bound every row. It does no I/O.
package capability

import (
	"fmt"
	"slices"
)

// A Row is one capability.
type Row struct {
	Name    string
	Summary string   // finishes "Set up NAME: …"
	Root    string   // the option root that holds it; with none, it is the owner's alone
	Words   []string // what else people call it, in lower case
	NixOS   NixOS
	Debian  Debian
}

// NixOS is what a capability means on NixOS.
type NixOS struct {
	Options  []string // set to true
	Packages []string
	Unfree   []string // names, as lib.getName gives them, that need consent
	Groups   []string
	Units    []string // enabled by the options; the health gate expects them
	Instead  []string // "install" of one of these attributes means this setup
}

// Debian is what a capability means on Debian and Ubuntu.
type Debian struct {
	Packages []string // "a|b" takes the first that the sources offer
	Units    []string // enabled and started
	Groups   []string
	Instead  []string // "install" of one of these packages means this setup
	Note     string   // what is left for the person to do
}

// Limits on one row, and so on one plan.
const (
	MaxPackages = 8
	MaxOptions  = 8
	MaxGroups   = 4
)

// Lookup finds a row by its name.
func Lookup(name string) (Row, bool) {
	for _, row := range All() {
		if row.Name == name {
			return row, true
		}
	}
	return Row{}, false
}

// Options lists every NixOS option that reeve may set. Each is a Boolean.
func Options() []string {
	return []string{
		"virtualisation.libvirtd.enable", "virtualisation.podman.enable", "virtualisation.docker.enable",
		"programs.virt-manager.enable", "programs.nix-ld.enable", "programs.direnv.enable",
		"programs.zsh.enable", "programs.fish.enable", "programs.wireshark.enable", "programs.mtr.enable",
		"programs.appimage.enable", "programs.appimage.binfmt", "programs.dconf.enable",
		"programs.gamemode.enable", "programs.steam.enable", "programs.ssh.startAgent",
		"services.printing.enable", "services.flatpak.enable", "services.gnome.gnome-keyring.enable",
		"services.gvfs.enable", "services.udisks2.enable", "services.upower.enable",
		"services.pcscd.enable", "services.ratbagd.enable", "services.openssh.enable",
		"hardware.sane.enable", "hardware.bluetooth.enable", "hardware.i2c.enable",
		"hardware.openrazer.enable", "hardware.steam-hardware.enable", "hardware.graphics.enable",
	}
}

// A Group is one that reeve may put the caller in.
type Group struct {
	Name     string
	Option   string // the NixOS option without which it is absent or useless
	Powerful bool   // membership amounts to root
}

// LookupGroup finds an allow-listed group.
func LookupGroup(name string) (Group, bool) {
	for _, group := range []Group{
		{"libvirtd", "virtualisation.libvirtd.enable", true},
		{"libvirt", "", true}, // Debian's name for libvirtd
		{"docker", "virtualisation.docker.enable", true},
		{"kvm", "virtualisation.libvirtd.enable", false},
		{"scanner", "hardware.sane.enable", false},
		{"lp", "hardware.sane.enable", false},
		{"gamemode", "programs.gamemode.enable", false},
		{"i2c", "hardware.i2c.enable", false},
		{"openrazer", "hardware.openrazer.enable", false},
		{"render", "hardware.graphics.enable", false},
		{"video", "hardware.graphics.enable", false},
		{"wireshark", "programs.wireshark.enable", false},
		{"dialout", "", false},
	} {
		if group.Name == name {
			return group, true
		}
	}
	return Group{}, false
}

// Check reports whether the row keeps to the allow-lists and the limits.
func (r Row) Check() error {
	if max(len(r.NixOS.Packages), len(r.Debian.Packages)) > MaxPackages ||
		len(r.NixOS.Options) > MaxOptions || max(len(r.NixOS.Groups), len(r.Debian.Groups)) > MaxGroups {
		return fmt.Errorf("%s has more than %d packages, %d options or %d groups", r.Name, MaxPackages, MaxOptions, MaxGroups)
	}
	for _, option := range r.NixOS.Options {
		if !slices.Contains(Options(), option) {
			return fmt.Errorf("%s sets %s, which is not allow-listed", r.Name, option)
		}
	}
	for _, name := range slices.Concat(r.NixOS.Groups, r.Debian.Groups) {
		if _, listed := LookupGroup(name); !listed {
			return fmt.Errorf("%s joins %s, which is not allow-listed", r.Name, name)
		}
	}
	for _, name := range r.NixOS.Groups {
		if group, _ := LookupGroup(name); group.Option != "" && !slices.Contains(r.NixOS.Options, group.Option) {
			return fmt.Errorf("%s joins %s without %s", r.Name, name, group.Option)
		}
	}
	return nil
}
