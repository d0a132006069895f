// Package apt tests the apt back end through the real programs, with real apt and dpkg in beds.
package apt

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

type (
	pkg   = aptrepo.Package
	files = map[string]string
	lines = []string
)

// A machine is a bed whose only source is a repository of the test's.
type machine struct {
	*bed.Bed
	t    testing.TB
	repo *aptrepo.Repo
}

func boot(t *testing.T, release bed.Release, packages ...pkg) machine {
	t.Helper()
	t.Parallel()
	repo := aptrepo.New(t, packages...)
	b := bed.Boot(t, bed.Options{Release: release, Flags: []string{repo.Flag()}})
	repo.Use(b)
	return machine{b, t, repo}
}

// step runs a part of a test, and ends the test if that fails: the next part would start from the wrong state.
func (m machine) step(name string, run func(m machine)) {
	if !m.t.(*testing.T).Run(name, func(t *testing.T) { run(machine{m.For(t), t, m.repo}) }) {
		m.t.FailNow()
	}
}

// try runs reeve as root, with --yes.
func (m machine) try(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"reeve", "--yes"}, strings.Fields(words)...)...)
}

func (m machine) do(words string) product.Result {
	m.t.Helper()
	return m.try(words).Exits(0)
}

// change is do, and returns the change's number.
func (m machine) change(words string) string {
	m.t.Helper()
	result := m.do(words)
	_, number, found := strings.Cut(result.Stdout, "Done: change ")
	if !found {
		m.t.Fatalf("want a change from %s", result)
	}
	return strings.TrimRight(number, ".\n")
}

// refuses checks that a request ends with that code, says why, and changes nothing.
func (m machine) refuses(code int, words string, texts ...string) {
	m.t.Helper()
	before := m.state()
	m.try(words).Exits(code).Says(texts...)
	m.is(before)
}

// state is every package with its version, selection and mark, every group, and the tests' files in /etc.
func (m machine) state() string {
	m.t.Helper()
	return m.Sh(`dpkg-query -W -f '${binary:Package} ${Version} ${Status}\n' | grep -v not-installed
		awk '/^Package/ { name = $2 } /^Architecture/ { arch = $2 } /^Auto-Installed: 1/ { print "auto", name, arch }' /var/lib/apt/extended_states | sort
		ls /var/lib/dpkg/updates; cat /etc/group; grep -rs . /etc/test || true`)
}

func (m machine) is(want string) {
	m.t.Helper()
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(m.state(), "\n")); diff != "" {
		m.t.Fatalf("the machine is not as it was (-want +got):\n%s", diff)
	}
}

// has checks packages, each given as NAME, NAME=VERSION or -NAME for one that is not installed.
func (m machine) has(packages ...string) {
	m.t.Helper()
	installed := "\n" + m.Must("dpkg-query", "-W", "-f", "${db:Status-Status} ${binary:Package}=${Version}\n") + "\n"
	for _, p := range packages {
		name, absent := strings.CutPrefix(p, "-")
		line := "\ninstalled " + name + "="
		if strings.Contains(name, "=") {
			line = "\ninstalled " + name + "\n"
		}
		if strings.Contains(installed, line) == absent {
			m.t.Fatalf("want %s", p)
		}
	}
}

func (m machine) apt(words string) {
	m.t.Helper()
	m.Must(append([]string{"apt-get", "-qq"}, strings.Fields(words)...)...)
}

func configured(p pkg) pkg {
	p.Files = files{"/usr/bin/" + p.Name: "#!/bin/sh\n", "/etc/test/" + p.Name + ".conf": "shipped with " + p.Version + "\n"}
	return p
}

// eachRelease runs a test on both sides of apt 3.
func eachRelease(t *testing.T, run func(*testing.T, bed.Release)) {
	t.Parallel()
	for _, release := range []bed.Release{bed.Debian12, bed.Debian13} {
		t.Run(string(release), func(t *testing.T) {
			if release == bed.Debian12 && !strings.Contains(t.Name(), "Invariant") {
				product.Long(t) // most other tests here run on it
			}
			run(t, release)
		})
	}
}
