package phrase

import (
	"slices"
	"strings"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
)

// present says which packages a request about the machine prefers. It is never nil.
func (r *reader) present(name string) bool { return r.Installed != nil && r.Installed(name) }

func (r *reader) install(c clause) Reading {
	const activity = "edit|play|record|watch|listen|read|view|open|draw|paint|burn|convert|compress|extract|unzip|rip|stream|write|take|make|create|" +
		"manage|monitor|back up|backup|sync|browse|chat|compile|download|merge|crop|resize|learn|track|organise|organize|share|encrypt|annotate|code|program"
	plainly := func(m slots) Reading { return r.installing(r.things(m["x"], nil)) }
	// After "get" or "I need", the words may be about anything at all.
	loosely := func(m slots) Reading {
		x := m["x"]
		if x.starts("to|you|rid|out|back|off|up|on|in|no|not|never|i|we") {
			return Reading{}
		}
		found := r.things(x, nil)
		described := x.starts("a|an|some|something|the|<program>")
		if !described && found.byPurpose && (x.has(grammatical+" "+pointing) || x.only(everyday)) || x.without("a|the|my|some|more", "").fits(anyOf(everyday)) && !x.fits("tree|screen|a (calendar|clock)") {
			return Reading{}
		}
		return r.installing(found).sureIf(!x.has(everyday) || len(found.said) > 1)
	}
	return first(c.span, []rule{
		{"<install>", means(unclear(`the request does not say what to install; try "install ripgrep"`))},
		{"(reinstall|re-install) *", means(unclear("reeve does not reinstall a package; remove it, then install it"))},
		{"downgrade _ *", means(unclear("reeve goes back to an older version only by undoing the upgrade; `reeve history` has its number"))},
		{"(replace|swap) _ * (with|for) _ *", means(unclear("the request asks for two things; install the one, then remove the other"))},
		{"<install> {x}", plainly},
		{"{x=_} install", unsure(loosely)},
		{"(<want>|get|have|make sure [that]|ensure [that]|(can|could) i (have|get)) {x} [is|are|to be|gets] (installed|added|set up) [<here>]", plainly},
		{"make sure [that] i have {x}|(put|stick|throw|slap|pop) {x} <here>|new <program> : {x}|{x} (needs to|has to|should|must) be installed|{x} needs installing", plainly},
		{"(set up|setup) {x}", loosely},
		{"put {x} (on|back)|(bring|add) {x} back|bring back {x}|(switch to|start using) {x=_}", unsure(loosely)},
		{"<want> to use {x}|(let me|(can|could|may) i [please]) install {x}", unsure(loosely)},
		{"(use|run) {x}", func(m slots) Reading {
			if !c.wish {
				return Reading{}
			}
			return loosely(m).sureIf(false)
		}},
		{"(<get>|<want>) {x}", loosely},
		{"{x=(" + activity + ") _ *}", func(m slots) Reading {
			if !c.wish {
				return Reading{}
			}
			var found things
			r.add(&found, m["x"], asPurpose, nil)
			return r.installing(found)
		}},
		{"{x=(something|(a|an) * <program>) (to|for|that) _ *}", plainly},
		{"{x=_} is (missing|not installed) [<here>]", unsure(loosely)},
	})
}

// verbless reads names that stand alone, as in "inkscape please".
func (r *reader) verbless(c clause) Reading {
	if c.starts("a|an") && c.polite {
		return r.installing(r.things(c.span, nil))
	}
	if c.has(everyday+" "+pointing+" "+doubting+" "+grammatical) || len(c.span) > 3 && !c.has(", and") {
		return Reading{}
	}
	if _, slip := mend(c.span[0]); slip && len(c.span) > 1 {
		return Reading{}
	}
	found := r.things(c.span, nil)
	if _, slip := mend(c.span[0]); !found.named() || len(found.guesses) > 0 && (slip || len(found.said) > 1 || len(c.words()) < 6) {
		return Reading{}
	}
	return r.installing(found).sureIf(c.polite && (len(found.said) == 1 || c.has(", and")))
}

