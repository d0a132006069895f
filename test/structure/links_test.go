package structure

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"
)

var update = flag.Bool("update", false, "write what the trusted programs link now into their allow-lists")

// Each list in testdata/links has our packages, and others' modules. A line that is no longer needed has to go.
func TestEachTrustedProgramLinksOnlyWhatItsListAllows(t *testing.T) {
	const format = `{{with .Module}}{{if .Main}}{{$.ImportPath}}{{else}}{{.Path}}{{end}}{{end}}`
	for _, program := range []string{"reeve-keeper", "reeve-stem", "reeve-egress", "reeve-tpmkey"} {
		cmd := exec.Command("go", "list", "-deps", "-f", format, "./cmd/"+program)
		cmd.Dir, cmd.Env = product.Root(t), append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64")
		linked := slices.Compact(slices.Sorted(strings.FieldsSeq(product.Run(t, cmd).Exits(0).Stdout)))
		file := filepath.Join("testdata", "links", program+".txt")
		if *update {
			os.WriteFile(file, []byte(strings.Join(linked, "\n")+"\n"), 0o644)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		allowed := strings.Fields(string(data))
		for _, name := range linked {
			if !slices.Contains(allowed, name) {
				t.Errorf("%s links %s. If that deserves the program's trust, add it to %s, or run this test with -update.", program, name, file)
			}
		}
		for _, name := range allowed {
			if !slices.Contains(linked, name) {
				t.Errorf("%s no longer links %s. Take it out of %s, or run this test with -update.", program, name, file)
			}
		}
	}
}
