// Package guards proves that each enforcing check has a test that needs it. It
// takes the check out with `go test -overlay`, so the product has no switch for that.
package guards

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reeve/test/product"
)

// A guard is an expression in the source on which something is refused.
type guard struct {
	invariant int
	file      string // under internal/
	// code stands in the file once. It is a condition, which is made false, or a reason in quotes, which is made empty.
	// Where it takes more to find the place, the expression itself is between « and ».
	code string
	test string // the package, from the top, and the start of the name of a test, or TEST/SUBTEST, that must then fail
}

// needed goes before a condition on which something is let through. That one is made true.
const needed = "needed: "

func TestEveryInvariantHasAGuardThatIsStillInTheSource(t *testing.T) {
	switchable(t, guards())
	covered := map[int]bool{}
	for _, g := range guards() {
		covered[g.invariant] = true
	}
	for invariant := 1; invariant <= 13; invariant++ {
		if !covered[invariant] {
			t.Errorf("invariant %d has no guard", invariant)
		}
	}
}

func TestEveryGuardNamesATestThatExists(t *testing.T) {
	tests := testsOf(t)
	for _, g := range guards() {
		pkg, name, _ := strings.Cut(g.test, " ")
		name, _, _ = strings.Cut(name, "/")
		if !regexp.MustCompile(`(?m)^` + pkg + `/[^/]+:func ` + name).MatchString(tests) {
			t.Errorf("%s has no %s", pkg, name)
		}
	}
}

// testsOf has a line for each test of the checkout: "FILE:func NAME(".
func testsOf(t *testing.T) string {
	cmd := exec.Command("grep", "-roE", "--include=*_test.go", `^func Test\w+\(`)
	cmd.Dir = product.Root(t)
	return product.Run(t, cmd).Exits(0).Stdout
}

func TestTheSecurityPageNamesTestsThatExist(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(product.Root(t), "docs/internals/security.md"))
	if err != nil {
		t.Fatal(err)
	}
	tests := testsOf(t)
	names := regexp.MustCompile(`\bTest[A-Z]\w+`).FindAllString(string(page), -1)
	for _, name := range names {
		if !strings.Contains(tests, "func "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
	if len(names) < 13 {
		t.Errorf("the page names %d tests", len(names))
	}
}
