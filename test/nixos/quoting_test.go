package nixos_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host/nixos"
)

// readBack has Nix evaluate modules, and say what it found in each place where text goes.
const readBack = `map (function:
  let
    module = function {
      config.users.users = builtins.listToAttrs (map (name: { inherit name; value.isNormalUser = true; }) state.capabilities.serial.accounts);
      options.nixpkgs.pkgs.isDefined = false;
      lib = import /mnt/nixpkgs/lib.nix;
      pkgs = { hello = null; fetchurl = source: source; appimageTools.wrapType2 = image: image; };
    };
    state = builtins.fromJSON module.system.build.reeve;
    image = builtins.elemAt module.environment.systemPackages 1;
  in {
    texts = [ (builtins.head state.packages.hello) state.appimages."a/b".name
      (builtins.head module.nixpkgs.config.allowUnfreePackages) (builtins.head module.users.groups.dialout.members) ];
    inherit (image.src) url;
    inherit (image) version;
  })`

// quotingHolds puts generated text, rich in what Nix treats specially, through the real evaluator.
func quotingHolds(m machine, t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		`"`, `\`, `${`, `$`, `$${`, `\${`, `''`, `''${`, `}`, "\n", "\r", "\r\n", "\t", `\n`, `#`, `/*`, `%s`, `${abort "run"}`, `"; a = "`,
	}))
	hello, _ := action.ParsePackage("hello")
	repository, _ := action.ParseRepository("a/b")
	var texts, urls []string
	var modules strings.Builder
	for seed := range 300 {
		text := strings.ReplaceAll(strings.Join(rapid.SliceOfN(piece, 1, 8).Example(seed), ""), "\x00", "")
		url := "https://example.org/" + strings.Map(func(r rune) rune { return max(r, '!') }, text)
		module, err := nixos.Module(genome.Genome{
			Packages:     map[action.Package]genome.Want{hello: {Unfree: []string{text}}},
			Capabilities: map[action.Capability]genome.Grant{"serial": {Accounts: []string{text}}},
			AppImages:    map[action.Repository]genome.AppImage{repository: {URL: url, Name: text, Version: text, Hash: "sha256-" + strings.Repeat("A", 43) + "="}},
		})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		texts, urls = append(texts, text), append(urls, url)
		fmt.Fprintf(&modules, "(%s)\n", module)
	}
	m.Write("/tmp/modules.nix", readBack+" [\n"+modules.String()+"]")
	var got []struct {
		Texts        []string
		URL, Version string
	}
	out := m.Must("nix-instantiate", "--eval", "--strict", "--json", "/tmp/modules.nix")
	if err := json.Unmarshal([]byte(out), &got, json.MatchCaseInsensitiveNames(true)); err != nil || len(got) != len(texts) {
		t.Fatalf("%d answers: %v", len(got), err)
	}
	for i, text := range texts {
		if !slices.Equal(got[i].Texts, []string{text, text, text, text}) || got[i].URL != urls[i] || strings.ContainsAny(got[i].Version, "\"'`$\\ \n;(/") {
			t.Errorf("%q came back as %q", text, got[i])
		}
	}
}
