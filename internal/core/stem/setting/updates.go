package setting

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
)

// The other programs that update a machine by themselves.
const (
	UnattendedUpgrades = "unattended-upgrades"
	nixosAutoUpgrade   = "system.autoUpgrade"
)

const (
	// updatesFile only shows the value. The keeper goes by the change in which the owner approved it.
	updatesFile  = layout.Config + "/automatic-updates"
	updatesTimer = "reeve-updates.timer"
	timers       = "/etc/systemd/system/timers.target.wants/"
	// apt reads its parts in the order of their names, and the last word counts.
	aptOverride     = "/etc/apt/apt.conf.d/zz-reeve-updates"
	aptOverrideText = `// Written by reeve for its setting automatic-updates. It keeps unattended-upgrades from running.
APT::Periodic::Unattended-Upgrade "0";
Unattended-Upgrade::InstallOnShutdown "false";
`
)

func automaticUpdates() Row {
	return Row{
		Read: readUpdates, Lacks: updatesLack, Check: checkUpdates, write: writeUpdates,
		files: []string{updatesFile, aptOverride}, Former: []string{UnattendedUpgrades},
		NixOS: NixOS{Options: option("services.reeve.automaticUpdates"), Unset: "off", Check: checkUpdatesOnNixOS},
	}
}

// OtherUpdater names the program besides reeve that is set to update this machine, or returns "".
func OtherUpdater() string {
	if durable.Exists(timers + "nixos-upgrade.timer") {
		return nixosAutoUpgrade
	} else if !durable.Exists("/usr/bin/unattended-upgrade") {
		return ""
	}
	// Only apt knows what its files come to. Where it cannot say, the other may be on.
	out, err := process.Command{Program: "apt-config", Args: []string{
		"shell", "ENABLE", "APT::Periodic::Enable", "EVERY", "APT::Periodic::Unattended-Upgrade",
		"SHUTDOWN", "Unattended-Upgrade::InstallOnShutdown/b",
	}}.Output(context.Background())
	said := strings.Fields(string(out))
	periodic := slices.ContainsFunc(said, func(s string) bool { return strings.HasPrefix(s, "EVERY=") && s != "EVERY='0'" && s != "EVERY=''" })
	if err != nil || periodic && !slices.Contains(said, "ENABLE='0'") || slices.Contains(said, "SHUTDOWN='true'") {
		return UnattendedUpgrades
	}
	return ""
}

func reeveUpdates(value string) bool { return value == "security" || value == "all" }

func readUpdates() string {
	text, _ := os.ReadFile(updatesFile)
	if value := strings.TrimSpace(string(text)); reeveUpdates(value) {
		return value
	}
	return cmp.Or(OtherUpdater(), "off")
}

func updatesLack() string {
	on := reeveUpdates(readUpdates())
	if other := OtherUpdater(); on && other != "" {
		return other + " is on too"
	} else if on && !durable.Exists(timers+updatesTimer) {
		return updatesTimer + " is disabled"
	}
	return ""
}

func hasTimer() bool {
	return booted() && slices.ContainsFunc([]string{"/etc", "/usr/local/lib", "/usr/lib"}, func(prefix string) bool {
		return durable.Exists(prefix + "/systemd/system/" + updatesTimer)
	})
}

func checkUpdates(value string) error {
	if reeveUpdates(value) && !hasTimer() {
		return fault.Failed("cannot turn on automatic updates: they need systemd and reeve's service, which is not installed here").
			Then("Install reeve from its package, or with `sudo make install`.").Unchanged()
	}
	return nil
}

func checkUpdatesOnNixOS(value string) error {
	switch {
	case OtherUpdater() != "":
		return fault.Failed("cannot set automatic updates: your own configuration turns on %s, and reeve never overrides that", nixosAutoUpgrade).
			WithCode("nix-conflict").Then("Take %s.enable out there, and run `sudo nixos-rebuild switch`.", nixosAutoUpgrade).Unchanged()
	case value == "security":
		return fault.Failed("cannot take security fixes alone: on NixOS every package comes from one revision of nixpkgs").
			Then("Say `reeve set automatic updates to all`.").Unchanged()
	case !durable.Exists(updatesFile):
		return fault.Failed("cannot set automatic updates: they need reeve's service, which this system does not have").
			Then("Set services.reeve.enable = true, and run `sudo nixos-rebuild switch`.").Unchanged()
	}
	return nil
}

// writeUpdates turns the one updater off before it turns the other on.
func writeUpdates(ctx context.Context, value string) error {
	if !reeveUpdates(value) && hasTimer() {
		if err := tell(ctx, "systemctl", "disable", "--now", updatesTimer); err != nil {
			return err
		}
	}
	if value == UnattendedUpgrades {
		return errors.Join(durable.Remove(updatesFile), durable.Remove(aptOverride))
	}
	err := durable.Write(aptOverride, []byte(aptOverrideText), 0o644)
	if err == nil && OtherUpdater() != "" {
		err = errors.New("a file that apt reads after " + aptOverride + ", such as /etc/apt/apt.conf, keeps unattended-upgrades on")
	}
	if err == nil {
		err = errors.Join(durable.Mkdir(layout.Config, 0o755), durable.Write(updatesFile, []byte(value+"\n"), 0o644))
	}
	if err == nil && reeveUpdates(value) {
		err = tell(ctx, "systemctl", "enable", "--now", updatesTimer)
	}
	return err
}
