// Package machine has each host's table of drivers, and tells which host this is.
package machine

import (
	"context"

	"reeve/internal/base/layout"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/host"
	"reeve/internal/core/host/access"
	"reeve/internal/core/host/appimage"
	"reeve/internal/core/host/apt"
	"reeve/internal/core/host/flatpak"
	"reeve/internal/core/host/grant"
	"reeve/internal/core/host/nixos"
	"reeve/internal/core/host/setting"
	"reeve/internal/core/host/snap"
	"reeve/internal/core/host/source"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
)

type (
	actions  = []action.Kind
	sections = []string
)

// This returns the table for this machine. Its drivers write only under cache, and only what can be made again.
func This(stem host.Stem, cache string) change.Machine {
	if !nixos.Present() {
		return Debian(stem, cache)
	}
	// A policy that cannot be read stops every change, with its own message.
	rules, _ := policyfile.Load(layout.Policy)
	return NixOS(stem, rules.NixOS)
}

// Debian is the table for Debian and Ubuntu.
func Debian(stem host.Stem, cache string) change.Machine {
	restore := func(ctx context.Context, part *host.Plan) ([]string, error) {
		return apt.RestoreConfiguration(ctx, stem, part)
	}
	grants := []string{"grants", change.Packages} // the first release kept this record in apt's
	packages := apt.New(stem, cache)
	return change.Machine{Name: "apt", Login: access.Login(stem), Recast: flatpak.Recast(packages, access.Recast), Trim: apt.Trim(stem), TakeFile: apt.TakesFiles(cache), Needs: setting.Needs(false), Rows: []change.Row{
		{Name: "sources", Driver: source.New(stem, cache), Actions: actions{"source"}, Sections: sections{"package_sources"}},
		{
			Name: change.Packages, Driver: packages, Restore: restore, Sweep: source.Sweeper(stem, apt.LedgerID),
			Actions: actions{"install", "remove", "reinstall", "downgrade", "upgrade", "setup", "hold", "release", "adopt", "try", "clean", "follow", "repair"},
			// NixOS's sources and keys mean nothing here. They are kept for the next machine that the genome goes to.
			Sections: sections{"packages", "holds", "capabilities", "sources", "cache_keys"},
		},
		{Name: "vendors", Driver: source.Watch(stem, cache), Role: change.Watches},
		{
			Name: "ungrants", Driver: grant.Off(stem), Early: true, Reads: grants,
			Actions: actions{"setup"}, Sections: sections{"capabilities"},
		},
		{Name: "grants", Driver: grant.On(stem), Reads: grants, Actions: actions{"setup"}, Sections: sections{"capabilities"}},
		{Name: "strays", Driver: systemd.Strays(stem), Role: change.Watches, Early: true},
		{Name: "daemons", Driver: systemd.Daemons(stem), Role: change.Watches},
		flatpaks(stem),
		{Name: "snaps", Driver: snap.Driver{}, Role: change.Records, Actions: actions{"remove"}},
		{Name: change.AppImages, Driver: appimage.New(stem), Actions: actions{"appimage"}, Sections: sections{"appimages"}},
		{Name: "settings", Driver: setting.New(stem), Actions: actions{"set"}, Sections: sections{"settings"}},
		{Name: "access", Driver: access.New(stem), Actions: actions{"set", "port", "remove"}, Sections: sections{"settings", "ports"}},
		{Name: change.Units, Driver: systemd.Units(stem), Actions: actions{"service"}, Sections: sections{"units"}},
		{Name: "way-in", Driver: access.Watch(stem), Role: change.Watches},
		themes(),
	}}
}

// NixOS is the table for NixOS, where one generated module holds nearly all.
func NixOS(stem host.Stem, rules policy.NixOS) change.Machine {
	packages := nixos.New(stem, rules)
	return change.Machine{Name: "nixos", Login: access.Login(stem), Needs: setting.Needs(true), Recast: flatpak.Recast(packages, systemd.AsCapability), Rows: []change.Row{
		{Name: "sources", Driver: source.Absent(), Role: change.Records, Actions: actions{"source"}, Sections: sections{"package_sources"}},
		{
			Name: change.Packages, Driver: packages,
			Actions: actions{
				"install", "remove", "upgrade", "setup", "hold", "release", "adopt", "try", "clean", "follow", "appimage", "set", "port",
				"reinstall", "downgrade", "repair", "rebuild", change.Update,
			},
			Sections: sections{"packages", "holds", "capabilities", "appimages", "settings", "ports", "sources", "cache_keys"},
		},
		flatpaks(stem),
		{Name: change.Units, Driver: systemd.DeclaredUnits(stem), Actions: actions{"service"}, Sections: sections{"units"}},
		{Name: "way-in", Driver: access.Watch(stem), Role: change.Watches},
		themes(),
	}}
}

func flatpaks(stem host.Stem) change.Row {
	return change.Row{
		Name: "flatpaks", Driver: flatpak.New(stem), Early: true,
		Actions: actions{"flatpak", "upgrade", "clean", "adopt"}, Sections: flatpak.Sections(),
	}
}

// themes only records: the person's own session shows a theme.
func themes() change.Row {
	return change.Row{Name: "themes", Driver: host.Recorder{}, Role: change.Records, Actions: actions{"theme"}, Sections: sections{"themes"}}
}
