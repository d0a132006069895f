package formats

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

// testdata/1/apt is /var/lib/reeve, less the archives, the journal, the keys and git's folder, after these changes:
//
//	1 delete downloads                 4 upgrade editor    7 set up serial, for alice
//	2 install viewer leftover libtext  5 hold editor       8 enable ticker
//	3 remove relic                     6 release editor    9 sync: the package synced, the unit tocker and an AppImage

const aptImage = "#!/bin/sh\n"

// aptPackages are named in the sample's plans by their hashes.
func aptPackages() []aptrepo.Package {
	configured := func(p aptrepo.Package) aptrepo.Package {
		p.Files = map[string]string{"/etc/test/" + p.Name + ".conf": "shipped with " + p.Version + "\n"}
		return p
	}
	return []aptrepo.Package{
		configured(aptrepo.Package{Name: "editor", Version: "1:1.0", Depends: "libtext", Fields: []string{"Recommends: libview"}}),
		configured(aptrepo.Package{Name: "editor", Version: "1:2.0", Depends: "libtext"}),
		configured(aptrepo.Package{Name: "viewer", Version: "1.0", Depends: "libview"}),
		configured(aptrepo.Package{Name: "leftover", Version: "1.0"}),
		{Name: "libtext", Version: "1.0"}, {Name: "libview", Version: "1.0"}, {Name: "relic", Version: "1.0"}, {Name: "synced", Version: "1.0"},
	}
}

// aptMachine boots the machine as it was before the first change.
func aptMachine(t *testing.T) *bed.Bed {
	sample, _ := filepath.Abs("testdata/1")
	repo := aptrepo.New(t, aptPackages()...)
	b := bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{repo.Flag(), "--bind-ro=" + sample + ":/srv/sample"}})
	repo.Use(b)
	for _, unit := range []string{"ticker", "tocker"} {
		b.Write("/etc/systemd/system/"+unit+".service", "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n")
	}
	b.Sh(`apt-get -qq install --no-install-recommends editor=1:1.0 relic leftover; dpkg -r leftover; echo mine >/etc/test/editor.conf`)
	return b
}

func aptState(b *bed.Bed) []string {
	return strings.Split(b.Sh(`dpkg-query -W -f '${Package} ${Version} ${Status}\n'; apt-mark showauto; id alice
		systemctl is-enabled ticker tocker || true; cat /etc/test/*.conf; find /usr/local -type f -path '*appimage*'`), "\n")
}

func aptStore() string {
	return fmt.Sprintf("/usr/local/lib/reeve-appimages/%x.AppImage", sha256.Sum256([]byte(aptImage)))
}

func TestChangesThatFormat1RecordedOnAptCanBeUndone(t *testing.T) {
	t.Parallel()
	b := aptMachine(t)
	start := aptState(b)
	b.Sh(`apt-get -qq -o DPkg::Options::=--force-confold install editor viewer leftover libtext synced relic-; apt-get clean
		gpasswd -a alice dialout; systemctl enable ticker tocker; cp -r /srv/sample/apt /var/lib/reeve
		: >/etc/apt/sources.list; apt-get -qq update`)
	b.Write(aptStore(), aptImage)
	b.Write("/usr/local/share/applications/reeve-appimage-acme_app.desktop", "")
	for _, p := range aptPackages() { // no source has them now
		b.Write(fmt.Sprintf("/var/lib/reeve/apt/debs/%s_%s_all.deb", p.Name, strings.Replace(p.Version, ":", "%3a", 1)), string(p.Deb()))
	}

	const everything = "find /var/lib/reeve/apt /var/lib/reeve/plans /var/lib/reeve/*.json /var/lib/dpkg/status -type f | sort | xargs sha256sum"
	for _, c := range []struct{ file, member string }{
		{"plans/9.json", "systemd"}, {"plans/9.json", "inner"}, {"plans/9.json", "appimages"}, {"applied.json", "record"},
	} {
		b.Sh(`cd /var/lib/reeve; sed -zEi 's/("` + c.member + `": (\{\s*"format": )?)1,/\12,/' ` + c.file)
		before := b.Sh(everything)
		b.Run("reeve", "--yes", "undo").Exits(1).Says("a newer reeve wrote it (format 2)")
		if b.Sh(everything) != before {
			t.Errorf("something was written, though %s is of a later format", c.member)
		}
		b.Must("cp", "/srv/sample/apt/"+c.file, "/var/lib/reeve/"+c.file)
	}

	b.Write("/etc/test/editor.conf", "spoilt\n")
	b.Answer([]string{"[y/N]", "y"}, "reeve", "restore", "4").Exits(0).Says("Restored /etc/test/editor.conf")
	for change := 9; change > 1; change-- {
		b.Run("reeve", "--yes", "undo").Exits(0).Says(fmt.Sprint("Undo change ", change))
	}
	// Nothing measured these installs, so their undo purges nothing.
	b.Sh("[ -e /etc/test/viewer.conf ]; dpkg --purge viewer")
	if diff := cmp.Diff(start, aptState(b)); diff != "" {
		t.Errorf("the machine is not as it was (-want +got):\n%s", diff)
	}
}
