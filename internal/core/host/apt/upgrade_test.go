package apt

import (
	"fmt"
	"testing"

	stem "reeve/internal/core/stem/apt"
)

func TestEachSourceGetsItsOwnComplaint(t *testing.T) {
	const targets = "http://me:secret@a.invalid/d/dists/s/\thttp://a.invalid/d s\nhttp://me:secret@a.invalid/d/dists/s/\thttp://a.invalid/d s\n" +
		"http://a.invalid/d/dists/s-security/\thttp://a.invalid/d s-security\nfile:/srv/c%2b%2b/./\tfile:/srv/c++ ./\n"
	for complaint, want := range map[string]string{
		"Failed to fetch http://a.invalid/d/dists/s/InRelease Could not resolve 'a.invalid'":  "[true false false]",
		"Release file for http://a.invalid/d/dists/s-security/InRelease is expired":           "[false true false]",
		"The repository 'http://a.invalid/d s-security InRelease' is not signed.":             "[false true false]",
		"Failed to fetch file:/srv/c++/./Packages File not found":                             "[false false true]",
		"Could not get lock /var/lib/apt/lists/lock. It is held by process 7 (apt-get)":       "[true true true]",
		"Problem executing scripts APT::Update::Post-Invoke-Success '/usr/lib/cnf-update-db'": "[false false false]",
	} {
		var failed []bool
		for _, s := range parseSources(targets, []string{complaint}) {
			failed = append(failed, s.failure != "")
		}
		if got := fmt.Sprint(failed); got != want {
			t.Errorf("%s: got %s, want %s", complaint, got, want)
		}
	}
}

func TestTheFixesOfALaterReleaseAreNotThisMachines(t *testing.T) {
	o := offer{suites: map[string][]string{"old": {"1"}, "new": {"2"}, "new-security": {"2.1"}}}
	if got := o.ownFix("1"); got != "" {
		t.Errorf("got %s", got)
	}
	o.suites["old-security"] = []string{"1.1"}
	if got := o.ownFix("1"); got != "1.1" {
		t.Errorf("got %q", got)
	}
}

func TestNumberedNamesakes(t *testing.T) {
	for whole, part := range map[string]string{
		"postgresql": "postgresql-17", "python3": "python3.13", "php-fpm": "php8.4-fpm", "golang-go": "golang-1.24-go",
		"linux-image-amd64": "linux-image-6.12.43+deb13-amd64", "linux-image-generic": "linux-image-6.8.0-40-generic",
	} {
		packages := map[string]*stem.Package{whole: {ID: whole, Deb: stem.Deb{Name: whole}, Depends: "other, " + part}}
		for _, name := range []string{part, "other"} {
			packages[name] = &stem.Package{ID: name, Deb: stem.Deb{Name: name}}
		}
		if got, want := fmt.Sprint(withParts([]string{whole}, packages)), fmt.Sprint([]string{whole, part}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
