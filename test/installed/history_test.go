package installed

import (
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/product"
)

// The service's sandbox must let it read the logs, and ask dpkg and apt about a machine that is half done.
func TestTheServiceUndoesAptsChangesAndRepairs(t *testing.T) {
	product.Long(t)
	t.Parallel()
	r := boot(t, aptrepo.Package{Name: "lower"}, aptrepo.Package{Name: "upper", Depends: "lower"})
	r.Sh("cd /tmp; apt-get -qq download upper; ! dpkg -i upper_*.deb")
	AsAlice(r.Bed, "--yes", "repair").Exits(0).Says("finish setting up upper", "+ lower")
	r.Sh("apt-get -qq remove lower")
	AsAlice(r.Bed, "--yes", "undo", "what", "apt", "did").Exits(0).Says("+ lower", "+ upper")
	if !r.has("upper") || !r.has("lower") {
		t.Error("the packages have not come back")
	}
}
