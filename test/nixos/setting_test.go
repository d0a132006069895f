package nixos_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/product"
)

func TestSettingsAreTypedOptionsOfOneGeneration(t *testing.T) {
	product.Long(t)
	m := withChannel(t)
	first := m.standing()

	m.try("they come and go together", func(m machine, t *testing.T) {
		m.reeve("--yes set the hostname to atlas, set the language to en_GB and add 16M of swap").Exits(0).Says("atlas", "next boot")
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Omits("mkForce").Says(`networking.hostName = "atlas";`,
			`i18n.defaultLocale = "en_GB.UTF-8";`, `swapDevices = [ { "device" = "/var/lib/swapfile"; "size" = 16; } ];`)
		m.Run("cat", "/etc/hostname", "/etc/fstab").Omits("atlas", "swapfile") // the system writes those, not reeve
		m.reeve("undo --yes").Exits(0)
		m.isAsIt(first)
	})
	m.try("what NixOS cannot have is refused", func(m machine, t *testing.T) {
		m.reeve("--yes set the hostname to atlas.example.org").Exits(2).Says("networking.domain")
		m.reeve("--yes change my shell to zhs").Exits(2).Says("Did you mean zsh?")
		m.edit(`networking.hostName = "mine";`)
		m.reeve("--yes set the hostname to atlas").Exits(1).Says("/etc/nixos/configuration.nix sets networking.hostName")
	})
}

func TestRealNixpkgsTakesEverySetting(t *testing.T) {
	m := withRealNixpkgs(t)
	m.importModule()
	m.Must("sed", "-i", "1s/pkgs,/pkgs, lib,/", "/etc/nixos/configuration.nix")
	m.edit(`networking.hostName = lib.mkForce "mine"; environment.variables.EDITOR = lib.mkForce "ed";`)
	result, failure := m.stem("nixos.evaluate", map[string]any{"state": map[string]any{"format": 1, "settings": map[string]string{
		"timezone": "Asia/Tokyo", "time-sync": "off", "hostname": "atlas", "locale": "de_DE.UTF-8", "keyboard": "de(neo)", "editor": "vim",
		"browser": "firefox", "shell@alice": "zsh", "shell@root": "bash", "swap": "2G",
	}}})
	var e struct {
		Options  map[string]string   `json:"options"`
		Definers map[string][]string `json:"definers"`
		Units    map[string]string   `json:"units"`
	}
	if failure != nil || json.Unmarshal(result, &e) != nil {
		t.Fatalf("%v: %.200s", failure, result)
	}
	for option, want := range map[string]string{
		"time.timeZone": "Asia/Tokyo", "services.timesyncd.enable": "false", "i18n.defaultLocale": "de_DE.UTF-8",
		"services.xserver.xkb.variant": "neo", "console.useXkbConfig": "true", "environment.sessionVariables.BROWSER": "firefox",
		"xdg.mime.defaultApplications.x-scheme-handler/https": "firefox.desktop", "users.users.alice.shell": "zsh", "users.users.root.shell": "bash",
		"networking.hostName": "mine", "environment.variables.EDITOR": "ed",
	} {
		if e.Options[option] != want {
			t.Errorf("%s is %q, want %q", option, e.Options[option], want)
		}
	}
	for _, option := range []string{"networking.hostName", "environment.variables.EDITOR"} {
		if files := strings.Join(e.Definers[option], " "); !strings.Contains(files, "/etc/nixos/configuration.nix") {
			t.Errorf("%s is said to be set by %q", option, files)
		}
	}
	if e.Units["mkswap-var-lib-swapfile.service"] == "" {
		t.Error("no unit makes the swap file")
	}
}
