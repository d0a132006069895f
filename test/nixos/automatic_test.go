package nixos_test

import (
	"testing"

	"reeve/test/installed"
	"reeve/test/product"
)

// automatic stands in for the part of reeve's module that shows the setting, and has a service that one revision breaks.
const automatic = `{ config, ... }: {
  environment.etc.automatic-updates.text = config.services.reeve.automaticUpdates or "off";
  commands.web = if config.system.nixos.revision == "bad" then "/bin/false" else "/bin/sleep infinity";
}`

func TestAutomaticUpdatesMoveTheChannel(t *testing.T) {
	product.Long(t)
	m := unconnected(t, installed.Flag(t))
	m.Write("/etc/nixos/hardware-configuration.nix", automatic)
	m.connect()
	m.rebuild()
	m.Sh("dpkg --install " + installed.Package + "; ln -s /run/current-system/etc/automatic-updates /etc/reeve")
	m.reeve("--yes install hello").Exits(0)
	night := func(m machine) product.Result {
		m.Must("systemctl", "start", "reeve-updates")
		return m.reeve("status").Exits(0)
	}

	m.try("there is only all, and not beside system.autoUpgrade", func(m machine, t *testing.T) {
		m.reeve("--yes turn on automatic security updates").Exits(1).Says("one revision", "to all")
		m.Write("/etc/systemd/system/timers.target.wants/nixos-upgrade.timer", "")
		m.reeve("--yes turn off automatic updates").Exits(1).Says("system.autoUpgrade")
		m.Must("rm", "/etc/systemd/system/timers.target.wants/nixos-upgrade.timer")
		m.reeve("--yes turn on automatic updates").Exits(0).Says("moves the channel")
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Says(`services.reeve.automaticUpdates = "all";`)
	})
	m.try("a harmful revision is rolled back, once", func(m machine, t *testing.T) {
		was := m.standing()
		m.Write("/srv/nixos/release.nix", nextRelease)
		m.publish("bad")
		night(m).Says("leave out nixpkgs bad", "web.service")
		switches := m.Must("cat", "/var/log/switches")
		night(m).Says("leave out nixpkgs bad").Omits("no longer", "disabled")
		if m.isAsIt(was); m.Must("cat", "/var/log/switches") != switches {
			t.Error("it was tried again")
		}
	})
	m.try("the owner's pending edits are not activated", func(m machine, t *testing.T) {
		m.publish("better")
		m.edit(`environment.etc.motd.text = "hi";`)
		night(m).Says("pending edits")
		m.command("hello").Says("hello 1.0")
		m.Sh(`sed -i /motd/d /etc/nixos/configuration.nix`)
	})
	m.try("the next revision is taken, and stays out once it is undone", func(m machine, t *testing.T) {
		was := m.standing()
		night(m).Omits("leave out")
		m.command("hello").Says("hello 2.0")
		m.reeve("undo --yes").Exits(0)
		night(m).Says("you undid it")
		m.isAsIt(was)
	})
}
