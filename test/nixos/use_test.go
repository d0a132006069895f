package nixos_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/core/stem/nixos"
	"reeve/test/product"
)

func TestRealNixpkgsTellsOptionsAndWhatPackagesNeed(t *testing.T) {
	m := withRealNixpkgs(t, "--bind-ro="+product.Root(t)+":/srv/reeve")
	want := map[string]nixos.Use{
		"inter": {Font: true}, "dejavu_fonts": {Font: true}, "nerd-fonts.hack": {Font: true}, "noto-fonts": {Font: true}, "corefonts": {Font: true},
		"tailscale": {Option: "services.tailscale.enable"}, "mariadb": {Option: "services.mysql.enable"}, "redis": {Option: "services.redis"},
		"virtualbox": {Option: "virtualisation.virtualbox.host.enable"}, "sway": {Option: "programs.sway.enable"},
		"python3Packages.requests": {Language: "python"}, "perlPackages.JSON": {Language: "perl"},
		"fontforge": {}, "fontconfig": {}, "git": {}, "tmux": {}, "yt-dlp": {}, "exiftool": {}, "ripgrep": {},
	}
	var names strings.Builder
	for name := range want {
		names.WriteString(`"` + name + `" `)
	}
	var got map[string]nixos.Use
	err := json.Unmarshal([]byte(m.Must("nix-instantiate", "--eval", "--strict", "--json", "--read-write-mode", "-I", "nixpkgs=/srv/nixpkgs", "-E", `
		with import <nixpkgs/nixos> { configuration = /etc/nixos/configuration.nix; };
		pkgs.lib.genAttrs [ `+names.String()+`] (attribute: import /srv/reeve/internal/core/stem/nixos/use.nix {
			inherit config options attribute;
			inherit (pkgs) lib;
			package = pkgs.lib.getAttrFromPath (pkgs.lib.splitString "." attribute) pkgs;
		})`)), &got)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}

	// nixpkgs defines EDITOR too, at a priority that loses.
	m.edit(`environment.variables.EDITOR = "vim"; users.users.alice.initialPassword = "sesame";`)
	m.reeve("show option environment.variables.EDITOR").Exits(0).Says(`"vim"`, "/etc/nixos/configuration.nix").Omits("programs/environment.nix")
	m.reeve("show option users.users.alice").Exits(0).Says("isNormalUser = true", "[redacted]").Omits("sesame")
	m.reeve("show option ssh password").Exits(0).Says("services.openssh.settings.PasswordAuthentication")
}
