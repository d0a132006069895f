package nixos_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reeve/internal/core/host"
)

func TestChangesWithAChannel(t *testing.T) {
	m := withChannel(t)
	first := m.standing()

	m.try("a plan needs no root, says what is built and fetched, and changes nothing", func(m machine, t *testing.T) {
		m.Sh(`path=$(nix-build --no-out-link /nix/var/nix/profiles/per-user/root/channels/nixos -A cached)
			nix copy --to file:///srv/cache?compression=zstd $path; nix-store --delete $(nix-store -qR $path)`)
		facts := m.plan("install cached and hello")
		want := []host.Package{{Name: "cached", Version: "2.0"}, {Name: "hello", Version: "1.0", Summary: "Says hello"}, {Name: "libcached", Version: "0.9"}}
		if diff := cmp.Diff(want, facts.Add); diff != "" || !slices.Equal(facts.Build, []string{"hello-1.0"}) || len(facts.Pending) > 0 || facts.Reboot != "" {
			t.Errorf("%s\n%+v", diff, facts)
		}
		// libcached holds 588,895 bytes, and Nix rounds to a hundredth of a MiB.
		if facts.DiskBytes < 580_000 || facts.DiskBytes > 600_000 || facts.DownloadBytes <= 0 || facts.DownloadBytes >= facts.DiskBytes {
			t.Errorf("download %d, disk %d", facts.DownloadBytes, facts.DiskBytes)
		}
		m.As("bob", "env", "HOME=/home/bob", "reeve", "plan", "install", "hello").Exits(0).Says("+ hello", "built from source")
		m.isAsIt(first)
	})

	m.try("install makes the generation that nixos-rebuild would, and undo the one before", func(m machine, t *testing.T) {
		m.reeve("--yes install hello and tools.jq").Exits(0)
		m.command("hello").Says("hello 1.0")
		system := m.Must("readlink", "/run/current-system")
		if got, want := m.Must("tail", "-n2", "/var/log/switches"), "test "+system+"\nboot "+system; got != want {
			t.Errorf("the switches were\n%s", got)
		}
		if rebuilt := m.rebuild(); rebuilt != system {
			t.Errorf("reeve built %s, and nixos-rebuild %s", system, rebuilt)
		}
		m.reeve("status").Exits(0).Says("hello", "1.0", "tools.jq", "1.8")
		m.reeve("undo --yes").Exits(0).Says("- hello")
		m.isAsIt(first)
		if got := m.generations(); got != "1 2 3" || m.Must("ls", "/nix/var/nix/gcroots/reeve") != "" {
			t.Errorf("the generations are %s, or a root is left", got)
		}
	})

	m.try("a refusal is one sentence, and leaves all as it was", func(m machine, t *testing.T) {
		m.reeve("--yes install unbuildable").Exits(1).Says("the build of unbuildable-1 failed", "nix-store --read-log")
		m.reeve("--yes remove htop").Exits(1).Says("your own configuration installs it")
		m.reeve("--yes remove cowsay").Exits(0).Says("cowsay is not installed")
		m.reeve("--yes hold htop").Exits(1).Says("one revision of nixpkgs")
		m.reeve("--yes install security updates only").Exits(1).Says("one revision of nixpkgs")
		m.reeve("--yes adopt what I have installed").Exits(1).Says("already declared")
		m.Run("flock", "/run/nixos/switch-to-configuration.lock", "reeve", "--yes", "install", "hello").Exits(1).Says("another switch is under way")
		m.isAsIt(first)
	})

	m.try("each unfree package needs its own consent", func(m machine, t *testing.T) {
		if got := m.plan("install studio").Unfree; !slices.Equal(got, []string{"codec", "studio"}) {
			t.Errorf("the consents asked are %v", got)
		}
		m.reeve("--yes install studio").Exits(4)
		m.reeve("--yes --allow-unfree install studio").Exits(0)
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Says(`[ "codec" "studio" ]`).Omits("allowUnfree =")
		m.reeve("--yes remove studio").Exits(0)
		m.isAsIt(first)
	})

	m.try("the time zone and a package are one generation, and undo brings back a zone that was set by hand", func(m machine, t *testing.T) {
		m.Must("ln", "-sfn", "/usr/share/zoneinfo/Europe/Oslo", "/etc/localtime")
		m.reeve("--yes install hello and set the time zone to Asia/Tokyo").Exits(0).Says("+ hello", "Europe/Oslo", "Asia/Tokyo")
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Says(`time.timeZone = "Asia/Tokyo";`, `pkgs."hello"`)
		m.Run("readlink", "/etc/localtime").Says("Asia/Tokyo")
		m.reeve("--yes remove hello and hold htop").Exits(1).Says("one revision of nixpkgs")
		m.reeve("undo --yes").Exits(0).Says("- hello", "Europe/Oslo")
		m.Run("readlink", "/etc/localtime").Says("Europe/Oslo")
		m.isAsIt(first)
	})

	m.try("the owner's own time zone is never overridden", func(m machine, t *testing.T) {
		m.edit(`time.timeZone = "Europe/Oslo";`)
		m.reeve("--yes set the time zone to Asia/Tokyo").Exits(1).Says("/etc/nixos/configuration.nix sets time.timeZone")
		m.Must("sed", "-i", "s/time.timeZone/time.forcedZone/", "/etc/nixos/configuration.nix")
		m.reeve("--yes set the time zone to Asia/Tokyo").Exits(1).Says("forces time.timeZone")
		m.Write("/etc/nixos/configuration.nix", m.Must("grep", "-v", "forcedZone", "/etc/nixos/configuration.nix")+"\n")
		m.isAsIt(first)
	})

	m.try("a boot loader that fails takes the whole change back", func(m machine, t *testing.T) {
		// Only the new system's entry does not fit.
		m.Write("/boot/full", m.Must("readlink", "/run/current-system"))
		m.reeve("--yes install hello").Exits(1).Says("Failed to install bootloader")
		m.Must("rm", "/boot/full")
		m.isAsIt(first)
	})
}

