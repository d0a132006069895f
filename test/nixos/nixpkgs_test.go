package nixos_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/genome"
	"reeve/internal/core/host/nixos"
)

const realConfiguration = `{ pkgs, ... }:
{
  imports = [ ./hardware-configuration.nix ];
  boot.loader.systemd-boot.enable = true;
  fileSystems."/" = { device = "/dev/sda1"; fsType = "ext4"; };
  users.users.alice.isNormalUser = true;
  documentation.nixos.enable = false;
  system.stateVersion = "26.05";
  nixpkgs.overlays = [
    # Which packages nixpkgs refuses changes by the week; how it refuses them does not.
    (_: old: builtins.mapAttrs (pname: attrs: old.stdenvNoCC.mkDerivation ({ inherit pname; version = "1"; } // attrs)) {
      wreck.meta.broken = true;
      leaky.meta.knownVulnerabilities = [ "CVE-2099-1" ];
      alien.meta.platforms = [ "aarch64-darwin" ];
      codec.meta.license = old.lib.licenses.unfree;
      player.buildInputs = [ pkgs.codec ];
    })
    # A copy may lack the generated list of Haskell packages, of which a system uses a few as tools.
    (_: old: old.lib.optionalAttrs (!builtins.pathExists (old.path + "/pkgs/development/haskell-modules/hackage-packages.nix"))
      (old.lib.genAttrs [ "shellcheck" "shellcheck-minimal" "pandoc" ] (_: old.hello // { compiler.bootstrapAvailable = false; })))
  ];
  # more
}
`

// settled is what the owner must say for all capabilities to stand together:
// Flatpak needs a desktop's portal, and GNOME Keyring brings a second SSH agent.
const settled = `services.gnome.gcr-ssh-agent.enable = false; xdg.portal = { enable = true; extraPortals = [ pkgs.xdg-desktop-portal-gtk ]; config.common.default = "*"; };`

// withRealNixpkgs boots a machine on the nixpkgs that REEVE_NIXPKGS names.
// Where that copy has modules commented out of its list, the bed sees them all.
func withRealNixpkgs(t *testing.T, flags ...string) machine {
	nixpkgs := os.Getenv("REEVE_NIXPKGS")
	if nixpkgs == "" {
		t.Skip("set REEVE_NIXPKGS to a copy of nixpkgs to evaluate against it, which takes minutes")
	}
	const list = "/nixos/modules/module-list.nix"
	text, err := os.ReadFile(nixpkgs + list)
	if err != nil {
		t.Fatal(err)
	}
	whole := filepath.Join(t.TempDir(), "module-list.nix")
	if err := os.WriteFile(whole, regexp.MustCompile(`(?m)^( *)#(\./)`).ReplaceAll(text, []byte("$1$2")), 0o644); err != nil {
		t.Fatal(err)
	}
	m := boot(t, append(flags, "--bind-ro="+nixpkgs+":/srv/nixpkgs", "--bind-ro="+whole+":/srv/nixpkgs"+list)...)
	m.Sh(`mkdir -p /nix/var/nix/profiles/per-user/root/channels; ln -s /srv/nixpkgs /nix/var/nix/profiles/per-user/root/channels/nixos`)
	m.Write("/etc/nixos/configuration.nix", realConfiguration)
	return m
}

func (m machine) writeModule(g genome.Genome) {
	text, err := nixos.Module(g)
	if err != nil {
		m.t.Fatal(err)
	}
	m.Write("/etc/nixos/.reeve/managed.nix", text)
}

func (m machine) importModule() {
	m.writeModule(genome.Genome{})
	m.Must("sed", "-i", "s|imports = \\[|& ./.reeve/managed.nix|", "/etc/nixos/configuration.nix")
}

// nixos runs Nix on the system as nixos-rebuild names it.
func (m machine) nixos(args ...string) string {
	return m.Must(append([]string{"nix-instantiate", "<nixpkgs/nixos>", "-I", "nixos-config=/etc/nixos/configuration.nix",
		"-I", "nixpkgs=/nix/var/nix/profiles/per-user/root/channels/nixos"}, args...)...)
}

type evaluation struct {
	Needs      struct{ Name, Attribute string }
	Derivation string
	Packages   []string
	Units      map[string]string
	Restarting []string
	Boot       map[string]string
	Estimate   struct{ Build []string }
	Warnings   []string
}

