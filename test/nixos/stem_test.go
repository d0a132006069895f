package nixos_test

import (
	"strings"
	"testing"
)

func TestTheStemGuardsItself(t *testing.T) {
	m := withChannel(t)
	system := m.Must("readlink", "/run/current-system")

	m.try("Invariant3 it activates only a built system, by its canonical path", func(m machine, t *testing.T) {
		was := m.standing()
		m.Sh(`cp -r ` + system + ` /nix/store/00000000000000000000000000000000-unregistered; ln -s ` + system + ` /tmp/link`)
		for _, path := range []string{
			"/run/current-system", system + "/", system + "/.", "/nix/store/../store/" + system[len("/nix/store/"):], "--help", "",
			m.Must("readlink", system+"/sw"), m.Must("nix-store", "--add", "/tmp/link"), "/nix/store/00000000000000000000000000000000-unregistered",
		} {
			if _, failure := m.stem("nixos.activate", map[string]any{"system": path, "boot": true}); failure == nil {
				t.Errorf("%q was activated", path)
			}
		}
		m.isAsIt(was)
		if _, failure := m.stem("nixos.activate", map[string]any{"system": system}); failure != nil {
			t.Error(failure)
		}
	})

	m.try("Invariant13 it deletes neither the running generation nor the previous", func(m machine, t *testing.T) {
		m.Must("rm", "/run/booted-system")
		m.edit(`environment.etc.motd.text = "hi";`)
		for number, system := range []string{system, m.rebuild()} {
			if _, failure := m.stem("nixos.collect", map[string]any{"generations": []any{map[string]any{"number": number + 1, "system": system}}}); failure == nil {
				t.Errorf("generation %d was deleted", number+1)
			}
		}
		if got := m.generations(); got != "1 2" {
			t.Errorf("the generations are %s", got)
		}
	})

	m.try("the configuration is not evaluated with root's rights", func(m machine, t *testing.T) {
		m.Sh(`echo private >/etc/nixos/private; chmod 600 /etc/nixos/private`)
		m.edit(`environment.etc.copy.text = builtins.readFile ./private;`)
		m.reeve("plan set up printing").Exits(1).Says("/etc/nixos/private cannot be read without root")
		m.Must("chmod", "644", "/etc/nixos/private")
		m.reeve("plan set up printing").Exits(0)
	})

	m.try("the mounts of services.reeve.readOnlyPaths open one folder of a closed home", func(m machine, t *testing.T) {
		m.Write("/home/alice/modules/extra.nix", "{ }")
		m.Sh(`chmod 700 /home/alice; echo '{ imports = [ /home/alice/modules/extra.nix ]; }' >/etc/nixos/hardware-configuration.nix`)
		m.reeve("plan set up printing").Exits(1).Says("cannot be read without root")
		m.Must("systemd-run", "--wait", "--pipe", "-p", "TemporaryFileSystem=/home/alice:ro,mode=755", "-p", "BindReadOnlyPaths=/home/alice/modules",
			"reeve", "plan", "set", "up", "printing")
		m.Write("/etc/nixos/hardware-configuration.nix", "{ }")
	})

	m.try("a module that was rewritten by hand is not trusted", func(m machine, t *testing.T) {
		m.Write("/etc/nixos/.reeve/managed.nix", `{ system.build.reeve = "mine"; }`)
		m.reeve("plan set up printing").Exits(1).Says("rewritten by hand")
	})

	m.try("any text reaches Nix as text", quotingHolds)
	m.try("a folder's hash is Nix's", narHashAgrees)

	m.try("the import is added only where it is plainly safe", func(m machine, t *testing.T) {
		const module = "./.reeve/managed.nix"
		for text, want := range map[string]string{
			"{ imports = [ ./hardware-configuration.nix ]; }":                              "{ imports = [ " + module + " ./hardware-configuration.nix ]; }",
			"{\r\n imports = [\r\n  ./a.nix\r\n  ./hardware-configuration.nix\r\n ];\r\n}": "{\r\n imports = [\r\n  ./a.nix\r\n  " + module + "\r\n  ./hardware-configuration.nix\r\n ];\r\n}",
			"{ /* imports = [ ./hardware-configuration.nix ]; */ }":                        "",
			"{ a = '' imports = [ ./hardware-configuration.nix ]; ''; }":                   "",
			"{ imports = [ (import ./hardware-configuration.nix { }) ]; }":                 "",
			"{ disabledModules = [ ./hardware-configuration.nix ]; }":                      "",
			"{ imports = [ ./other.nix ]; }":                                               "",
		} {
			m.Write("/etc/nixos/configuration.nix", text)
			said := m.connect().Stdout
			got := m.Run("cat", "/etc/nixos/configuration.nix").Stdout
			if want == "" && (got != text || !strings.Contains(said, "by a relative path")) || want != "" && got != want {
				t.Errorf("%q became %q, and reeve said %s", text, got, said)
			}
		}
	})
}
