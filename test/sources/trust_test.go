package sources

import (
	"strings"
	"testing"
	"time"

	"reeve/test/product"
)

func TestNothingOfTheOwnersIsTakenOrLost(t *testing.T) {
	product.Long(t)
	w := boot(t)
	const aside = "/var/lib/reeve/apt/aside/vscode/etc/apt/"
	w.step("a reverted trial leaves what the owner added meanwhile", func(w world) {
		w.do("--trial 1h install code from vscode").Says("set aside")
		w.Write("/etc/apt/sources.list.d/mine.list", "# mine\n")
		w.Write("/etc/apt/trusted.gpg.d/mine.asc", w.neighbour.key)
		w.Write("/usr/share/keyrings/mine.asc", w.neighbour.key)
		w.do("undo").Omits("mine.")
		w.Sh("rm /etc/apt/sources.list.d/mine.list /etc/apt/trusted.gpg.d/mine.asc /usr/share/keyrings/mine.asc")
		w.Run("cat", aside+"trusted.gpg.d/maker.asc").Says(w.vscode.key)
	})
	w.step("what was set aside is not overwritten", func(w world) {
		w.vscode.publish("stable", w.vscode, editor("2.0", w.vscode.address, w.forger.key), pkg{Name: "code-helper"})
		w.do("install code from vscode")
		w.do("undo")
		w.Run("cat", aside+"trusted.gpg.d/maker.asc").Says(w.vscode.key)
		w.Run("cat", aside+"trusted.gpg.d/maker.asc.2").Says(w.forger.key)
	})
}

func TestTheListOfVendorsIsTheArchives(t *testing.T) {
	product.Long(t)
	w := boot(t)
	other := newPublisher(t, "Debian", "http://127.0.0.5:8005", "main") // any source can call itself that
	list := listOf(map[string]*publisher{"vscode": w.neighbour})
	list.Version = "99.0"
	other.publish("trixie", other, list)
	other.serve(w.Bed)
	w.Write("/usr/share/keyrings/other.asc", other.key)
	w.Write("/etc/apt/sources.list.d/other.list", "deb [signed-by=/usr/share/keyrings/other.asc] "+other.address+" trixie main\n")
	w.updates()
	plan := func() product.Result {
		w.Sh("rm -rf /var/cache/reeve/apt/vendors")
		return w.do("plan enable source vscode")
	}
	plan().Says(w.vscode.address, "Debian's list vouches")
	w.Sh("apt-get -qq install extrepo-offline-data")
	w.has("extrepo-offline-data", "99.0")
	plan().Says(w.vscode.address, "Debian's list vouches")

	w.mirror.publish("trixie", w.mirror)
	w.neighbour.publish("stable", w.neighbour, pkg{Name: "code"})
	w.updates()
	plan().Says(w.neighbour.address, "could not be checked against the archive").Omits("Debian's list vouches")
	w.try("plan install code").Says("only the vendor vouches", "could not be checked against the archive").Omits("Debian's list vouches")
	w.Must("dpkg", "--purge", "extrepo-offline-data")
	w.refuses(1, "enable source vscode", "cannot be had")
}

func TestGoingBackToATimeOverSources(t *testing.T) {
	product.Long(t)
	w := boot(t)
	w.Write("/etc/apt/sources.list.d/gone.list", "deb [signed-by=/usr/share/keyrings/mirror.asc] "+w.mirror.address+" trixie-backports main\n")
	w.updates()
	w.do("install gadget from the neighbour repo")
	time.Sleep(time.Second) // a time is named to the second
	before, then := w.state(), strings.TrimSpace(w.Must("date", "-u", "+%FT%TZ"))
	for _, words := range []string{
		"install unrar from non-free", "install code from vscode", "enable i386", "disable source gone",
		"remove gadget", "disable source neighbour", "enable contrib", "undo",
	} {
		w.do(words)
	}
	after := w.state()
	w.do("undo everything since " + then)
	w.is(before)
	w.updates()
	w.do("status").Omits("though", "not as reeve")
	w.do("redo")
	w.is(after)
}
