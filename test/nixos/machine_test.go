// Package nixos_test tries the NixOS back end through reeve's own programs,
// with real Nix, on a bed that is laid out as NixOS is.
package nixos_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	"reeve/test/bed"
	"reeve/test/product"
)

// A machine is a bed whose system is built from testdata/nixpkgs.
type machine struct {
	*bed.Bed
	t *testing.T
}

// daemon gives the bed a Nix that, as on NixOS, serves every account.
const daemon = `
	cat >/etc/nix/nix.conf <<-END
		sandbox = false
		substituters = file:///srv/cache
		require-sigs = false
		fsync-metadata = false
		flake-registry =
		experimental-features = nix-command flakes
		!include /run/current-system/etc/nix.conf
	END
	mkdir -p /srv/cache /nix/var/nix/daemon-socket
	chmod 755 /nix/var/nix/daemon-socket
	printf 'StoreDir: /nix/store\n' >/srv/cache/nix-cache-info
	nix-store --init
	systemctl stop nix-daemon.service
	systemctl restart nix-daemon.socket
`

// marks adds the marks of NixOS, and a copy of the package set to edit.
const marks = `
	touch /etc/NIXOS
	hostname bed
	mkdir -p /etc/nixos /nix/var/nix/gcroots
	ln -s /run/current-system /run/booted-system /nix/var/nix/gcroots
	cp -r /mnt/nixpkgs /srv/nixos
	sed -i "s/@system@/$(uname -m)-linux/" /srv/nixos/default.nix
	echo '{ }' >/etc/nixos/hardware-configuration.nix
	git config --system user.name owner
	git config --system user.email owner@localhost
`

const configuration = `{ pkgs, ... }:
{
  imports =
    [ # the results of the hardware scan
      ./hardware-configuration.nix
    ];
  users.users.alice.isNormalUser = true;
  environment.systemPackages = [ pkgs.htop ];
  # more
}
`

func boot(t *testing.T, flags ...string) machine {
	t.Parallel()
	testdata := filepath.Join(product.Root(t), "test/nixos/testdata")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	flags = append(flags, "--bind-ro="+testdata+":/mnt", "--bind-ro="+self+":/opt/tests")
	m := machine{bed.Boot(t, bed.Options{Flags: flags}), t}
	m.Sh(daemon + marks)
	m.Write("/etc/nixos/configuration.nix", configuration)
	return m
}

// withChannel boots a machine that follows a channel, and is connected to reeve.
func withChannel(t *testing.T) machine {
	m := unconnected(t)
	m.connect()
	return m
}

func unconnected(t *testing.T, flags ...string) machine {
	m := boot(t, flags...)
	m.publish("first")
	m.Sh(`nix-channel --add file:///srv/channel nixos; nix-channel --update`)
	m.rebuild()
	m.Sh(`cp -P /run/current-system /run/booted-system`)
	return m
}

// publish releases /srv/nixos as the channel.
func (m machine) publish(revision string) {
	m.Sh(`mkdir -p /srv/channel; echo ` + revision + ` >/srv/nixos/.git-revision; tar -C /srv -cJf /srv/channel/nixexprs.tar.xz nixos`)
}

// rebuild takes the three steps of `nixos-rebuild switch`, and returns the system.
func (m machine) rebuild() string {
	return m.Sh(`
		if [ -e /etc/nixos/flake.nix ]; then
			system=$(cd /etc/nixos && runuser -u "$(stat -Lc %U .)" -- nix build --no-link --print-out-paths .#nixosConfigurations.bed.config.system.build.toplevel)
		else
			system=$(nix-build --no-out-link -I nixpkgs=/nix/var/nix/profiles/per-user/root/channels/nixos \
				-I nixos-config=/etc/nixos/configuration.nix '<nixpkgs/nixos>' -A config.system.build.toplevel)
		fi
		nix-env -p /nix/var/nix/profiles/system --set "$system"
		"$system/bin/switch-to-configuration" switch
		echo "$system"`)
}

// edit adds a line to the owner's configuration.
func (m machine) edit(line string) {
	m.Must("sed", "-i", "--follow-symlinks", `/# more/i `+line, "/etc/nixos/configuration.nix")
}

// reeve runs reeve as alice would, with sudo.
func (m machine) reeve(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"env", "SUDO_UID=1000", "reeve"}, strings.Fields(words)...)...)
}

// standing is everything that a change moves.
func (m machine) standing() string {
	return m.Sh(`readlink /run/current-system; readlink -f /nix/var/nix/profiles/system /nix/var/nix/profiles/per-user/root/channels/nixos || true
		cat /boot/default; find /etc/nixos/ -name .git -prune -o -type f -exec sha256sum {} + | sort`)
}

func (m machine) isAsIt(was string) {
	m.t.Helper()
	if now := m.standing(); now != was {
		m.t.Fatalf("the machine was\n%s\nand is\n%s", was, now)
	}
}

func (m machine) command(name string) product.Result {
	m.t.Helper()
	return m.Run("/run/current-system/sw/bin/" + name)
}

// connect has the configuration import the module, as `reeve setup` does.
func (m machine) connect() product.Result {
	m.t.Helper()
	return m.inside("connect").Exits(0)
}

// inside runs one of the calls of TestMain in the bed.
func (m machine) inside(call string, wrapper ...string) product.Result {
	m.t.Helper()
	return m.Run(append(wrapper, "/opt/tests", "call", call)...)
}

// stem hands one request to the real stem, as the keeper would, and returns its last reply.
func (m machine) stem(operation string, parameters any) (result jsontext.Value, failure *fault.Error) {
	m.t.Helper()
	request, err := json.Marshal(map[string]any{"operation": operation, "parameters": parameters})
	if err != nil {
		m.t.Fatal(err)
	}
	m.Write("/run/stem/request.json", string(request))
	line := m.Sh(`cd /run/stem; chmod -R go= .; rm -f reply.jsonl; /opt/reeve/reeve-stem; tail -n1 reply.jsonl`)
	var reply struct {
		Result jsontext.Value `json:"result"`
		Fault  *fault.Error   `json:"fault"`
	}
	if err := json.Unmarshal([]byte(line), &reply); err != nil {
		m.t.Fatal(err)
	}
	return reply.Result, reply.Fault
}

// try runs one of several cases that share a machine, because a boot and a
// first system cost more than most cases do. They stop at the first failure.
func (m machine) try(name string, run func(m machine, t *testing.T)) {
	m.t.Helper()
	if !m.t.Run(name, func(t *testing.T) { run(machine{m.For(t), t}, t) }) {
		m.t.FailNow()
	}
}

func (m machine) plan(words string) (facts host.Facts) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.reeve("plan --json "+words).Exits(0).Stdout), &facts); err != nil {
		m.t.Fatal(err)
	}
	return facts
}

func (m machine) generations() string {
	return m.Sh(`ls /nix/var/nix/profiles | sed -n 's/^system-\(.*\)-link$/\1/p' | sort -n | xargs`)
}
