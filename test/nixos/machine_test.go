// Package nixos_test tries the NixOS back end through reeve's own programs,
// with real Nix, on a bed that is laid out as NixOS is.
package nixos_test

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	"reeve/test/bed"
	"reeve/test/nixos"
	"reeve/test/product"
)

// A machine is a bed whose system is built from testdata/nixpkgs.
type machine struct {
	*bed.Bed
	t *testing.T
}

const configuration = nixos.Configuration

func boot(t *testing.T, flags ...string) machine {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	flags = append(flags, nixos.Flag(t), "--bind-ro="+self+":/opt/tests")
	m := machine{bed.Boot(t, bed.Options{Flags: flags}), t}
	nixos.LayOut(m.Bed)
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
	nixos.Begin(m.Bed)
	return m
}

func (m machine) publish(revision string) { nixos.Publish(m.Bed, revision) }

func (m machine) rebuild() string { return nixos.Rebuild(m.Bed) }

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
