package vm

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/installed"
	"reeve/test/product"
	"reeve/test/released"
)

func TestTheSealAndChangesOutlastRebootsAndPowerCuts(t *testing.T) {
	needs(t)
	repo := aptrepo.New(t, aptrepo.Package{Name: "libalpha"}, aptrepo.Package{Name: "beta"},
		aptrepo.Package{Name: "alpha", Depends: "libalpha", Scripts: map[string]string{"postinst": "[ ! -e /run/hold ] || { touch /run/held; sleep 9999; }"}})
	srv := t.TempDir()
	product.Run(t, exec.Command("sh", "-ec", `cp -r "$1" "$0/repo"; cp "$2" "$0/reeve.deb"; cp "$3/bin/reeve-keeper" "$0/released-keeper"`,
		srv, repo.Dir, installed.Deb(t), released.Dir(t))).Exits(0)
	m := newMachine(t, srv)

	m.on(0)
	m.must(fmt.Sprintf("echo '%s' >/etc/apt/sources.list; apt-get -qq update; dpkg -i /srv/reeve.deb; sync", aptrepo.Sources("copy:/srv/repo")))
	t.Log(m.must("uname -r; ls -l /dev/tpmrm0"))
	counter := m.sealedAbove(0)
	m.must("for n in 1 2 3 4 5; do /usr/libexec/reeve/reeve-keeper verify | grep -q 'sealed to the TPM'; done")
	m.must(`cd /run; echo word | /usr/libexec/reeve/reeve-tpmkey make /dev/tpmrm0 key
		printf 'word\ntext' | /usr/libexec/reeve/reeve-tpmkey sign /dev/tpmrm0 key git`, "BEGIN SSH SIGNATURE")
	// How often it meets the driver's empty read is a race, so this is shown and not held to.
	t.Log("the first release, on copies of this journal:\n" + m.must(`unshare -m sh -c 'for n in 1 2 3 4 5; do
		cp -r /var/lib/reeve /run/copy$n; mount --bind /run/copy$n /var/lib/reeve
		/srv/released-keeper verify 2>&1 | grep ^Journal; umount /var/lib/reeve; done'`))

	t.Log("the power fails while dpkg configures a package")
	m.must(`touch /run/hold; (reeve --yes install alpha >/run/client 2>&1 || true; touch /run/ended) &
		until [ -e /run/held ]; do sleep 1; [ ! -e /run/ended ] || { cat /run/client; exit 1; }; done`)
	m.cutPower()
	m.on(10 * time.Minute)
	m.awaitEnd()
	m.ends(protocol.RolledBack, "alpha", "libalpha")
	counter = m.sealedAbove(counter)

	t.Log("a trial outlasts a reboot, and so does its deadline")
	m.must("reeve --yes --trial 5h install beta")
	m.shutDown()
	m.on(10 * time.Minute)
	m.ends(protocol.OnTrial, "beta")
	counter = m.sealedAbove(counter)
	m.must("date -s '+6 hours'")
	m.awaitEnd()
	m.ends(protocol.RolledBack, "beta")
	m.sealedAbove(counter)

	t.Log("the seal is no formality")
	m.must(`systemctl stop reeve-keeper; cd /var/lib/reeve; chattr -a journal.jsonl
		head -3 journal.jsonl >/run/cut; cat /run/cut >journal.jsonl; ! reeve verify`, "has lost records")
}

// sealedAbove holds that the journal is sealed, past an earlier count, and returns the present one.
func (m *machine) sealedAbove(earlier int) (counter int) {
	m.t.Helper()
	out := m.must("reeve verify")
	_, seal, _ := strings.Cut(out, "sealed to the TPM at ")
	if fmt.Sscanf(seal, "%d", &counter); counter <= earlier {
		m.t.Fatalf("want a seal above %d, got %s", earlier, out)
	}
	m.t.Log(out)
	return counter
}

// awaitEnd waits without asking the keeper, which must act by itself.
func (m *machine) awaitEnd() {
	m.t.Helper()
	m.must(`cd /var/lib/reeve/changes; last=$(ls *.json | sort -n | tail -1)
		until grep -qE '"outcome": ?"(rolled-back|broken|failed|applied)"' $last; do sleep 2; done`)
}

// ends holds that the last change stands so, and that dpkg and the genome agree on its packages.
func (m *machine) ends(want protocol.Outcome, packages ...string) {
	m.t.Helper()
	var changes []protocol.Change
	if err := json.Unmarshal([]byte(m.must("reeve history --json 2>/dev/null")), &changes); err != nil {
		m.t.Fatal(err)
	}
	last := changes[len(changes)-1]
	if m.t.Logf("change %d is %s: %s", last.ID, last.Outcome, last.Reason); last.Outcome != want {
		m.t.Fatalf("want %s, got %+v", want, last)
	}
	for _, name := range packages {
		code, _ := m.run("test -e /usr/bin/" + name + " || dpkg-query -Wf '${db:Status-Status}' " + name + " | grep -qvx not-installed")
		if (code == 0) == (want == protocol.RolledBack) {
			m.t.Errorf("dpkg is wrong about %s", name)
		}
	}
	if code, _ := m.run("git -C /var/lib/reeve/genome grep -qw " + packages[0] + " HEAD"); (code == 0) != (want == protocol.Applied) {
		m.t.Errorf("the genome is wrong about %s", packages[0])
	}
	if trouble := m.must("dpkg --audit; ls /var/lib/dpkg/updates"); trouble != "" {
		m.t.Errorf("not in order: %s", trouble)
	}
}
