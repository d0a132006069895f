package apt

import (
	"strings"
	"testing"
)

// sampleStatus has each way of meeting a dependency.
const sampleStatus = `Package: dpkg
Status: install ok installed
Architecture: amd64
Version: 1

Package: libc
Status: install ok installed
Architecture: amd64
Multi-Arch: same
Version: 2

Package: libc
Status: hold ok installed
Architecture: i386
Multi-Arch: same
Version: 2

Package: game
Status: install ok installed
Architecture: i386
Version: 1
Depends: libc (>= 2), python:any, data

Package: python
Status: install ok installed
Architecture: amd64
Multi-Arch: allowed
Version: 3
Pre-Depends: libc

Package: data
Status: install ok installed
Architecture: all
Multi-Arch: foreign
Version: 1
Recommends: postie

Package: postie
Status: install ok installed
Architecture: all
Version: 1
Provides: mailer (= 2)

Package: courier
Status: install ok installed
Architecture: all
Version: 1
Provides: mailer

Package: cron
Status: install ok installed
Architecture: all
Version: 1
Depends: mailer

Package: list
Status: install ok installed
Architecture: all
Version: 1
Depends: mailer (>= 2) | gone

Package: gone
Status: deinstall ok config-files
Architecture: all
Version: 1
`

func sample(t *testing.T) (*Database, Graph) {
	db, err := ParseDatabase([]byte(sampleStatus), []byte("Package: libc\nArchitecture: i386\nAuto-Installed: 1\n\nPackage: data\nArchitecture: amd64\nAuto-Installed: 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	return db, NewGraph(db.Native, db.Installed)
}

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func TestMarksAndHoldsBelongToOneArchitecture(t *testing.T) {
	db, _ := sample(t)
	native, foreign := db.Installed["libc"], db.Installed["libc:i386"]
	if native.Auto || native.Held() || !foreign.Auto || !foreign.Held() || !db.Installed["data"].Auto || db.Residue["gone"] == nil {
		t.Errorf("%+v\n%+v", native, foreign)
	}
}

func TestOnlyWhatNothingNeedsIsUnneeded(t *testing.T) {
	_, g := sample(t)
	for _, c := range []struct {
		candidates, gone string
		despite          bool
		want             string
	}{
		{"libc:i386 python libc", "game:i386", false, "libc libc:i386 python"},
		{"python libc", "", false, ""},
		{"postie", "list", false, ""},
		{"postie", "list", true, "postie"},
		{"postie courier", "list", true, "postie"},
	} {
		got := g.Unneeded(setOf(c.candidates), setOf(c.gone), func(string, string) bool { return c.despite })
		if strings.Join(sorted(got), " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