func TestTheOwnerAlsoActsOnTheMachine(t *testing.T) {
	m := withChannel(t)

	m.try("pending edits are shown apart from the change", func(m machine, t *testing.T) {
		m.Must("cp", "/etc/nixos/configuration.nix", "/root")
		m.Must("sed", "-i", "s/pkgs.htop/pkgs.cowsay/", "/etc/nixos/configuration.nix")
		m.edit(`environment.etc.motd.text = "hi"; commands.clock = "/bin/sleep infinity";`)
		facts := m.plan("install hello")
		want := []string{"remove htop 3.4", "add the unit clock.service", "add /etc/motd", "add cowsay 3.8",
			"perhaps settings that cannot be listed, such as accounts or boot"}
		if diff := cmp.Diff(want, facts.Pending); diff != "" || len(facts.Add) != 1 || len(facts.Remove) != 0 {
			t.Errorf("%s\n%+v", diff, facts)
		}
		m.Must("cp", "/root/configuration.nix", "/etc/nixos")
	})

	m.try("an edit after the review makes it stale", func(m machine, t *testing.T) {
		m.Write("/run/edit.exp", `spawn reeve install hello
			expect -timeout 120 "Apply?"; exec sed -i {$a# edited} /etc/nixos/configuration.nix; send "y\r"; expect -timeout 120 eof`)
		m.Run("expect", "/run/edit.exp").Says("has changed since")
		m.command("hello").Exits(127)
	})

	m.try("a system that does not hold the reviewed state is not used", func(m machine, t *testing.T) {
		m.edit(`environment.etc."reeve-managed.json".forced = builtins.toJSON { format = 1; };`)
		was := m.standing()
		m.reeve("--yes install hello").Exits(1).Says("does not hold the state that was reviewed")
		m.isAsIt(was)
		m.Must("cp", "/root/configuration.nix", "/etc/nixos")
	})

	m.try("a group goes only to a declared account, and an unrelated failed unit is no verdict", func(m machine, t *testing.T) {
		m.Run("env", "SUDO_UID=1001", "reeve", "--yes", "set", "up", "docker").Exits(1).Says("declares no normal user bob")
		m.Run("systemd-run", "--wait", "--unit=unrelated", "false").Exits(1)
		m.reeve("--yes set up docker").Exits(0).Says("virtualisation.docker.enable", "group docker", "amounts to root", "unrelated.service")
		m.Run("cat", "/run/current-system/etc/members").Says("docker:alice")
		m.Sh(`systemctl is-active docker; systemctl reset-failed`)
	})

	m.try("only a capability's unit can be disabled", func(m machine, t *testing.T) {
		m.reeve("--yes disable the unrelated service").Exits(1).Says("your configuration says what starts at boot")
		m.reeve("--yes stop docker from starting at boot").Exits(0).Says("turn the whole capability docker off", "~ docker.service")
		m.Run("systemctl", "is-active", "docker").Says("inactive")
	})

	m.try("an outside rollback is noticed, and can be followed", func(m machine, t *testing.T) {
		m.reeve("--yes install hello").Exits(0)
		m.Sh(`nix-env -p /nix/var/nix/profiles/system --rollback; /nix/var/nix/profiles/system/bin/switch-to-configuration switch`)
		rolledBack := m.Must("readlink", "/run/current-system")
		m.reeve("status").Says("The running generation lacks hello.")
		m.reeve("--yes install cowsay").Exits(1).Says("reeve follow")
		m.reeve("--yes follow").Exits(0).Says("forget hello")
		m.reeve("status").Omits("hello")
		if rebuilt := m.rebuild(); rebuilt != rolledBack {
			t.Errorf("the module now gives %s, not %s", rebuilt, rolledBack)
		}
	})

	m.try("a change on trial leaves the boot default alone until it is kept", func(m machine, t *testing.T) {
		was := m.Must("cat", "/boot/default")
		m.reeve("--yes --trial 1h install cowsay").Exits(0)
		m.command("cowsay").Exits(0)
		if m.Must("cat", "/boot/default") != was || m.Must("readlink", "-f", "/nix/var/nix/profiles/system") != was {
			t.Error("the boot default has moved")
		}
		m.reeve("keep").Exits(0)
		if m.Must("cat", "/boot/default") != m.Must("readlink", "/run/current-system") {
			t.Error("the boot default has not moved")
		}
	})

	// A power cut during a trial boots the old system, and the module must go back to match.
	was := m.standing()
	m.reeve("--yes --trial 1h install hello").Exits(0)
	m.Crash()
	m.Sh(`ln -s "$(cat /boot/default)" /run/current-system`)
	m.reeve("history").Exits(0).Says("rolled")
	m.isAsIt(was)
}
