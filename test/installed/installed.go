// Package installed gives tests a bed in which reeve's real Debian package is
// installed, and holds the tests of the service:
//
//	b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
//	repo.Use(b)
//	installed.AsAlice(b, "--yes", "install", "hello").Exits(0)
package installed

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// Package is where Flag shows the package in a bed.
const Package = "/srv/reeve.deb"

var built struct {
	sync.Once
	path string
	err  error
}

// Deb runs `make deb`, once for the test process, and returns the package's path.
func Deb(t testing.TB) string {
	t.Helper()
	product.Need(t, "dpkg-deb")
	root, bin := product.Root(t), product.Dir(t)
	built.Do(func() {
		_, built.err = product.Shared(fmt.Sprintf("deb-%.4x", sha256.Sum256([]byte(bin))), func(dir string) error {
			out, err := exec.Command("make", "-s", "-C", root, "--old-file=all", "deb", "BIN="+bin, "DIST="+dir, "DEB_COMPRESSION=none").CombinedOutput()
			found, _ := filepath.Glob(dir + "/reeve_*.deb")
			if err != nil || len(found) == 0 {
				return fmt.Errorf("%v\n%s", err, out)
			}
			built.path = found[len(found)-1]
			return nil
		})
	})
	if built.err != nil {
		t.Fatalf("cannot build the package: %v", built.err)
	}
	return built.path
}

// Flag is the bed flag that shows the package at Package.
func Flag(t testing.TB) string {
	t.Helper()
	product.NeedRoot(t)
	return "--bind-ro=" + Deb(t) + ":" + Package
}

// Boot starts a bed and installs the package in it, which starts the service.
// Root needs no password there, alice needs hers, and bob is refused.
func Boot(t testing.TB, options bed.Options) *bed.Bed {
	t.Helper()
	options.Bare, options.Flags = true, append([]string{Flag(t)}, options.Flags...)
	b := bed.Boot(t, options)
	b.Must("dpkg", "--install", Package)
	return b
}

// AsAlice runs reeve as alice on a terminal, and gives polkit her password once.
func AsAlice(b *bed.Bed, args ...string) product.Result {
	return b.Answer([]string{"Password:", "alice"}, append([]string{"runuser", "-u", "alice", "--", "reeve"}, args...)...)
}
