package apt

import (
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

func TestSeveralActionsArePlannedAsOne(t *testing.T) {
	product.Long(t)
	all := []pkg{
		{Name: "alpha"}, {Name: "beta"}, {Name: "gamma", Depends: "beta"}, {Name: "epsilon"}, {Name: "direnv"},
		{Name: "needy", Depends: "beta"}, {Name: "rival", Fields: lines{"Conflicts: alpha"}},
	}
	m := boot(t, bed.Debian13, all...)
	m.apt("install alpha beta gamma")
	m.repo.Publish(append(all, pkg{Name: "alpha", Version: "2.0"}, pkg{Name: "beta", Version: "2.0"}, pkg{Name: "gamma", Version: "2.0", Depends: "beta"})...)
	start := m.state()
	for words, want := range map[string]lines{
		"install rival and remove alpha":   {"rival", "-alpha"},
		"install epsilon and hold epsilon": {"epsilon"},
		"upgrade and install epsilon":      {"epsilon", "alpha=2.0", "gamma=2.0"},
		"upgrade and remove beta":          {"alpha=2.0", "-beta", "-gamma"},
		"hold alpha and upgrade":           {"alpha=1.0", "beta=2.0"},
		"set up direnv and remove alpha":   {"direnv", "-alpha"},
	} {
		m.do(words)
		m.has(want...)
		m.do("undo")
		m.is(start)
	}
	m.refuses(1, "install needy and remove beta", "needs what would be removed")
	m.refuses(1, "install gamma and remove beta", "gamma is asked for")
	m.do("hold alpha")
	m.do("release alpha and upgrade")
	m.has("alpha=2.0", "beta=2.0")
}
