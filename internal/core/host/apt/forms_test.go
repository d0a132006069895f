package apt

import (
	"slices"
	"testing"

	stem "reeve/internal/core/stem/apt"
)

const policyOfSources = `Package files:
 100 /var/lib/dpkg/status
     release a=now
 100 http://mirror.example/debian trixie-backports/main amd64 Packages
     release o=Debian Backports,a=stable-backports,n=trixie-backports,l=Debian Backports,c=main,b=amd64
     origin mirror.example
 500 http://mirror.example/debian trixie/main amd64 Packages
     release v=13.1,o=Debian,a=stable,n=trixie,l=Debian,c=main,b=amd64
Pinned packages:
`

func TestASuiteHasSeveralNames(t *testing.T) {
	if got := parseSuites(policyOfSources); len(got) != 2 || !slices.Contains(got["trixie"], "stable") {
		t.Errorf("got %v", got)
	}
}

func FuzzParseSuites(f *testing.F) {
	f.Add(policyOfSources)
	f.Fuzz(func(t *testing.T, policy string) {
		for suite, names := range parseSuites(policy) {
			if !slices.Contains(names, suite) {
				t.Errorf("%q is not among %q", suite, names)
			}
		}
	})
}

func TestTheStartOfAVersionEndsWithAWholeNumber(t *testing.T) {
	for start, want := range map[string]bool{"9": true, "9.10": true, "2:9.10.3": true, "9.10.3-1": true, "9.1": false, "2": false, "1:9": false} {
		if startsWith("2:9.10.3-1", start) != want {
			t.Errorf("%s: want %v", start, want)
		}
	}
}

func TestOnlyAStandInIsSaidToInstallASnap(t *testing.T) {
	for entry, want := range map[string]bool{
		"firefox\nVersion: 1:1snap1-0ubuntu5\nPre-Depends: debconf, snapd (>= 2.54)\nDescription: Transitional package - firefox -> firefox snap": true,
		"lxd\nVersion: 1:0.10\nPre-Depends: snapd\nDescription: Transitional package - lxd -> snap (lxd)":                                         true,
		"gnome-software-plugin-snap\nVersion: 48.3-2\nDepends: snapd\nDescription: Snap support for GNOME Software":                               false,
		"snap-confine\nVersion: 2.68\nDepends: snapd (= 2.68)\nDescription: Transitional package for snapd":                                       false,
	} {
		if all, _ := stem.ParsePackages([]byte("Package: " + entry)); onlyInstallsSnap(all[0]) != want {
			t.Errorf("%s: want %v", all[0].Name, want)
		}
	}
}
