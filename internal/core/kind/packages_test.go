package kind

import (
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

func TestInvariant1APackagesPlaceIsTheOwnersAlone(t *testing.T) {
	for fields, owners := range map[string]bool{
		`"from":"backports"`: true, `"suite":"sid"`: true, `"files":{"vim":"` + strings.Repeat("0", 64) + `"}`: true, `"recommends":false`: false,
	} {
		a, err := action.Decode([]byte(`{"action":"install","packages":["vim"],` + fields + `}`))
		if err != nil {
			t.Fatal(err)
		}
		// The difference counts, so that an undo which brings the entry back is judged as the install was.
		after, _ := Edit(genome.Genome{}, a, Caller{})
		effect, _ := packages{}.Judge(genome.Diff(genome.Genome{}, after)[0], Caller{})
		if (len(effect.Roots) == 0) != owners || (action.OwnersAlone(a) != "") != owners {
			t.Errorf("%s: got %+v", fields, effect)
		}
		read, err := genome.Parse(after.Files())
		if file := string(after.Files()["packages.toml"]); err != nil || read.Digest() != after.Digest() || !strings.Contains(file, `format = "2`) {
			t.Errorf("%s: %v in %s", fields, err, file)
		}
	}
}
