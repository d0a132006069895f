package guards

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/test/product"
)

var remove = flag.Bool("remove", false, "take out each guard and run its test, as `make guards` does")

// A guard is proven when its test passes with it, and without it fails twice at the same line. Anything less may be the
// doing of the machine's load. Subtests are named PACKAGE/TEST/INVARIANT_CODE, so -run Without/internal picks the quick ones.
func TestWithoutItsGuardATestFails(t *testing.T) {
	if !*remove {
		t.Skip("it takes minutes: run `make guards`")
	}
	product.NeedRoot(t)
	product.Need(t, "ip")
	// The folder has the same name each time, as that of the product's programs follows from it.
	_, err := product.Shared(fmt.Sprintf("guards-%.4x", sha256.Sum256([]byte(product.Root(t)))), func(dir string) error {
		tree, byTest := overlaid(t, dir), map[string][]guard{}
		var tests []string
		for _, g := range guards() {
			tests, byTest[g.test] = append(tests, g.test), append(byTest[g.test], g)
		}
		slices.Sort(tests)
		for _, test := range slices.Compact(tests) {
			pkg, name, _ := strings.Cut(test, " ")
			t.Run(pkg+"/"+name, func(t *testing.T) { tree.prove(t, pkg, name, byTest[test]) })
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A tree is the checkout with a switch on each guard.
type tree struct {
	root, programs string
	env            []string
}

func overlaid(t *testing.T, dir string) tree {
	replace := map[string]string{}
	var errs []error
	for path, source := range switchable(t, guards()) {
		replace[path] = filepath.Join(dir, fmt.Sprintf("%.8x.go", sha256.Sum256([]byte(path))))
		errs = append(errs, os.WriteFile(replace[path], []byte(source), 0o644))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err := errors.Join(append(errs, err, os.WriteFile(dir+"/overlay.json", overlay, 0o644))...); err != nil || t.Failed() {
		t.Fatal("cannot give each guard a switch: ", err)
	}
	product.Run(t, exec.Command("go", "mod", "download")).Exits(0) // a test cannot, from where it runs
	// In the environment, the overlay also reaches the programs that a whole-product test builds.
	return tree{product.Root(t), t.TempDir(), append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+dir+"/overlay.json")}
}

func (tr tree) prove(t *testing.T, pkg, name string, all []guard) {
	top, _, _ := strings.Cut(name, "/")
	program, start := tr.build(t, pkg), time.Now()
	if out := program.run(t, name, nil, "-test.v", "-test.timeout=30m"); out.Code != 0 || !strings.Contains(out.Stdout, "--- PASS: "+top) {
		t.Fatalf("not proven, as the test does not pass with its guards: %s", out)
	}
	// Without its guard, a test may wait for what never comes.
	limit := fmt.Sprint("-test.timeout=", time.Minute+10*time.Since(start))
	for _, g := range all {
		t.Run(fmt.Sprint(g.invariant, " ", g.code), func(t *testing.T) {
			first := program.run(t, name, g.out(), limit)
			if first.Code == 0 {
				t.Fatalf("%s does not need this guard of %s", name, g.file)
			}
			second := program.run(t, name, g.out(), limit)
			complaint := sameComplaint(first.Stdout+first.Stderr, second.Stdout+second.Stderr)
			if complaint == "" || second.Code == 0 {
				t.Fatalf("not proven, as the test did not fail twice by the same check of its own:\n%s\n%s", first, second)
			}
			t.Logf("%.200s", complaint)
		})
	}
}

// A program holds the tests of one package.
type program struct {
	path, dir string
	env       []string
}

func (tr tree) build(t *testing.T, pkg string) program {
	p := program{filepath.Join(tr.programs, strings.ReplaceAll(pkg, "/", "-")+".test"), filepath.Join(tr.root, pkg), tr.env}
	if _, err := os.Stat(p.path); err != nil {
		cmd := exec.Command("go", "test", "-vet=off", "-ldflags=-s -w", "-c", "-o", p.path)
		cmd.Dir, cmd.Env = p.dir, p.env
		product.Run(t, cmd).Exits(0)
	}
	return p
}

// run gives the test a network of its own, with only loopback: without its guard, the code may send what it should not.
func (p program) run(t *testing.T, name string, env []string, flags ...string) product.Result {
	cmd := exec.Command("unshare", append([]string{"--net", "sh", "-ec", `ip link set lo up; exec "$@"`, "-",
		p.path, "-test.failfast", "-test.run=^" + name}, flags...)...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(p.env, env)
	return product.Run(t, cmd)
}

// sameComplaint returns a complaint from a line of a test that is in the output of both runs, or "".
// A run that could not build, boot or finish has none.
func sameComplaint(first, second string) string {
	if regexp.MustCompile(`cannot build the |the bed did not boot|not set up: |panic: test timed out`).MatchString(first + second) {
		return ""
	}
	for _, complaint := range regexp.MustCompile(`(?m)^ {4,}(\w+\.go:\d+: ).*`).FindAllStringSubmatch(first, -1) {
		if strings.Contains(second, "    "+complaint[1]) {
			return strings.TrimSpace(complaint[0])
		}
	}
	return ""
}

func TestOnlyTheSameComplaintOfATestsOwnProvesAGuard(t *testing.T) {
	const fail = "--- FAIL: TestA (0.01s)\n    "
	for _, c := range [][3]string{
		{fail + "a_test.go:7: got 1", fail + "a_test.go:7: got 2", "a_test.go:7: got 1"},
		{fail + "a_test.go:7: got 1", fail + "a_test.go:71: got 1"},
		{fail + "a_test.go:7: got 1", "PASS"},
		{fail + "a_test.go:7: the bed did not boot:", fail + "a_test.go:7: the bed did not boot:"},
		{fail + "a_test.go:7: got 1", fail + "a_test.go:7: cannot build the programs: exit status 2"},
		{"panic: test timed out after 30m0s\n\t/a_test.go:7 +0x1", "panic: test timed out after 30m0s\n\t/a_test.go:7 +0x1"},
		{"", ""}, // it was killed
	} {
		if got := sameComplaint(c[0], c[1]); got != c[2] {
			t.Errorf("%q and %q give %q", c[0], c[1], got)
		}
	}
}
