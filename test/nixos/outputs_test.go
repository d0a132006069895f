package nixos_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/product"
)

// flakeOutputs is the flake on the bed's nixpkgs, with the stand-ins that realConfiguration has for what a copy lacks.
const flakeOutputs = `
	let
		inherit ((import /etc/nixos/configuration.nix { inherit pkgs; }).nixpkgs) overlays;
		pkgs = import <nixpkgs> { inherit overlays; };
		nixosSystem = { modules }: import <nixpkgs/nixos/lib/eval-config.nix> {
			system = null;
			modules = modules ++ [ { nixpkgs = { inherit overlays; }; documentation.nixos.enable = pkgs.lib.mkForce false; } ];
		};
		flake = (import /srv/reeve/flake.nix).outputs { nixpkgs = { lib = pkgs.lib // { inherit nixosSystem; }; legacyPackages.x86_64-linux = pkgs; }; };
		live = (nixosSystem { modules = [ /srv/reeve/packaging/nix/installer.nix { nixpkgs.hostPlatform = "x86_64-linux"; } ]; }).config;
	in `

func TestRealNixpkgsEvaluatesTheInstallerAndTheVMTest(t *testing.T) {
	m := withRealNixpkgs(t, "--bind-ro="+product.Root(t)+":/srv/reeve")
	evaluate := func(expression string) (text string) {
		out := m.Must("nix-instantiate", "--eval", "--json", "--read-write-mode", "-I", "nixpkgs=/srv/nixpkgs", "-E", flakeOutputs+expression)
		if err := json.Unmarshal([]byte(out), &text); err != nil {
			t.Fatal(err)
		}
		return text
	}
	for output, want := range map[string]string{"checks.x86_64-linux.vm": "-vm-test-run-reeve.drv", "packages.x86_64-linux.installer": "-linux.iso.drv"} {
		if got := evaluate("flake." + output + ".drvPath"); !strings.HasSuffix(got, want) {
			t.Errorf("%s is %s", output, got)
		}
	}

	// The template goes through Perl, as in nixos-generate-config, and must then be a system with reeve.
	m.Write("/srv/generate.pl", "print <<EOF;\n"+evaluate("live.system.nixos-generate-config.configuration")+"EOF\n")
	m.Sh(`mkdir /srv/new; cd /srv/new; perl /srv/generate.pl >configuration.nix; cp -r /srv/reeve reeve
		echo '{ nixpkgs.hostPlatform = "x86_64-linux"; boot.loader.systemd-boot.enable = true;
			fileSystems."/" = { device = "/dev/sda1"; fsType = "ext4"; }; }' >hardware-configuration.nix`)
	installed := evaluate(`with (nixosSystem { modules = [ /srv/new/configuration.nix ]; }).config; toString [
		system.build.toplevel.drvPath environment.interactiveShellInit systemd.sockets.reeve-keeper.wantedBy
		(if builtins.elem services.reeve.package live.system.extraDependencies then "on-the-image" else "")
	]`)
	for _, want := range []string{"-nixos-system-", "/bin/reeve-first-login", "sockets.target", "on-the-image"} {
		if !strings.Contains(installed, want) {
			t.Errorf("the installed system lacks %s:\n%s", want, installed)
		}
	}
}
