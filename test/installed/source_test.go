package installed

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestTheServicePlansFromASourceInAHome(t *testing.T) {
	t.Parallel()
	repo := aptrepo.New(t, aptrepo.Package{Name: "homely"}, aptrepo.Package{Name: "libc6-i386"})
	b := Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	const publish = "rm -rf /home/alice/repo; cp -a " + aptrepo.Mount + " /home/alice/repo; chown -R alice: /home/alice; chmod 700 /home/alice"
	b.Write("/etc/apt/sources.list", aptrepo.Sources("file:/home/alice/repo"))
	b.Sh(publish + "; apt-get -qq update")
	b.Run("reeve", "--yes", "install", "homely").Exits(0)
	b.Run("reeve", "--yes", "install", "libc6:i386").Exits(1).Says("libc6:i386").Omits("+ libc6-i386")

	repo.Publish(aptrepo.Package{Name: "homely", Version: "2.0"})
	b.Sh(publish)
	b.Run("reeve", "--yes", "upgrade").Exits(0)
	b.Run("homely").Says("2.0")
	b.Run("reeve", "--yes", "undo").Exits(0)
	b.Run("homely").Says("1.0")
}
