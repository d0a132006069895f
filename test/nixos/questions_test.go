package nixos_test

import (
	"strings"
	"testing"
)

func TestQuestionsAboutTheRunningSystem(t *testing.T) {
	m := withChannel(t)
	m.reeve("--yes install hello").Exits(0)
	for words, want := range map[string][]string{
		"package hello": {"1.0 (installed)", "Commands"},
		"files hello":   {"-hello-1.0/bin/hello"},
		"owner hello":   {"belongs to hello"},
		"why hello":     {"Change 1"},
		"installed":     {"hello"},
		"sources":       {"channel:nixos", "first"},
		"updates":       {"takes a build"},
		"reboot":        {"No reboot is due"},
		"generations":   {"booted", "running, boots next"},
		"history":       {"Install hello", "not listed on NixOS"},
	} {
		m.reeve("show " + words).Exits(0).Says(want...)
	}
	m.try("installs that would do nothing", idleInstalls)
	m.try("generations", generationsHaveTitles)
	m.try("options", optionsAreTold)
}

func idleInstalls(m machine, t *testing.T) {
	m.reeve("--yes install inter nginx python3Packages.requests").Exits(0).
		Says("add inter to fonts.packages", "services.nginx.enable = true", "Python will not import", "p.requests")
	if fonts := m.Must("cat", "/run/current-system/etc/fonts.conf"); !strings.HasSuffix(fonts, "-inter-4.1") || strings.Contains(fonts, " ") {
		t.Errorf("the system's fonts are %q", fonts)
	}
	m.reeve("status").Exits(0).Omits("generation", "not as reeve")
	m.reeve("plan install cowsay").Exits(0).Omits("nginx", "Python", "fonts")
	m.reeve("--yes undo").Exits(0)
	m.Sh(`test ! -s /run/current-system/etc/fonts.conf`)
	m.edit("services.nginx.enable = true;")
	m.reeve("plan install nginx").Exits(0).Omits("services.nginx.enable")
}

// Generations 2 and 4 are one system, which two changes made.
func generationsHaveTitles(m machine, t *testing.T) {
	lines := strings.Split(strings.TrimSpace(m.reeve("show generations").Exits(0).Stdout), "\n")
	for i, want := range []string{"26.05", "Install hello (change 1)", "(change 2)", "(change 3) [running, boots next]"} {
		if len(lines) != 4 || !strings.Contains(lines[i], want) || strings.Contains(lines[0], "change") {
			t.Fatalf("line %d should have %q:\n%s", i+1, want, strings.Join(lines, "\n"))
		}
	}
	m.reeve("show generations 1 and 3").Exits(0).Says("hello", "nginx", "1.28", "store paths").Omits("htop")
	m.reeve("show generations 4").Exits(0).Says("-  nginx").Omits("+  ")
	m.reeve("show generations 2 running").Exits(0).Says("the same system")
	m.As("bob", "reeve", "show", "--json", "generations", "1", "2").Exits(0).Says(`"name":"hello"`, `"title":"Install hello"`)
	m.reeve("show generations 1 9").Exits(2).Says("no generation 9")
	m.reeve("show generations 1").Exits(2).Says("no generation before 1")
}

func optionsAreTold(m machine, t *testing.T) {
	const token, registered = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "plain-words-0f-mine"
	m.Sh(`printf %s ` + registered + ` | reeve secret add mine`)
	m.edit(`users.users.bob = { password = "sesame"; description = "Bob ` + registered + `"; };`)
	m.edit(`services.nginx.appendConfig = "env ` + token + `";`)
	m.reeve("what is services.nginx.enable").Exits(0).
		Says("Nginx Web Server", "true", "/etc/nixos/configuration.nix", "boolean", "<nixpkgs/nixos/options.nix>")
	m.As("bob", "reeve", "show", "option", "services.nginx").Exits(0).Says("services.nginx.enable = true", "env [redacted]").Omits(token)
	m.reeve("show option users.users.bob").Exits(0).Says(`password = "[redacted]"`, "Bob ").Omits("sesame", registered)
	m.reeve("show --json option users.users.bob.password").Exits(0).Says(`"value":"[redacted]"`, `"set_in":["/etc/nixos/`).Omits("sesame")
	m.reeve("show option users.users.carol.password").Exits(0).Says("no such entry")
	m.reeve("show option web server").Exits(0).Says("services.nginx.enable").Omits("docker")
	m.reeve("show option services.ngnix.enable").Exits(0).Says("There is no option", "services.nginx.enable")
	m.reeve("show option ${abort}").Exits(0).Says("No option has")

	// The evaluator is not root, and an error that Nix cannot catch costs only the values.
	m.Sh(`echo closed-text >/etc/closed; chmod 600 /etc/closed`)
	m.edit(`users.users.dave.description = builtins.readFile /etc/closed;`)
	m.reeve("show option users.users.dave.description").Exits(0).Says("full name", "Values are left out", "without root").Omits("closed-text")
}
