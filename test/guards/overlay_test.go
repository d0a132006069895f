package guards

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"
)

// switches is added to each package that has a guard. The tree is so compiled once for all of them: a test's own program is
// told by its environment which guard is out, and the product's programs, which run in a clean one, by the linker.
const switches = `package %s

import "syscall"

var guardLinkedOut string

var guardOut, _ = syscall.Getenv("REEVE_GUARD_OUT")

func guardStands(id string) bool { return id != guardOut && id != guardLinkedOut }

func guardReason(id, reason string) string {
	if guardStands(id) {
		return reason
	}
	return ""
}
`

// id stays the same when other rows come and go, and with it what has been compiled.
func (g guard) id() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(g.file+g.code))) }

// out is the environment that takes the guard out.
func (g guard) out() []string {
	return []string{"REEVE_GUARD_OUT=" + g.id(), "GO_LDFLAGS=-X reeve/internal/" + path.Dir(g.file) + ".guardLinkedOut=" + g.id()}
}

// An insertion puts text before a byte of a file.
type insertion struct {
	at   int
	text string
}

// around returns the two insertions that give the guard a switch.
func (g guard) around(source string) ([]insertion, error) {
	code, lets := strings.CutPrefix(g.code, needed)
	if !strings.Contains(code, "«") {
		code = "«" + code + "»"
	}
	before, rest, _ := strings.Cut(code, "«")
	expression, after, _ := strings.Cut(rest, "»")
	whole := before + expression + after
	if n := strings.Count(source, whole); n != 1 {
		return nil, fmt.Errorf("%q stands %d times in %s", whole, n, g.file)
	}
	open, shut := "(guardStands(%q) && (", "))"
	if lets {
		open = "(!guardStands(%q) || ("
	} else if expression[0] == '"' {
		open, shut = "guardReason(%q, ", ")"
	}
	start := strings.Index(source, whole) + len(before)
	return []insertion{{start, fmt.Sprintf(open, g.id())}, {start + len(expression), shut}}, nil
}

// switchable returns, by path, the files with which each of the guards can be taken out. Every line keeps its number.
func switchable(t *testing.T, all []guard) map[string]string {
	files, insertions := map[string]string{}, map[string][]insertion{}
	for _, g := range all {
		file := filepath.Join(product.Root(t), "internal", g.file)
		data, err := os.ReadFile(file)
		if err != nil {
			t.Error(err)
			continue
		}
		pair, err := g.around(string(data))
		if err != nil {
			t.Error(err)
		}
		files[file], insertions[file] = string(data), append(insertions[file], pair...)
	}
	for file, list := range insertions {
		slices.SortStableFunc(list, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
		for _, i := range list {
			files[file] = files[file][:i.at] + i.text + files[file][i.at:]
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, files[file], parser.SkipObjectResolution)
		if err != nil {
			t.Errorf("a guard is not a whole expression: %v", err)
			continue
		}
		files[filepath.Join(filepath.Dir(file), "guard_switches.go")] = fmt.Sprintf(switches, parsed.Name.Name)
	}
	return files
}
