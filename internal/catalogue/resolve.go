package catalogue

import (
	"slices"
	"strings"
	"unicode"

	"reeve/internal/catalogue/words"
)

// maxOthers bounds Match.Others.
const maxOthers = 4

// A finding is a Match in the making. Without ids, it may still have a note.
type finding struct {
	ids   []id // best first
	how   How
	exact bool
	note  string
}

func (f finding) settled() bool { return len(f.ids) > 0 || f.note != "" }

// A query is one thing wanted, in each of the forms by which it is looked up.
type query struct {
	index
	text, folded string
	needs        []need
	mended       bool // a word of needs is not as it was typed

	ranked []hit // the best for the needs
	depth  int   // that they were asked for to
}

// naming returns a query that can only be looked up by name.
func (x index) naming(text string) *query {
	text = strings.Trim(strings.Join(strings.Fields(text), " "), "\"'`‘’“”«» ")
	return &query{index: x, text: text, folded: words.Fold(text)}
}

func (x index) query(text string) *query {
	q := x.naming(text)
	q.needs, q.mended = x.needs(text)
	return q
}

// best is rank for the query's needs, which several ways of reading it ask for.
func (q *query) best(limit int) []hit {
	if limit > q.depth {
		q.depth = max(limit, 2*(maxOthers+1))
		q.ranked = q.rank(q.needs, q.depth)
	}
	return slices.Clip(q.ranked[:min(len(q.ranked), limit)])
}

// resolve tries each way of reading the query, from the surest.
func (q *query) resolve(hint Hint) finding {
	ways := []func() finding{q.byName, q.byKnownPurpose, q.byAlias, q.byCommand, q.byLooseAlias, q.bySpelling, q.byNamedPurpose}
	switch hint {
	case Command:
		ways = []func() finding{q.byCommand, q.byName, q.byAlias, q.byLooseAlias, q.bySpelling}
	case Purpose:
		ways = []func() finding{q.byKnownPurpose, q.byProduct, q.bySpelling, q.byPurpose}
	}
	for _, way := range ways {
		if f := way(); f.settled() {
			f.exact = f.exact && hint != Purpose && (f.how != ByAlias || faithful(q.text, q.entry(f.ids[0]).Name))
			return f
		}
	}
	return finding{}
}

func (q *query) ownName() []id {
	if ids := q.named(q.text); len(ids) > 0 {
		return ids
	}
	return q.named(strings.ToLower(q.text))
}

// byName reads the query as a package's name or a well-known product's. Where
// the two disagree, as Debian's "slack" does with Slack, neither is exact.
func (q *query) byName() finding {
	own, product := q.ownName(), q.byProduct()
	switch {
	case len(own) == 0:
		return product
	case !product.settled() || product.exact && slices.Contains(product.ids, own[0]):
		return finding{ids: own, how: ByName, exact: true, note: q.note(own[0])}
	case product.exact && q.note(own[0]) != "": // the name's holder is only a stepping stone
		return product
	}
	e := q.entry(own[0])
	product.note = strings.TrimSpace(product.note + " The package named " + e.Name + " is something else: " + strings.TrimSuffix(e.Summary, ".") + ".")
	product.ids, product.exact = slices.Insert(product.ids, min(len(product.ids), 1), own[0]), false
	return product
}

func (q *query) byProduct() finding {
	switch a, _ := q.alias(q.folded); a.trust {
	case curated:
		return finding{ids: a.ids, how: ByAlias, exact: true}
	case withdrawn:
		return finding{ids: a.ids, how: ByPurpose, note: a.note}
	}
	return finding{}
}

// byKnownPurpose keeps "music player" from meaning whichever package or menu
// entry happens to be called that.
func (q *query) byKnownPurpose() finding {
	if q.mended || len(q.purpose(q.needs)) == 0 {
		return finding{}
	}
	return q.byPurpose()
}

func (q *query) byAlias() finding {
	if a, ok := q.alias(q.folded); ok && a.trust == derived {
		// A command is spelt exactly, so it outranks a name that only folds the same.
		if providers := q.providers(q.text); len(providers) > 0 && !slices.Contains(providers, a.ids[0]) {
			return finding{ids: append(providers, a.ids...), how: ByCommand}
		}
		return finding{ids: a.ids, how: ByAlias, exact: true}
	}
	return finding{}
}

