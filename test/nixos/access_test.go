package nixos_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/nixos"
	"reeve/test/product"
)

func TestTheFirewallIsAFewOptions(t *testing.T) {
	product.Long(t)
	m := withChannel(t)
	module := func() product.Result { return m.Run("cat", "/etc/nixos/.reeve/managed.nix") }
	m.edit(`networking.firewall.allowedTCPPortRanges = [ { from = 8000; to = 8010; } ]; services.openssh = { enable = true; ports = [ 2222 ]; };`)
	m.rebuild()
	first := m.standing()

	m.reeve("--yes turn on the firewall and open port 443").Exits(0).Says("off → on", "port 443/tcp", "port 2222/tcp", "open for SSH")
	module().Says("networking.firewall.enable = true;", "networking.firewall.allowedTCPPorts = [ 2222 443 ];")
	m.reeve("--yes close port 8005").Exits(1).Says("the configuration opens it")
	m.reeve("--yes close port 443 and disable ssh root login").Exits(0).Says("- port 443/tcp")
	module().Says("allowedTCPPorts = [ 2222 ];", `services.openssh.settings.PermitRootLogin = "no";`)
	m.reeve("--yes undo").Exits(0).Says("+ port 443/tcp")
	m.reeve("--yes undo").Exits(0)
	m.isAsIt(first)
}

func TestRealNixpkgsTakesTheOptionsOfSSHAndTheFirewall(t *testing.T) {
	m := withRealNixpkgs(t)
	m.edit(`networking.firewall.allowedTCPPorts = [ 8080 ];`)
	m.importModule()
	result, failure := m.stem("nixos.evaluate", map[string]any{"state": map[string]any{
		"format": 1, "capabilities": map[string]any{"ssh-server": struct{}{}}, "ports": map[string]any{"443/tcp": struct{}{}, "53/udp": struct{}{}},
		"settings": map[string]string{"firewall": "on", "ssh-password-login": "off", "ssh-root-login": "off"},
	}})
	var e stem.Evaluation
	if err := json.Unmarshal(result, &e); failure != nil || err != nil {
		t.Fatal(failure, err)
	}
	for text, want := range map[string]bool{"22/tcp": true, "443/tcp": true, "8080/tcp": true, "53/udp": true, "53/tcp": false} {
		if port, _ := ident.ParsePort(text); e.Firewall().Opens(port) != want {
			t.Errorf("%s should be open: %v in %+v", text, want, e.Firewall())
		}
	}
	files := map[string]string{}
	for _, d := range e.Firewall().Definers {
		files[d.Port] = d.File
	}
	if files["8080/tcp"] != "/etc/nixos/configuration.nix" || !e.Firewall().On || len(e.Firewall().SSH) != 1 ||
		e.Options["services.openssh.settings.KbdInteractiveAuthentication"] != "false" || e.Units["sshd.service"] == "" || e.Units["firewall.service"] == "" {
		t.Errorf("got %+v and %v", e.Firewall(), e.Options)
	}
}
