package apt

import (
	"slices"
	"strings"
	"testing"

	stem "reeve/internal/core/stem/apt"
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

func sample(t *testing.T) (*stem.Database, stem.Graph) {
	db, err := stem.ParseDatabase([]byte(sampleStatus), []byte("Package: libc\nArchitecture: i386\nAuto-Installed: 1\n\nPackage: data\nArchitecture: amd64\nAuto-Installed: 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	return db, stem.NewGraph(db.Native, db.Installed)
}

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func TestARemovalTakesWhatCannotStay(t *testing.T) {
	_, g := sample(t)
	for removed, want := range map[string]string{
		"libc:i386":      "game:i386 libc:i386",
		"libc":           "game:i386 libc python",
		"data":           "data game:i386",
		"courier":        "courier",
		"postie":         "list postie",
		"postie courier": "courier cron list postie",
	} {
		if got := strings.Join(sorted(broken(g, setOf(removed))), " "); got != want {
			t.Errorf("without %s: %s, want %s", removed, got, want)
		}
	}
}

func TestOldKernelsSpareTheRunningTheNewestAndTheOneBeforeEach(t *testing.T) {
	db := &stem.Database{Installed: map[string]*stem.Package{}}
	for name := range setOf(`linux-image-amd64 linux-image-6.8.0-7-generic linux-modules-extra-6.8.0-7-generic linux-image-6.8.0-8-generic
		linux-image-6.8.0-9-generic linux-image-6.8.0-10-generic linux-image-6.8.0-11-generic linux-image-unsigned-6.11.0-1-generic`) {
		db.Installed[name] = &stem.Package{Deb: stem.Deb{Name: name}}
	}
	want := []string{"linux-image-6.8.0-10-generic", "linux-image-6.8.0-7-generic", "linux-modules-extra-6.8.0-7-generic"}
	if got := oldKernels(db, "6.8.0-9-generic"); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestARebootIsDueForANewerKernelOfTheSameFlavour(t *testing.T) {
	for names, want := range map[string]string{
		"linux-image-6.1.0-9-amd64 linux-image-6.1.0-10-amd64":       "6.1.0-10-amd64",
		"linux-image-6.1.0-9-amd64 linux-image-6.1.0-10-cloud-amd64": "",
		"linux-image-6.1.0-10-amd64":                                 "", // a container, on its host's kernel
	} {
		db := &stem.Database{Installed: map[string]*stem.Package{}}
		for name := range setOf(names) {
			db.Installed[name] = &stem.Package{Deb: stem.Deb{Name: name}}
		}
		if got := newerKernel(db, "6.1.0-9-amd64"); got != want {
			t.Errorf("%s: %q, want %q", names, got, want)
		}
	}
}

func TestVirtualMachinesGetTheEmulatorOfTheirOwnProcessor(t *testing.T) {
	if !suits("qemu-system-x86", "amd64") || suits("qemu-system-x86", "arm64") || !suits("qemu-system-arm", "arm64") {
		t.Error("the emulator is another processor's")
	}
}
