package nixos_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"
)

// keep saves the configuration, for restore to put back.
func (m machine) keep() (restore func()) {
	text := m.Must("cat", "/etc/nixos/configuration.nix") + "\n"
	return func() { m.Write("/etc/nixos/configuration.nix", text) }
}

func TestAChangeBesideTheOwnersConfiguration(t *testing.T) {
	m := withChannel(t)
	m.edit(`users.users.bob.isNormalUser = true; users.users.alice.packages = [ pkgs.cowsay ];`)
	m.edit(`home-manager.users.alice.home.packages = [ pkgs.tools.jq ];`)
	m.edit(`commands = { reeve-keeper = "/bin/sleep infinity"; zulu = "/bin/sleep infinity"; };`)
	m.rebuild()
	restore, was := m.keep(), m.standing()

	m.try("a system without reeve's service is refused", func(m machine, t *testing.T) {
		m.Must("sed", "-i", "s/reeve-keeper/other/", "/etc/nixos/configuration.nix")
		m.reeve("--yes install hello").Exits(1).Says("without reeve's service")
		m.reeve("--yes rebuild").Exits(1).Says("without reeve's service")
		restore()
		m.isAsIt(was)
	})

	m.try("each removal among many pending edits is named, and needs a person", func(m machine, t *testing.T) {
		m.Must("sed", "-i", "s/pkgs.htop//; s/pkgs.cowsay//; s/users.users.bob.isNormalUser = true;//; s/zulu = [^;]*;//", "/etc/nixos/configuration.nix")
		for i := range 30 {
			m.edit(fmt.Sprintf(`environment.etc.a%d.text = "a";`, i))
		}
		want := []string{"cowsay 3.8", "htop 3.4", "the account bob", "the unit zulu.service"}
		if got := slices.Sorted(slices.Values(m.plan("install hello").Drops)); !slices.Equal(got, want) {
			t.Errorf("these go: %q", got)
		}
		m.reeve("--yes install hello").Exits(4).Says("needs a person", "remove the account bob", "remove htop 3.4")
		restore()
		m.isAsIt(was)
	})

	m.try("a pending edit of SSH or the firewall counts as a change to them", func(m machine, t *testing.T) {
		for line, want := range map[string]bool{`environment.etc.motd.text = "hi";`: false, `commands.firewall = "/bin/sleep infinity";`: true} {
			m.edit(line)
			if install, rebuild := m.plan("install hello").Access, m.plan("rebuild").Access; install != want || rebuild != want {
				t.Errorf("after %s, an install says %v and a rebuild %v", line, install, rebuild)
			}
			restore()
		}
	})

	m.try("a package in a person's profile is installed", func(m machine, t *testing.T) {
		m.reeve("is cowsay installed").Exits(0).Says("cowsay 3.8 is installed for alice")
		m.reeve("--yes install cowsay").Exits(0).Says("already installed", "alice's own profile")
		m.reeve("--yes remove cowsay").Exits(1).Says("your own configuration installs it")
		m.reeve("show installed").Exits(0).Says("cowsay", "jq").Omits("home-manager-path")
		m.Sh(`ln -s "$(readlink /run/current-system/etc/profiles/per-user/alice)" /home/bob/.nix-profile`)
		m.Run("env", "SUDO_UID=1001", "reeve", "--yes", "install", "cowsay").Exits(0).Says("bob's own profile")
		m.reeve("status").Says("reeve rebuild").Omits("adopt")
		m.isAsIt(was)
	})

	m.try("an activation script that fails is named, also where the running system has it", func(m machine, t *testing.T) {
		m.edit(`system.activationScripts.mounts = "test ! -e /run/fail || { echo no such share; false; }";`)
		m.rebuild()
		was := m.standing()
		m.Sh(`touch /run/fail; systemd-run --wait --unit=unrelated false || true`) // the failed unit turns the status from 2 to 4
		m.reeve("--yes install hello").Exits(1).Says("was rolled back", "script mounts (no such share) failed", "not the cause").Omits("polkit")
		m.isAsIt(was)
		m.Sh(`rm /run/fail; systemctl reset-failed`)
		restore()
	})

	m.try("doctor evaluates", func(m machine, t *testing.T) {
		m.reeve("doctor").Says("configuration evaluates")
		m.Write("/home/alice/extra.nix", "{ }")
		m.Sh(`chmod 700 /home/alice; echo '{ imports = [ /home/alice/extra.nix ]; }' >/etc/nixos/hardware-configuration.nix`)
		m.reeve("doctor").Exits(1).Says("cannot be read without root", "readOnlyPaths")
	})
}

func TestASwitchAndAnEvaluationOutlastWhatTheyRestOn(t *testing.T) {
	product.Long(t)
	m := withChannel(t)
	restore := m.keep()

	m.try("the switch finishes though the stem is killed", func(m machine, t *testing.T) {
		first := m.Must("readlink", "/run/current-system")
		m.edit(`system.activationScripts.slow = "touch /run/begun; while test -e /run/hold; do sleep 0.1; done";`)
		second := m.rebuild()
		m.Must(first+"/bin/switch-to-configuration", "test")
		m.Write("/run/stem/request.json", `{"operation":"nixos.activate","parameters":{"system":"`+second+`"}}`)
		m.Sh(`rm /run/begun; touch /run/hold; cd /run/stem; chmod -R go= .
			/opt/reeve/reeve-stem >/dev/null 2>&1 & stem=$!
			timeout 120 sh -c 'until test -e /run/begun; do sleep 0.1; done'
			kill -9 $stem $(cat /proc/$stem/task/*/children); wait $stem || true; rm /run/hold
			flock /run/nixos/switch-to-configuration.lock true`)
		m.Run("cat", "/var/log/finished").Says("test " + second)
		restore()
		m.rebuild()
	})

	m.try("a download without a hash is made once, and root's copy serves offline", func(m machine, t *testing.T) {
		m.Sh(`mkdir -p /srv/www/extra; cd /srv/www; echo '{ }' >extra/default.nix; tar -czf a.tar.gz extra; cp a.tar.gz b.tar.gz
			systemd-run --unit=www /opt/tests call serve; timeout 60 sh -c 'until test -e /run/served; do sleep 0.1; done'`)
		fetching := func(name string) {
			m.Write("/etc/nixos/hardware-configuration.nix", `import (fetchTarball "http://127.0.0.1:8099/`+name+`")`)
		}
		fetching("a.tar.gz")
		m.plan("install hello")
		m.plan("install cowsay")
		if got := m.Must("cat", "/run/served"); got != "/a.tar.gz" {
			t.Errorf("these were downloaded: %s", got)
		}
		fetching("b.tar.gz")
		m.rebuild()
		m.Must("systemctl", "stop", "www")
		m.plan("install hello")
	})

	m.try("doctor says that the daemon does not admit the evaluator", func(m machine, t *testing.T) {
		m.Sh(`echo 'allowed-users = @sudo' >>/etc/nix/nix.conf; systemctl stop nix-daemon.service`)
		m.reeve("doctor").Exits(1).Says("does not admit reeve")
		module := packaged(t, "nix/module.nix")
		name, uid := captures(`extra-allowed-users = \[ "(\S+)" \]`, module)[0], captures(`reeve-nix = \{.* uid = (\d+);`, module)[0]
		m.Sh(strings.NewReplacer("NAME", name, "UID", uid).Replace(
			`useradd -M -u UID -g nogroup NAME; echo 'extra-allowed-users = NAME' >>/etc/nix/nix.conf; systemctl stop nix-daemon.service`))
		m.reeve("doctor").Says("configuration evaluates")
	})
}
