package phrase

import (
	"slices"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/plain"
)

// searchResults is how many matches a search in words returns.
const searchResults = 10

// isQuestion reports whether the words ask for an answer.
func isQuestion(s span) bool {
	if s.starts("(can|could|may) (i|we) [please] (have|get|try)|(can|could|may) i please|when i (boot|start)") {
		return false
	}
	return s.starts("(what|why|how|who|whom|whose|where|which|explain|describe|define|compare|teach|clarify) _|when (is|was|did|does|do|will|should|can|would)|"+
		"(is|are|was|were|am|does|did|should|shall|will|would|can|could|may|might|must|has) _ _|(do|have) (i|you|we|they|people) (_ _|need|know)|(recommend|advise|suggest) _|"+
		"(tell|show|teach) me (about|what|why|how|who|where|when|which|whether|if|more|the difference)|"+
		"[i] (wonder|am wondering|was wondering|am curious|am not sure|do not (know|understand))|(know|learn|find out) (about|what|why|how|whether|if)|understand _|"+
		"[the] difference~ between|pros and cons|any idea|help with") ||
		s.fits("_ (vs|versus) _ [_]") && !s.holds("vs (code|codium)")
}

// query reads the questions that the machine's state or the catalogue answers.
func (r *reader) query(c clause) Reading {
	const (
		installed = "[already|currently|still|even] (installed|present|[on] here|on <machine>) [already|yet|currently] [<here>] [already|yet|or not]"
		whether   = "(<show>|find out|verify|confirm|[i] wonder) [to see] (if|whether|that)"
		pending   = "[any|the] [available|pending|new] [security|system|package] <updates> [that] [are] [available|pending|waiting]"
		kind      = "[kind~ of|sort~ of]"
	)
	everything := means(exactly(action.Status{}))
	about := func(m slots) Reading {
		x := m["x"].without("any|a version of|the <program>", "<program>|command")
		if x.starts("to|enough|a (virus|problem)|it") || x.has(everyday) && len(x) > 1 && !x.has(", and") && !x.starts("a|an") {
			return Reading{}
		}
		var parts span
		for _, part := range x.cut("or") {
			parts = append(append(parts, part...), token{word: ",", mark: true})
		}
		return statusOf(r.things(parts.bare(), r.present))
	}
	s := c.span
	if m, ok := s.match(whether + " there {verb=is|are} {x}"); ok {
		s = slices.Concat(m["verb"], span{{word: "there"}}, m["x"])
	}
	if c.asked {
		s = slices.Concat(s, span{{word: "?", mark: true}})
	}
	return first(s, []rule{
		{"[<show>|what is] [the|my|your] [current|system|reeve|package] (status|state) [of <machine>|report]", everything},
		{"[<show>] [a list of] (what|everything|all) [<program>|else|stuff] [that] (is|are|(do|did|have) (i|you|we)|(i|you|we) [have]|has (been|reeve)|have been) [got|have] [currently|already] " +
			"(installed|install|got|have|manage|managing|managed|held|pinned|on hold|set up|on <machine>) [<here>] [so far|currently|(with|through|using) (you|reeve)]", everything},
		{"[<show>] which <program> (are|(do|did|have) (i|you)) [got|have] [currently] (installed|install|have|manage|held|pinned|on hold) [<here>]|what (does reeve manage|(is reeve|are you) (managing|tracking))", everything},
		{"[<show>] [a list of] [all] [of] [the|my] [currently] ((installed|managed|held|pinned) [<program>]|holds) [<here>]|<show> [all] [the|my] <program> [[that] (i|you) [have] (installed|have|manage)|installed] [<here>]|list", everything},
		{"(are there|is there|do i (have|need)|check for|look for|search for|<show>|what|which) " + pending + " [are there]|any " + pending + "|(is|are|am) (<machine>|i|we|everything|my <program>) up to date", everything},
		{"do i (need|have) to (reboot|restart)|is a (reboot|restart) (needed|due|required|pending)|what (needs|can be) (updating|upgrading|updated|upgraded)|(is there|has there been) [any] drift", everything},
		{"(is|are) {x} " + installed + "|(has|have) {x} been installed [<here>|yet]|" + whether + " {x} (is|are) " + installed, about},
		{"(do (i|we)|does <machine>|" + whether + " (i|we|<machine>)) [already|still] (have|has) [got] {x} [" + installed + "|already|yet]|have (i|we) [already] (got|installed) {x} [" + installed + "|already|yet]", about},
		{"did (i|we|you) [already|ever] install {x} [already|yet]|(what|which) version of {x} (is installed|do i have|am i (running|on|using)|is <here>|have i got) [installed]", about},
		{"(what|which) {x=_} version (is installed|do i have|am i (running|on|using))|[<show>|what is] [the] status (of|for) {x}|status {x}|{x=_|_ _} status|is {x} (up to date|held|on hold|pinned)", about},
		{"{x=_|_ _} installed ?|got {x=_} ?|is {x=_} there|check for {x=_}", about},

		{"(what|which) <program> (provide~|has|have|contain~|ship~|own~|include~|gives me) [the] {x=_} [command|binary]|what provides [the] {x=_} [command]|" +
			"(what|which) package is {x=_} (in|from|part of)|where (do|can) i get [the] {x=_} [command] [from]", r.providers},
		{"[<show>] [the|my|your] [recent|latest|last] (history|changes|change log)|what (changed|(has|have you|have i|did you|did i) (changed|change|done|do)) [lately|recently|today|yesterday]|" +
			"what did (i|you) (install|remove|upgrade) (lately|recently|today|yesterday|last *)", means(unclear("`reeve history` lists every change, with its time"))},
		{"(info|information|details) [on|about|for] {x=_}", r.search},
		{"search", means(unclear(`the request does not say what to search for; try "search markdown editor"`))},
		{"(search|look|browse) [in|through] <sources> for {x}|(search|look|hunt|browse|[i am] looking|searching) for {x}|(search|look up|lookup) {x}|look {x} up|(do|run) a search for {x}", r.search},
		{"(is|are) {x} (available|packaged|in <sources>) [<here>|in <sources>|for <sources>|to install|as a package]|" + whether + " {x} (is|are) (available|packaged) *", r.search},
		{"(is|are) there {x=(a|an|any|anything|something|some) _ *}|do you (have|know [of]) {x=(a|an|any|anything|something) _ *}|(do you|does <sources>) (have|carry|ship|package) {x=_|_ _}|(got|know) {x=any _ *}", func(m slots) Reading {
			if m["x"].starts("_ (way|reason|difference|problem|risk|point|chance|downside|wrong|idea)") {
				return Reading{}
			}
			return r.search(m)
		}},
		{"(what|which) " + kind + " {x} ((are|is) (available|there|out there|on offer|in <sources>|packaged)|exist~|(can|could) i (install|get|choose from)|do you (have|offer|know)) [<here>|to install|in <sources>]", r.search},
		{"(what|which) [<program>|options] ((can|could) i (use|install|get)|(is|are) (there|out there|available)|exist~|do (i|you) have|are my options) (to|for) {x}|what is (a good|available for) {x}|(what|which) <program> (can|could) {x=_ _ *}", r.search},
		{"(recommend|suggest) [me] {x=(a|an|some|something|good) _ *}|any {x=(good|decent) _ *}|any {x=_ *} ?|(alternative~ to|options for) {x}", r.search},
		{"(find|show|list|browse) [me] {x}", func(m slots) Reading {
			if m["x"].starts("out|and|my|what|why|how|who|where|when|which|whether|if|the difference") || hasPath(m["x"]) || m["x"].has("files folder directory logs") {
				return Reading{}
			}
			return r.search(m)
		}},
	})
}

func statusOf(t things) Reading {
	for _, said := range t.missing { // what the catalogue lacks can still be asked about
		if p, err := action.ParsePackage(said); err == nil {
			t.packages = append(t.packages, p)
		}
	}
	return t.as(action.Status{Packages: unique(t.packages)})
}

func (r *reader) search(m slots) Reading {
	x := m["x"].without("all|the|available|<program> (called|named|matching|like|about|related to|with)",
		"<here>|(in|on|from) <sources>|[that] (are|is) available|available|[that] i (can|could) (install|get|use)|to install|options|out there")
	if len(x) > 1 {
		x = purposeOf(x).without("like|similar to", "")
	}
	query := plain.Clip(x.words(), 60)
	reading := exactly(action.Search{Query: query})
	if c, ok := r.catalogue(); ok {
		reading.Results = c.Search(query, searchResults)
	}
	return reading
}

// providers is a search for the packages that ship a command.
func (r *reader) providers(m slots) Reading {
	reading := r.search(m)
	if match := r.match(m["x"], asCommand, nil); match.Found {
		reading.Results = append([]catalogue.Entry{match.Entry}, match.Others...)
	}
	return reading
}
