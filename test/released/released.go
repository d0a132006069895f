// Package released builds the programs and the Debian package of the first release, from git.
package released

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reeve/test/product"
)

// Commit is the release.
const Commit = "587aa5f"

// Version is its package's. It sorts below the release's own number, which the present code may still have.
const Version = "0.1.0~released"

// Dir returns a folder with the release's programs in bin/, its package as reeve.deb, and its source in src/.
func Dir(t testing.TB) string {
	t.Helper()
	product.Need(t, "dpkg-deb")
	root := product.Root(t)
	if exec.Command("git", "-C", root, "cat-file", "-e", Commit+"^{commit}").Run() != nil {
		product.Skip(t, "this test needs commit %s, which a shallow clone or a tarball lacks", Commit)
	}
	const build = `rm -rf src; mkdir src; git -C "$1" archive -o "$PWD/src.tar" "$2"; tar -xf src.tar -C src; rm src.tar
		make -s -C src deb BIN="$PWD/bin" DIST="$PWD" DEB_VERSION="$3" DEB_COMPRESSION=none; mv reeve_*.deb reeve.deb`
	dir, err := product.Shared("released-"+Commit, func(dir string) error {
		if _, err := os.Stat(filepath.Join(dir, "reeve.deb")); err == nil {
			return nil
		}
		cmd := exec.Command("sh", "-ec", build, "-", root, Commit, Version)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		return nil
	})
	if err != nil {
		t.Fatalf("cannot build the release: %v", err)
	}
	return dir
}
