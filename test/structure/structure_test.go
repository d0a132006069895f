// Package structure holds the rules on what may import and link what.
package structure

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"
)

// list returns a field of `go list` for each package that matches.
func list(t *testing.T, field, pattern string) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, pattern)
	cmd.Dir = product.Root(t)
	packages := map[string][]string{}
	for line := range strings.Lines(product.Run(t, cmd).Exits(0).Stdout) {
		fields := strings.Fields(line)
		packages[fields[0]] = fields[1:]
	}
	if len(packages) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return packages
}

func under(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") })
}

func TestTheCoreImportsNothingOfOursOutsideIt(t *testing.T) {
	for name, imports := range list(t, "Imports", "./internal/core/...") {
		for _, path := range imports {
			if under(path, "reeve") && !under(path, "reeve/internal/core", "reeve/internal/base") {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}

func TestTheBaseImportsNothingOfOursOutsideIt(t *testing.T) {
	for name, imports := range list(t, "Imports", "./internal/base/...") {
		for _, path := range imports {
			if under(path, "reeve") && !under(path, "reeve/internal/base") {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}

func TestTheKeeperAndStemLinkNoHTTPModelOrTerminalCode(t *testing.T) {
	for _, program := range []string{"./cmd/reeve-keeper", "./cmd/reeve-stem"} {
		for name, deps := range list(t, "Deps", program) {
			for _, path := range deps {
				if under(path, "net/http", "golang.org/x/term", "github.com/spf13", "github.com/tetratelabs") ||
					under(path, "reeve") && !under(path, "reeve/internal/core", "reeve/internal/base") {
					t.Errorf("%s links %s", name, path)
				}
			}
		}
	}
}

func TestOnlyTheAgentLinksTheWasmRuntime(t *testing.T) {
	for name, deps := range list(t, "Deps", "./cmd/...") {
		if slices.Contains(deps, "github.com/tetratelabs/wazero") != (name == "reeve/cmd/reeve-agent") {
			t.Errorf("%s is wrong about wazero", name)
		}
	}
}

func TestActionAndPolicyDoNoIO(t *testing.T) {
	pure := []string{"bytes", "cmp", "encoding", "errors", "fmt", "maps", "math", "reflect", "slices", "strconv", "strings", "time", "unicode",
		"github.com/go-json-experiment/json"}
	own := []string{"reeve/internal/core/action", "reeve/internal/core/policy", "reeve/internal/core/capability", "reeve/internal/base/plain", "reeve/internal/base/misfit",
		"reeve/internal/core/ident"}
	for _, name := range own {
		for _, path := range list(t, "Imports", name)[name] {
			if !under(path, pure...) && path != "io" && !slices.Contains(own, path) {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}

func TestOnlyPackageProcessStartsChildren(t *testing.T) {
	cmd := exec.Command("grep", "-rlE", "--include=*.go", "--exclude=*_test.go", `exec\.Command|os\.StartProcess|ForkExec`, "cmd", "internal")
	cmd.Dir = product.Root(t)
	if files := product.Run(t, cmd).Stdout; files != "internal/base/process/process.go\n" {
		t.Errorf("children are started in:\n%s", files)
	}
}

func TestTheStemLinksNothingThatPlansOrUnpacksAList(t *testing.T) {
	for name, deps := range list(t, "Deps", "./cmd/reeve-stem") {
		for _, path := range deps {
			own := strings.TrimPrefix(path, "reeve/internal/core/")
			if under(own, "host", "change", "kind", "action", "policy", "keeper", "stem/launch") || own == "genome" ||
				under(path, "compress", "github.com/pierrec") {
				t.Errorf("%s links %s", name, path)
			}
		}
	}
}

// Each of these costs a search its share of the start.
func TestReeveItselfLinksLittle(t *testing.T) {
	for _, path := range list(t, "Deps", "./cmd/reeve")["reeve/cmd/reeve"] {
		if under(path, "net/http", "github.com/spf13", "github.com/godbus", "reeve/internal/query", "reeve/internal/language", "reeve/internal/core/keeper") {
			t.Errorf("reeve links %s", path)
		}
	}
}