func (m machine) evaluate(state map[string]any, estimate bool) (e evaluation, failure *fault.Error) {
	m.t.Helper()
	state["format"] = 1
	result, failure := m.stem("nixos.evaluate", map[string]any{"state": state, "estimate": estimate, "accounts": []string{"alice"}})
	if failure == nil {
		if err := json.Unmarshal(result, &e, json.MatchCaseInsensitiveNames(true)); err != nil {
			m.t.Fatal(err)
		}
	}
	return e, failure
}

func TestRealNixpkgsEvaluatesEveryCapability(t *testing.T) {
	m := withRealNixpkgs(t)
	m.edit(settled)
	without := m.nixos("-A", "system")
	m.importModule()
	if with := m.nixos("-A", "system"); with != without {
		t.Errorf("the empty module changes the system from %s to %s", without, with)
	}

	g := genome.Genome{}.Clone()
	for _, row := range capability.All() {
		g.Capabilities[action.Capability(row.Name)] = genome.Grant{Accounts: []string{"alice", "nobody-here"}}
	}
	ripgrep, _ := action.ParsePackage("ripgrep")
	repository, _ := action.ParseRepository("owner/Editor")
	g.Packages[ripgrep] = genome.Want{}
	g.AppImages[repository] = genome.AppImage{
		URL: "https://github.com/owner/Editor/releases/download/v1/Editor.AppImage", Version: "v1 $(beta)", Size: 1,
		Hash: "sha256-" + strings.Repeat("A", 43) + "=", Architecture: "x86_64", Name: "Editor",
	}
	g.CacheKeys["ours-1"] = genome.CacheKey{Key: strings.Repeat("A", 43) + "="}
	e, failure := m.evaluate(map[string]any{
		"packages": map[string][]string{"ripgrep": {}}, "capabilities": g.Capabilities, "appimages": g.AppImages, "cache_keys": g.CacheKeys,
	}, true)
	if failure != nil || e.Derivation == "" {
		t.Fatalf("%+v, %+v", failure, e.Needs)
	}
	m.writeModule(g)
	if written := m.nixos("-A", "system"); written != e.Derivation {
		t.Errorf("the plan has %s, and nixos-rebuild would build %s", e.Derivation, written)
	}

	keys := m.nixos("--eval", "--strict", "--json", "-A", "config.nix.settings.trusted-public-keys")
	if !strings.HasPrefix(keys, `["cache.nixos.org-1:`) || !strings.HasSuffix(keys, `,"ours-1:`+g.CacheKeys["ours-1"].Key+`"]`) {
		t.Errorf("the trusted keys are %s", keys)
	}

	var members map[string][]string
	groups := m.Must("nix-instantiate", "--eval", "--strict", "--json", "-I", "nixpkgs=/srv/nixpkgs", "-E",
		`builtins.mapAttrs (_: group: group.members) (import <nixpkgs/nixos> { configuration = /etc/nixos/configuration.nix; }).config.users.groups`)
	if err := json.Unmarshal([]byte(groups), &members); err != nil {
		t.Fatal(err)
	}
	for _, row := range capability.All() {
		for _, unit := range row.NixOS.Units {
			if e.Units[unit] == "" {
				t.Errorf("%s: no module defines %s", row.Name, unit)
			}
		}
		for _, group := range row.NixOS.Groups {
			if !slices.Contains(members[group], "alice") || slices.Contains(members[group], "nobody-here") {
				t.Errorf("%s: the members of %s are %v", row.Name, group, members[group])
			}
		}
	}
	built := strings.Join(e.Estimate.Build, "\n")
	for name, fromSource := range map[string]bool{"-ripgrep-": true, "-system-path.drv": false, "-etc.drv": false, "-unit-": false, "-nixos-system-": false} {
		if strings.Contains(built, name) != fromSource {
			t.Errorf("%s counts as built from source: %v", name, !fromSource)
		}
	}
	if !strings.Contains(fmt.Sprint(e.Packages), "-editor-v1beta") || len(e.Boot) != 3 {
		t.Errorf("packages %v, boot %v", e.Packages, e.Boot)
	}
	if !slices.Contains(e.Restarting, "nscd.service") || slices.Contains(e.Restarting, "dbus.service") {
		t.Errorf("the services that restart are %v", e.Restarting)
	}
}

