package known

import (
	"testing"

	"reeve/internal/core/action"
)

func TestEachRowIsWellFormedAndHasItsNamesToItself(t *testing.T) {
	for _, p := range All() {
		if len(p.Places) == 0 && p.Usual == "" {
			t.Errorf("%s says nothing", p.Names[0])
		}
		for _, place := range p.Places {
			if pkg, err := action.ParsePackage(place.Package); err != nil || !pkg.IsDebian() || place.Source.Check() != nil {
				t.Errorf("%s has %v", p.Names[0], place)
			}
		}
		for _, also := range p.Also {
			if !also.Official() {
				t.Errorf("%s needs %q", p.Names[0], also)
			}
		}
		for _, name := range p.Names {
			if first := Named(name).Names[0]; first != p.Names[0] {
				t.Errorf("%s is a name of %s and of %s", name, first, p.Names[0])
			}
		}
	}
}
