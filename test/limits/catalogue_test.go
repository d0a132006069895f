package limits

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/product"
)

func TestTheCatalogueRefusesWhatIsPastItsLimits(t *testing.T) {
	person := product.NewPerson(t)
	packed := func(text string) []byte {
		var b bytes.Buffer
		w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
		w.Write([]byte(text))
		w.Close()
		return b.Bytes()
	}
	var many strings.Builder
	for n := range 1_000_001 {
		fmt.Fprintf(&many, `"p%d":{"pname":"p"},`, n)
	}
	// gzip members may follow each other, so this is one string of 4 GiB.
	endless := append(packed(`{"a":{"pname":"`), bytes.Repeat(packed(strings.Repeat("a", 1<<20)), 4096)...)
	for name, data := range map[string][]byte{"small": []byte(`{"a":{"pname":"a"}}`), "endless": endless, "many": packed("{" + many.String())} {
		if err := os.WriteFile(filepath.Join(person.Home, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	search := func(file string, args ...string) product.Result {
		return product.Run(t, product.Capped(person.Reeve(t, append([]string{"search", "--catalogue", file}, args...)...)))
	}
	search("small", "--limit", "1000", strings.Repeat("a ", 2048)).Exits(0)
	search("small", strings.Repeat("a", 4097)).Exits(2).Says("4096 bytes")
	search("small", "--limit", "1001", "a").Exits(2).Says("1 to 1000")
	search("endless", "a").Exits(2).Says("limit of 4 MiB")
	search("many", "a").Exits(2).Says("limit of 1000000 packages")
}