// installing is the install of the things, or the setup that stands in for it.
func (r *reader) installing(t things) Reading {
	reading := t.as(action.Install{Packages: t.packages})
	c, ok := r.catalogue()
	if !ok || t.verdict.Action != nil {
		return reading
	}
	if len(t.packages) == 0 && len(t.missing) == 1 {
		reading.Sought = t.missing[0]
	}
	for _, row := range capability.All() {
		instead := insteadOf(row, c.Host())
		named := slices.ContainsFunc(t.said, func(said string) bool { return slices.Contains(instead, said) })
		if !named && !slices.ContainsFunc(t.packages, func(p action.Package) bool { return slices.Contains(instead, p.String()) }) {
			continue
		}
		switch {
		case len(t.said) == 1:
			return exactly(action.Setup{Capability: action.Capability(row.Name)}).sureIf(!t.unsure && (named || reading.Exact))
		case c.Host() == catalogue.NixOS:
			return unclear("on NixOS, %s is a setup and not only a package; ask for it on its own, then for the rest", row.Name)
		}
	}
	return reading
}

func insteadOf(row capability.Row, host string) []string {
	if host == catalogue.NixOS {
		return row.NixOS.Instead
	}
	return row.Debian.Instead
}

func (r *reader) remove(c clause) Reading {
	plainly := func(m slots) Reading {
		x := m["x"].without("", "completely|entirely|for good|<here>")
		if x.starts("everything|all") {
			return unclear("reeve removes only packages that are named")
		}
		if x.holds("_ from _") && !x.holds("from <sources>") || len(x) > 1 && x[len(x)-1].is(belongings) && !x.has(", and") && !r.match(x, asName, r.present).Exact {
			return unclear("reeve removes whole packages, and not what is in them or belongs to them")
		}
		return r.removing(r.things(x, r.present))
	}
	loosely := func(m slots) Reading {
		if x := m["x"].without("the|<program>", "<here>|<program>"); x.has(everyday+" "+belongings) && !r.match(x, asName, nil).Exact || x.only(everyday) && !x.fits("tree|screen") {
			return Reading{}
		}
		return plainly(m)
	}
	return first(c.span, []rule{
		{"<remove>|delete", means(unclear(`the request does not say what to remove; try "remove vlc"`))},
		{"<remove> {x}", plainly},
		{"{x=_} (remove|uninstall)", unsure(loosely)},
		{"(take|get) {x} (off|out of) [of] <machine>|(<want>|get|have) {x} [to be] (removed|uninstalled|gone|deleted) [<here>]|<want> {x} off <machine>", plainly},
		{"{x} (needs to|has to|should|must|can) (go|be (removed|uninstalled|deleted))", unsure(loosely)},
		{"<discard> {x}|(take|throw) {x} (off|out|away)|<want> rid of {x}", loosely},
		{"[i] (do not (need|want|use) {x} (anymore|any more|any longer|<here>)|no longer (need|want|use) {x}|am done with {x})|{x} is no longer (needed|wanted)|no more {x}", unsure(loosely)},
	})
}

// removing is the removal of the things, or of the setup that installed them.
func (r *reader) removing(t things) Reading {
	if len(t.said) == 1 && r.SetUp != nil && t.verdict.Action == nil {
		if row, ok := capabilityCalled(t.said[0]); ok && r.SetUp(row.Name) {
			return exactly(action.Setup{Capability: action.Capability(row.Name), Off: true}).sureIf(!t.unsure)
		}
	}
	return r.onMachine(t).as(action.Remove{Packages: t.packages})
}

// onMachine rules out a package that was chosen only by its purpose and is not installed.
func (r *reader) onMachine(t things) things {
	if t.byPurpose && t.verdict.Action == nil && slices.ContainsFunc(t.guesses, func(g Guess) bool { return !r.present(g.Name) && !strings.HasPrefix(g.Name, g.Said) }) {
		t.verdict = unclear("no installed package is called %s; `reeve status` lists what reeve manages", t.guesses[0].Said)
	}
	return t
}

func upgrading(t things) Reading { return t.as(action.Upgrade{Packages: t.packages}) }
func holding(t things) Reading   { return t.as(action.Hold{Packages: t.packages}) }
func releasing(t things) Reading { return t.as(action.Release{Packages: t.packages}) }
func trying(t things) Reading    { return t.as(action.Try{Packages: t.packages}) }
func adopting(t things) Reading  { return t.as(action.Adopt{Packages: t.packages}) }

// ifNamed reads slot x as packages on the machine, and declines words that name none.
func (r *reader) ifNamed(finish func(things) Reading) func(slots) Reading {
	return func(m slots) Reading {
		if m["x"].fits("[the|my] ("+anyOf(everyday+" "+pointing)+")") && !m["x"].fits("tree|screen|less|file") {
			return Reading{}
		}
		found := r.things(m["x"], r.present)
		if found.byPurpose {
			return Reading{}
		}
		return finish(found)
	}
}