func TestRealNixpkgsRefusalsBecomeOneSentence(t *testing.T) {
	m := withRealNixpkgs(t)
	install := func(name string, consents ...string) map[string]any {
		return map[string]any{"packages": map[string][]string{name: consents}}
	}
	refused := func(state map[string]any, code, text string) {
		t.Helper()
		_, failure := m.evaluate(state, false)
		if failure == nil || failure.Code != code || !strings.Contains(failure.Message, text) || failure.Remedy == "" {
			t.Errorf("want %s with %q, got %#v", code, text, failure)
		} else {
			t.Logf("%s / %s", failure.Message, failure.Remedy)
		}
	}
	m.writeModule(genome.Genome{})
	refused(install("hello"), "nixos-unimported", "does not import .reeve/managed.nix")
	m.importModule()
	refused(install("no-such-thing"), "nix-missing", "cannot use no-such-thing")
	refused(install("lib"), "nix-missing", "cannot use lib")
	refused(install("wreck"), "nix-broken", "as broken")
	refused(install("leaky"), "nix-insecure", "as insecure (CVE-2099-1)")
	refused(install("alien"), "nix-platform", "not available")

	aliases, err := os.ReadFile(os.Getenv("REEVE_NIXPKGS") + "/pkgs/top-level/aliases.nix")
	if err != nil {
		t.Fatal(err)
	}
	renamed := regexp.MustCompile(`(?m)^  (\w+) = throw "'\w+' has been renamed to/replaced by '([\w-]+)'"`).FindSubmatch(aliases)
	refused(install(string(renamed[1])), "nix-renamed", "renamed it to "+string(renamed[2]))
	if old := regexp.MustCompile(`(?m)^  ([a-z]\w+) = warnAlias "'\w+' has been renamed to '`).FindSubmatch(aliases); old != nil {
		if e, failure := m.evaluate(install(string(old[1])), false); !strings.Contains(fmt.Sprint(e.Warnings), "has been renamed") {
			t.Errorf("%s: warnings %v, %v", old[1], e.Warnings, failure)
		}
	}

	for _, name := range []string{"codec", "player"} {
		if e, failure := m.evaluate(install(name), false); e.Needs.Name != "codec" || e.Needs.Attribute != name {
			t.Errorf("%s needs %+v, %v", name, e.Needs, failure)
		}
	}
	if e, failure := m.evaluate(install("player", "codec"), false); e.Derivation == "" {
		t.Errorf("consent is not enough: %+v, %v", e.Needs, failure)
	}

	setup := func(name string) map[string]any {
		return map[string]any{"capabilities": map[string]any{name: struct{}{}}}
	}
	refused(setup("flatpak"), "nix-assertion", "XDG Desktop Portals")
	m.edit("virtualisation.docker.enable = false;")
	refused(setup("docker"), "nix-conflict", "sets virtualisation.docker.enable to another value")
	m.edit("environment.systemPackages = [ pkgs.codec ];")
	refused(install("hello"), "nix-unfree", "has an unfree licence")
}

func TestRealNixpkgsAcceptsEachCapabilityAlone(t *testing.T) {
	m := withRealNixpkgs(t)
	m.importModule()
	for _, row := range capability.All() {
		m.writeModule(genome.Genome{Capabilities: map[action.Capability]genome.Grant{action.Capability(row.Name): {Accounts: []string{"alice"}}}})
		// A group that only reeve's module defines would exist, and open nothing.
		out := m.Must("nix-instantiate", "--eval", "--strict", "--json", "-I", "nixpkgs=/srv/nixpkgs", "-E", `
			with import <nixpkgs/nixos> { configuration = /etc/nixos/configuration.nix; };
			map (a: a.message) (builtins.filter (a: !a.assertion) config.assertions)
			++ builtins.filter (group: builtins.length (builtins.filter (d: d ? ${group}) options.users.groups.definitions) < 2)
				(builtins.fromJSON ''`+quoted(row.NixOS.Groups)+`'')`)
		if out != "[]" && row.Name != "flatpak" {
			t.Errorf("%s: %s", row.Name, out)
		}
	}
}

func quoted(words []string) string {
	text, _ := json.Marshal(words)
	return string(text)
}
