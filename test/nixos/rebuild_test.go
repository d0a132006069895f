package nixos_test

import (
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/host"
	"reeve/test/product"
)

func TestARebuildIsAChangeLikeAnyOther(t *testing.T) {
	m := withChannel(t)
	m.edit(`commands = { clock = "/bin/sleep 1000"; old = "/bin/sleep infinity"; steady = "/bin/sleep infinity"; };`)
	first := m.rebuild()
	running := func() string { return m.Must("readlink", "/run/current-system") }

	m.try("an error has the owner's file and line", func(m machine, t *testing.T) {
		m.reeve("--yes rebuild").Exits(0).Says("is the one that your configuration gives").Omits("managed.nix")
		restore := m.keep()
		m.edit(`environment.etc.motd.text = nosuch;`)
		m.reeve("--yes rebuild").Exits(1).Says("/etc/nixos/configuration.nix:11: undefined variable 'nosuch'")
		restore()
	})

	m.try("a line that was added to the module is not lost without a word", func(m machine, t *testing.T) {
		const module, warning = "/etc/nixos/.reeve/managed.nix", "What you added there is left out"
		restore, written := m.keep(), m.Must("cat", module)+"\n"
		m.Must("sed", "-i", `$i environment.etc.mine.text = "mine";`, module)
		m.reeve("--yes rebuild").Exits(0).Says(warning)
		m.edit(`environment.etc.motd.text = "hello";`)
		m.reeve("plan rebuild").Exits(0).Says("motd", warning)
		m.Write(module, written)
		restore()
	})

	m.try("the review has versions, sizes and units, and undo brings the old system back", func(m machine, t *testing.T) {
		m.Must("sed", "-i", "s/pkgs.htop/pkgs.bulky pkgs.cached/; s/sleep 1000/sleep 2000/; s/old =/new =/", "/etc/nixos/configuration.nix")
		was, facts := m.standing(), m.plan("apply my configuration")
		m.isAsIt(was)
		var units []string
		for _, u := range facts.Units {
			units = append(units, string(u.Verb)+" "+u.Unit)
		}
		if slices.Sort(units); !slices.Equal(units, []string{"restart clock.service", "start new.service", "stop old.service"}) {
			t.Errorf("the units are %q", units)
		}
		if !slices.ContainsFunc(facts.Add, func(p host.Package) bool {
			return p.Name == "libcached" && !p.Chosen && p.Bytes > 588_895 && p.Bytes < 600_000
		}) {
			t.Errorf("these come: %+v", facts.Add)
		}
		m.reeve("--yes sudo nixos-rebuild switch").Exits(0).Says("+ cached", "- htop", "3.4 (-", "the system's size")
		if second := running(); second == first || m.Must("cat", "/boot/default") != second || m.rebuild() != second {
			t.Errorf("%s runs, which does not boot or is not what nixos-rebuild builds", second)
		}
		m.reeve("--yes undo").Exits(0).Says("+ htop", "Your own files")
		if running() != first || m.Must("cat", "/boot/default") != first {
			t.Error("the first system is not back")
		}
	})

	m.try("the gate takes back edits that break a service", func(m machine, t *testing.T) {
		product.Long(t)
		restore := m.keep()
		m.Must("sed", "-i", "s|/bin/sleep 2000|/bin/false|", "/etc/nixos/configuration.nix")
		was := m.standing()
		m.reeve("--yes rebuild").Exits(1).Says("rolled back", "clock")
		m.isAsIt(was)
		restore()
	})

	m.try("a trial leaves the boot menu alone, and an account goes only by a person's word", func(m machine, t *testing.T) {
		product.Long(t)
		was := m.standing()
		m.reeve("--yes --trial 1h rebuild").Exits(0)
		m.Run("cat", "/boot/default").Says(first)
		m.reeve("--yes revert").Exits(0)
		m.isAsIt(was)
		restore := m.keep()
		m.Must("sed", "-i", "/alice/d", "/etc/nixos/configuration.nix")
		m.reeve("--yes rebuild").Exits(4).Says("it also removes the account alice")
		restore()
	})

	m.try("an earlier generation brings its own state", func(m machine, t *testing.T) {
		product.Long(t)
		m.reeve("--yes rebuild").Exits(0)
		m.reeve("--yes install hello").Exits(0)
		was, generations := m.standing(), m.generations()
		m.reeve("--yes go back to generation 99").Exits(2).Says("no generation 99")
		m.reeve("--yes go back to generation 2").Exits(0).Says("Switch to generation 2", "- hello")
		if running() != first || m.generations() != generations || m.Must("readlink", "/nix/var/nix/profiles/system") != "system-2-link" {
			t.Errorf("%s runs, and the generations are %s", running(), m.generations())
		}
		m.reeve("status").Omits("hello")
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Omits("hello")
		m.reeve("--yes undo").Exits(0).Says("+ hello")
		m.isAsIt(was)
	})

	m.try("a generation does not replace a module that was rewritten", func(m machine, t *testing.T) {
		product.Long(t)
		m.Write("/etc/nixos/.reeve/managed.nix", "{ mine = true; }")
		was := m.standing()
		m.reeve("--yes go back to generation 2").Exits(1).Says("not what reeve wrote")
		m.Run("cat", "/etc/nixos/.reeve/managed.nix").Says("mine = true")
		m.isAsIt(was)
	})
}

