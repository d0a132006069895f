package apt

import (
	"os"
	"os/exec"
	"testing"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

func TestAnAgentsUndoOfASecurityFixAsksWithAWarning(t *testing.T) {
	product.Long(t)
	t.Parallel()
	repo := aptrepo.New(t, pkg{Name: "gadget"})
	m := machine{installed.Boot(t, bed.Options{Flags: lines{repo.Flag()}}), t, repo}
	repo.Use(m.Bed)
	m.Write("/etc/reeve/policy.toml", "autonomy = 4\n")
	m.apt("install gadget")
	repo.Publish(pkg{Name: "gadget"}, pkg{Name: "gadget", Version: "2.0", Suite: "stable-security"})
	m.apt("update")
	undo := `{"principal":"agent","action":{"action":"undo","change":` + m.change("upgrade") + `}}`
	m.Run("varlinkctl", "call", "/run/reeve/keeper.sock", protocol.Interface+".Propose", undo).Exits(0).
		Says(`"confirm"`, "goes back to earlier versions", "security fixes of gadget")
	repo.Publish(pkg{Name: "gadget", Version: "3.0"}) // the lists no longer tell that 2.0 was a fix
	m.apt("update")
	m.do("undo").Says("security fixes of gadget")
	m.has("gadget=1.0")
}

func TestASignatureFromBeforeItsKeyExpiredIsJudgedAsAptDoes(t *testing.T) {
	product.Long(t)
	product.Need(t, "gpg")
	eachRelease(t, func(t *testing.T, release bed.Release) {
		m := boot(t, release, pkg{Name: "lower"})
		sign := exec.Command("sh", "-ec", `trap 'gpgconf --kill gpg-agent' EXIT; old='gpg -q --batch --faked-system-time'
			$old 20200101T000000 --passphrase '' --quick-generate-key maker@example.org ed25519 sign 1y; gpg --export >key.gpg
			$old 20200601T000000 --clearsign -o dists/stable/InRelease dists/stable/Release`)
		sign.Dir, sign.Env = m.repo.Dir, append(os.Environ(), "GNUPGHOME="+t.TempDir())
		product.Run(t, sign).Exits(0)
		m.Write("/etc/apt/sources.list", "deb [signed-by=/srv/aptrepo/key.gpg] file:/srv/aptrepo stable main\n")
		m.Sh("rm -rf /var/lib/apt/lists/*")
		accepted := m.Run("apt-get", "update", "--error-on=any").Code == 0
		if accepted != (release == bed.Debian13) {
			t.Errorf("apt accepts it: %v", accepted)
		}
		if found := m.do("diagnose packages --json").Says(`"source-key-expired"`); accepted {
			found.Says("apt accepts the lists").Omits("disable source")
		} else {
			found.Omits("apt accepts the lists")
		}
	})
}