func (q *query) byCommand() finding {
	ids := q.providers(q.text)
	return finding{ids: ids, how: ByCommand, exact: len(ids) == 1}
}

func (q *query) byLooseAlias() finding {
	// Some library is named for nearly every common word, so an obscure one must be asked for with its language.
	if a, ok := q.alias(q.folded); ok && (q.Get(keyStanding)[a.ids[0]] >= popularLibrary || !q.ordinary() || strings.HasPrefix(q.folded, "python")) {
		return finding{ids: a.ids, how: ByAlias}
	}
	return finding{}
}

// ordinary reports whether the query is all common words, spelt as they should be.
func (q *query) ordinary() bool {
	return !q.mended && !slices.ContainsFunc(q.needs, func(n need) bool { return len(n.group) == 1 && q.frequency(n.term) < commonWord })
}

func (q *query) bySpelling() (f finding) {
	if q.ordinary() {
		return f
	}
	guesses := q.respell(q.folded)
	if len(guesses) == 0 {
		return f
	}
	// "calculater" is nearer to a purpose than to any name, and "sudoku solver" needs no mending.
	best, several := guesses[0], strings.ContainsFunc(q.text, unicode.IsSpace)
	if !(best.famous && best.distance == 1) && (len(q.purpose(q.needs)) > 0 || (several || !q.mended) && q.fullyMet()) {
		return f
	}
	if best.trust == withdrawn {
		return finding{ids: best.ids, how: ByPurpose, note: best.note}
	}
	for _, guess := range guesses {
		if guess.trust != withdrawn && guess.cost < best.cost+1 {
			f.ids = append(f.ids, guess.ids[0])
		}
	}
	f.how = BySpelling
	return f
}

func (q *query) fullyMet() bool {
	top := q.best(1)
	return len(top) > 0 && top[0].covered > 0.99 && top[0].score > 0.1
}

func (q *query) byPurpose() finding { return finding{ids: q.fitting(floor), how: ByPurpose} }

// byNamedPurpose reads words that were given as a name, and are none, as a purpose. A few letters are a name still.
func (q *query) byNamedPurpose() finding {
	if len(q.folded) < 5 {
		return finding{}
	}
	return finding{ids: q.fitting(namedFloor), how: ByPurpose}
}

// search lists what the query names, then what it describes, then the names that hold it.
func (q *query) search(limit int) []id {
	f := q.resolve(Any)
	var ids []id
	switch {
	case f.exact && len(q.purpose(q.needs)) > 0 && q.Get(keyStanding)[f.ids[0]] < famous:
		// Whoever searches for "calculator" wants the good ones, whatever has that name.
		for _, h := range q.best(2) {
			ids = append(ids, h.id)
		}
		ids = append(ids, f.ids[0])
	case f.exact:
		ids = f.ids[:1:1]
	case f.how == BySpelling:
		// Half a name is likelier than a slip.
		ids = slices.DeleteFunc(q.containing(q.folded), func(i id) bool { return q.Get(keyStanding)[i] < famous })
		ids = append(ids, f.ids[:min(len(f.ids), 3)]...)
	default:
		ids = f.ids[:min(len(f.ids), 3)]
	}
	providers := q.providers(q.text)
	ids = slices.Concat(ids, providers[:min(len(providers), 3)])
	hits := q.best(limit)
	for _, h := range hits {
		if h.covered > 0.3 && h.covered >= hits[0].covered/2 {
			ids = append(ids, h.id)
		}
	}
	if ids = distinct(append(ids, providers...)); len(ids) < limit && len(q.folded) >= 3 {
		ids = distinct(append(ids, slices.Sorted(slices.Values(q.containing(q.folded)))...))
	}
	return ids
}

func distinct(ids []id) (out []id) {
	seen := map[id]bool{}
	for _, i := range ids {
		if !seen[i] {
			out, seen[i] = append(out, i), true
		}
	}
	return out
}
