// Package nixos lays a bed out as NixOS is. Nix is real. The package set, in testdata, is a small one that builds with
// /bin/sh, and its switch-to-configuration is a stand-in.
package nixos

import (
	"path/filepath"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// daemon gives the bed a Nix that, as on NixOS, serves every account.
const daemon = `
	cat >/etc/nix/nix.conf <<-END
		sandbox = false
		substituters = file:///srv/cache
		require-sigs = false
		fsync-metadata = false
		flake-registry =
		experimental-features = nix-command flakes
		!include /run/current-system/etc/nix.conf
	END
	mkdir -p /srv/cache /nix/var/nix/daemon-socket
	chmod 755 /nix/var/nix/daemon-socket
	printf 'StoreDir: /nix/store\n' >/srv/cache/nix-cache-info
	nix-store --init
	systemctl stop nix-daemon.service
	systemctl restart nix-daemon.socket
`

// marks adds the marks of NixOS, and a copy of the package set to edit.
const marks = `
	touch /etc/NIXOS
	hostname bed
	mkdir -p /etc/nixos /nix/var/nix/gcroots
	ln -s /run/current-system /run/booted-system /nix/var/nix/gcroots
	cp -r /mnt/nixpkgs /srv/nixos
	sed -i "s/@system@/$(uname -m)-linux/" /srv/nixos/default.nix
	echo '{ }' >/etc/nixos/hardware-configuration.nix
	git config --system user.name owner
	git config --system user.email owner@localhost
`

// Configuration is the owner's first configuration.nix.
const Configuration = `{ pkgs, ... }:
{
  imports =
    [ # the results of the hardware scan
      ./hardware-configuration.nix
    ];
  users.users.alice.isNormalUser = true;
  environment.systemPackages = [ pkgs.htop ];
  # more
}
`

// Flag is the bed flag that shows testdata at /mnt.
func Flag(t testing.TB) string {
	return "--bind-ro=" + filepath.Join(product.Root(t), "test/nixos/testdata") + ":/mnt"
}

// LayOut gives a bed Nix, the marks of NixOS and a configuration, but no system yet.
func LayOut(b *bed.Bed) {
	b.Sh(daemon + marks)
	b.Write("/etc/nixos/configuration.nix", Configuration)
}

// Begin has a bed that is laid out follow a channel, and run its first system.
func Begin(b *bed.Bed) {
	Publish(b, "first")
	b.Sh(`nix-channel --add file:///srv/channel nixos; nix-channel --update`)
	Rebuild(b)
	b.Sh(`cp -P /run/current-system /run/booted-system`)
}

// Publish releases /srv/nixos as the channel.
func Publish(b *bed.Bed, revision string) {
	b.Sh(`mkdir -p /srv/channel; echo ` + revision + ` >/srv/nixos/.git-revision; tar -C /srv -cJf /srv/channel/nixexprs.tar.xz nixos`)
}

// Rebuild takes the three steps of `nixos-rebuild switch`, and returns the system.
func Rebuild(b *bed.Bed) string {
	return b.Sh(`
		if [ -e /etc/nixos/flake.nix ]; then
			system=$(cd /etc/nixos && runuser -u "$(stat -Lc %U .)" -- nix build --no-link --print-out-paths .#nixosConfigurations.bed.config.system.build.toplevel)
		else
			system=$(nix-build --no-out-link -I nixpkgs=/nix/var/nix/profiles/per-user/root/channels/nixos \
				-I nixos-config=/etc/nixos/configuration.nix '<nixpkgs/nixos>' -A config.system.build.toplevel)
		fi
		nix-env -p /nix/var/nix/profiles/system --set "$system"
		"$system/bin/switch-to-configuration" switch
		echo "$system"`)
}