const twoHosts = `{
  inputs.nixpkgs.url = "git+file:///srv/nixos";
  inputs.extra = { url = "git+file:///srv/extra"; flake = false; };
  outputs = { nixpkgs, ... }: {
    nixosConfigurations.bed = nixpkgs.lib.nixosSystem { modules = [ ./hosts/bed ]; };
    nixosConfigurations.desk = nixpkgs.lib.nixosSystem { modules = [ ./hosts/desk ]; };
  };
}
`

func TestAFlakeOfSeveralHostsThatIsKeptInAHome(t *testing.T) {
	product.Long(t)
	m := boot(t)
	const folder = "/home/alice/src/dots"
	m.Write(folder+"/flake.nix", twoHosts)
	m.Sh(`git config --system safe.directory '*'; mkdir /srv/extra; touch /srv/extra/file
		for repository in nixos extra; do cd /srv/$repository; git init -q; git add .; git commit -qm first; done
		cd ` + folder + `; mkdir hosts
		for host in bed desk; do cp -r /etc/nixos hosts/$host; mv hosts/$host/configuration.nix hosts/$host/default.nix; done
		chown -R alice: /home/alice; runuser -u alice -- sh -ec 'git init -q; git add .; nix flake lock; git add .; git commit -qm first'`)
	build := func(name string) string {
		return m.Sh(`cd ` + folder + `; runuser -u alice -- nix build --no-link --print-out-paths .#nixosConfigurations.` + name + `.config.system.build.toplevel`)
	}
	first, desk := build("bed"), build("desk")
	m.Sh(`nix-env -p /nix/var/nix/profiles/system --set ` + first + `; ` + first + `/bin/switch-to-configuration switch`)

	m.try("the installer's old configuration is refused, and unattended setup must be told the flake", func(m machine, t *testing.T) {
		m.reeve("--yes rebuild").Exits(1).Says("was not built from /etc/nixos", "reeve setup")
		m.Sh(`cp -r ` + folder + ` /home/alice/copy`)
		m.reeve("--yes setup").Exits(1).Says("cannot tell which flake", "/home/alice/copy", "--flake")
		m.Sh(`rm -r /home/alice/copy`)
		m.reeve("--yes setup").Exits(1).Says(folder, "--flake")
		m.Sh(`test ! -e /etc/nixos/.reeve; test ! -L /etc/nixos/flake.nix`)
		m.reeve("--yes setup --flake "+folder).Exits(0).Says("link /etc/nixos/flake.nix", "add ../../.reeve/bed/managed.nix to the imports")
		m.reeve("--yes setup --flake " + folder).Exits(0).Omits("link /etc/nixos")
	})

	m.try("a change is to this host alone", func(m machine, t *testing.T) {
		m.reeve("--yes install hello").Exits(0).Omits("Your own edits")
		m.Run("cat", folder+"/.reeve/bed/managed.nix").Says(`pkgs."hello"`)
		if build("bed") != m.Must("readlink", "/run/current-system") || build("desk") != desk {
			t.Error("nixos-rebuild builds another system for this host, or the other host has changed")
		}
	})

	m.try("one input moves alone", func(m machine, t *testing.T) {
		m.Sh(`for repository in nixos extra; do cd /srv/$repository; touch more; git add .; git commit -qm second; done`)
		m.reeve("--yes update the nosuch input").Exits(1).Says("extra and nixpkgs")
		m.reeve("--yes nix flake update extra").Exits(0).Says("move extra from").Omits("move nixpkgs")
		m.Run("cat", folder+"/flake.lock").Says(m.Sh(`git -C /srv/extra rev-parse HEAD`), m.Sh(`git -C /srv/nixos rev-parse HEAD~`))
	})

	m.try("an error names the owner's file and not its copy, and an impure flake needs the owner's word", func(m machine, t *testing.T) {
		const file = folder + "/hosts/bed/hardware-configuration.nix"
		m.Write(file, "{\n  environment.etc.motd.text = nosuch;\n}")
		m.reeve("plan rebuild").Exits(1).Says(file + ":2: undefined variable")
		m.Write("/etc/greeting", "hi")
		m.Write(file, `{ environment.etc.motd.text = builtins.readFile /etc/greeting; }`)
		m.reeve("plan rebuild").Exits(1).Says("impure = true")
		m.Write("/etc/reeve/policy.toml", "[nixos]\nimpure = true\n")
		if marks := m.plan("rebuild").Marks; !strings.Contains(strings.Join(marks, "\n"), "add /etc/motd") {
			t.Errorf("the review has %q", marks)
		}
	})
}
