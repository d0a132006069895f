// Package guards proves that each enforcing check has a test that needs it. It
// takes the check out with `go test -overlay`, so the product has no switch for that.
package guards

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reeve/test/product"
)

var remove = flag.Bool("remove", false, "take out each guard and run its test, as `make guards` does")

// A guard is a condition in the source on which something is refused.
type guard struct {
	invariant int
	file      string // under internal/
	condition string // it stands in the file once, and is made false
	test      string // the package, from the top, and the name of a test that must then fail
}

func (g guard) without(t *testing.T) (path, source string) {
	path = filepath.Join(product.Root(t), "internal", g.file)
	data, err := os.ReadFile(path)
	if n := strings.Count(string(data), g.condition); err != nil || n != 1 {
		t.Fatalf("%q stands %d times in %s (%v)", g.condition, n, g.file, err)
	}
	return path, strings.Replace(string(data), g.condition, "(false && ("+g.condition+"))", 1)
}

func TestEveryInvariantHasAGuardThatIsStillInTheSource(t *testing.T) {
	covered := map[int]bool{}
	for _, g := range guards() {
		g.without(t)
		covered[g.invariant] = true
	}
	for invariant := 1; invariant <= 13; invariant++ {
		if !covered[invariant] {
			t.Errorf("invariant %d has no guard", invariant)
		}
	}
}

func TestTheSecurityPageNamesTestsThatExist(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(product.Root(t), "docs/internals/security.md"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("grep", "-rhoE", "--include=*_test.go", `^func Test\w+\(`, product.Root(t))
	tests := product.Run(t, cmd).Exits(0).Stdout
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

func TestWithoutItsGuardATestFails(t *testing.T) {
	if !*remove {
		t.Skip("it takes minutes: run `make guards`")
	}
	for _, g := range guards() {
		t.Run(fmt.Sprint(g.invariant, " ", g.condition), func(t *testing.T) {
			path, source := g.without(t)
			dir := t.TempDir()
			os.WriteFile(dir+"/source.go", []byte(source), 0o644)
			os.WriteFile(dir+"/overlay.json", fmt.Appendf(nil, `{"Replace":{%q:%q}}`, path, dir+"/source.go"), 0o644)
			pkg, name, _ := strings.Cut(g.test, " ")
			cmd := exec.Command("go", "test", "-vet=off", "-count=1", "-failfast", "-run", name, "./"+pkg)
			// In the environment, the overlay also reaches the programs that a whole-product test builds.
			cmd.Dir, cmd.Env = product.Root(t), append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+dir+"/overlay.json")
			if out := product.Run(t, cmd); !strings.Contains(out.Stdout, "--- FAIL: "+name) || strings.Contains(out.Stdout, "cannot build") {
				t.Errorf("%s does not need this guard:\n%s", name, out)
			}
		})
	}
}
