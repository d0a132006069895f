package policy

import (
	"fmt"
	"testing"
)

// want restates the design's table of autonomy levels, apart from the code under test.
func want(who Principal, tainted bool, level int, reach Reach, granted, ownerOnly, asks bool) Verdict {
	unasked := map[Reach][]bool{
		Outward:   {false, true, true, true, true},
		Own:       {false, false, true, true, true},
		System:    {false, false, false, true, true},
		Permanent: {false, false, false, false, true},
	}
	switch {
	case who == "stranger" || who == Owner && tainted:
		return Refuse
	case who == Owner:
		return Confirm
	case ownerOnly || level == 0 || !granted:
		return Refuse
	case who != Agent || tainted || asks || !unasked[reach][level]:
		return Confirm
	}
	return Allow
}

func TestTheDecisionOverItsWholeInputSpace(t *testing.T) {
	for _, who := range []Principal{Owner, Agent, Client("editor"), Server("files"), "stranger"} {
		for level := range 5 {
			for _, reach := range []Reach{Outward, Own, System, Permanent} {
				for _, root := range []Root{"", "packages", "services", "dev", "policy"} {
					for bits := range 8 {
						if reach == Outward && root != "" {
							continue
						}
						tainted, ownerOnly, asks := bits&1 != 0, bits&2 != 0, bits&4 != 0
						p := Policy{Autonomy: level, OptionRoots: []Root{"packages", "services", "policy"}}
						effect := Effect{Reach: reach}
						if root != "" {
							effect.Roots = []Root{root}
						}
						if ownerOnly {
							effect.OwnerOnly = "it moves a source"
						}
						if asks {
							effect.Asks = []string{"it is powerful"}
						}
						granted := root == "" || root == "packages" && who != Server("files") || root == "services" && who == Agent
						if got := p.Decide(who, tainted, effect); got.Verdict != want(who, tainted, level, reach, granted, ownerOnly, asks) {
							t.Errorf("%s: got %v", fmt.Sprint(who, " tainted=", tainted, " level=", level, effect), got)
						}
					}
				}
			}
			p := Policy{Autonomy: level}
			if got := p.Decide(who, false, Effect{}).Verdict; (got == Allow) != (who != "stranger") {
				t.Errorf("%s reading at level %d: got %s", who, level, got)
			}
		}
	}
}

func TestAClientHasItsOwnEntryAndNeverMoreThanTheAgent(t *testing.T) {
	p := Default()
	p.OptionRoots = []Root{"packages", "dev"}
	p.MCP.Clients = map[string]MCPClient{"editor": {[]Root{"dev", "services"}}}
	for root, want := range map[Root]Verdict{"dev": Confirm, "services": Refuse, "packages": Refuse} {
		if got := p.Decide(Client("editor"), false, Effect{Reach: System, Roots: []Root{root}}); got.Verdict != want {
			t.Errorf("%s: got %v, want %s", root, got, want)
		}
	}
	if got := p.Decide(Client("other"), false, Effect{Reach: System, Roots: []Root{"dev"}}); got.Verdict != Refuse {
		t.Errorf("a client used another's entry: %v", got)
	}
}
