package phrase

import (
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/plain"
)

// capabilityCalled finds the capability that has these words for a name.
func capabilityCalled(words string) (capability.Row, bool) {
	spaced := strings.ReplaceAll(strings.TrimPrefix(words, "qemu/"), "-", " ")
	for _, row := range capability.All() {
		if spaced == strings.ReplaceAll(row.Name, "-", " ") || slices.Contains(row.Words, words) || slices.Contains(row.Words, spaced) || slices.Contains(row.NixOS.Instead, words) {
			return row, true
		}
	}
	return capability.Row{}, false
}

// capabilityIn finds the capability that the span names. It is not exact
// through a slip, or with more words around it: "my HP printer".
func capabilityIn(s span) (row capability.Row, exact, found bool) {
	s = s.without("the|my|a|an|our|some|this|new|support for|access to|use of", "<here>|again|for my (user|account)")
	for _, name := range []span{s, s.without("", "support|access|integration|stuff|things|properly|apps|applications|files|containers|reader~|device~|port~|games|driver~|available [as a shell]")} {
		if row, ok := capabilityCalled(name.words()); ok {
			return row, true, true
		}
	}
	if strings.HasPrefix(s[0].word, "/dev/ttyusb") || strings.HasPrefix(s[0].word, "/dev/ttyacm") {
		row, ok := capabilityCalled("serial")
		return row, false, ok
	}
	if m, ok := s.match("{x} (for|so|to|with|because|on|from|using|without) *"); ok {
		if row, _, ok := capabilityIn(m["x"]); ok {
			return row, false, !s.has("no not unless if")
		}
	}
	if last := s[len(s)-1]; len(s) <= 4 && last.is("printer printers printing scanner scanners scanning yubikey gamepad virtualization virtualisation vm vms") && !s.has(", and") {
		row, ok := capabilityCalled(last.word)
		return row, false, ok
	}
	for _, row := range capability.All() {
		if slices.ContainsFunc(append(row.Words, row.Name), func(name string) bool { return len(name) > 5 && plain.OneSlip(s.words(), name) }) {
			return row, false, true
		}
	}
	return capability.Row{}, false, false
}

func (r *reader) setup(c clause) Reading {
	if c.holds("<boot>|<daemon>") && !c.holds("ssh agent|ssh-agent|secret service") && !c.starts("set up|setup") {
		return Reading{}
	}
	turn := func(off bool) func(slots) Reading {
		return func(m slots) Reading {
			row, exact, found := capabilityIn(m["x"])
			// "set up dockerd" is no slip, if there is such a package.
			if !found || !exact && len(m["x"]) == 1 && r.match(m["x"], asName, nil).Exact {
				return Reading{}
			}
			radio := off && row.Name == "bluetooth" && !c.starts("<remove>") && !c.has("support") // more often the switch than the software
			return exactly(action.Setup{Capability: action.Capability(row.Name), Off: off}).sureIf(exact && !radio)
		}
	}
	// "install zsh" means the package; "install printing" has none to mean.
	unlessPackage := func(read func(slots) Reading) func(slots) Reading {
		return func(m slots) Reading {
			row, exact, found := capabilityIn(m["x"])
			if !found || !exact && !m["x"].has("printer printing scanner scanning vm vms") || m["x"].has("app program tool") {
				return Reading{}
			}
			if m["x"].words() == row.Name || len(m["x"]) == 1 || m["x"].has("shell keyring") {
				if !among(row.Name, "printing scanning bluetooth serial virtual-machines appimage smartcard") || m["x"].has("cups bluez pcscd sane") {
					return Reading{}
				}
			}
			return read(m)
		}
	}
	ifWished := func(m slots) Reading {
		if !c.wish {
			return Reading{}
		}
		return turn(false)(m)
	}
	const able = "(let me|allow me to|make it (possible to|so [that] i can)|be able to)"
	return first(c.span, []rule{
		{"(<on>|start using) {x}|(turn|switch) {x} on|set {x} up|(get|make|<want>) {x} [to] (work|working|going|running|enabled|set up|turned on|up and running)|{x=_|_ _} (on|setup)", turn(false)},
		{"(start|run|<on>) [the|an] {x=ssh agent|ssh-agent} [<boot>] [(at|on) login|when i log in]", turn(false)},
		{"(<off>|stop using|tear down) {x}|(turn|switch) {x} off|{x=_|_ _} off", turn(true)},
		{"(set up|prepare|configure) <machine> (for|to [run|use]) {x}|(give me|allow|<want>) access to {x}|make {x} available *|(add|put) (me|myself|my (user|account)) (to|in|into) [the] {x} group", turn(false)},
		{able + " (run|use|play|access|do|open|create|talk to|mount) {x}|" + able + " {x}", turn(false)},
		{"(run|use|play|access|do|create|mount|spin up) {x}", ifWished},
		{"{x=(print|scan|capture packets)} *", ifWished},
		{"(use|make|switch to) {x=zsh|fish} [[as] my [default|login] shell]|(change|set|switch) my [default|login] shell to {x}", unsure(turn(false))},
		{"install {x=flatpaks|appimages}", ifWished},
		{"(<install>|<get>|<want>) {x}", unlessPackage(turn(false))},
		{"<remove> {x}", unlessPackage(turn(true))},
		{"{x=_ [_] support|printing|scanning|virtual machines}", unsure(turn(false))},
	})
}

func undo(c clause) Reading {
	const (
		last   = "[the|my|your|that|this] [very] [last|latest|previous|most recent|recent]"
		didNow = "(what|whatever|" + last + " <change> [that]) (you|i|we|reeve) [just|last] (did|made|changed|installed|removed|done|have [just] done) [last|just now]"
	)
	numbered := func(m slots) Reading {
		n, err := strconv.Atoi(strings.TrimPrefix(m["n"].words(), "#"))
		if err != nil {
			return Reading{}
		}
		if n < 1 {
			return unclear("changes are numbered from 1; `reeve history` lists them")
		}
		return exactly(action.Undo{Change: n})
	}
	s := c.without("", "again|<here>")
	return first(s, []rule{
		{"undo|revert|rollback|roll back|roll-back|(<undo>|cancel) (" + last + " <change>|" + didNow + ")|<undo> (it|that|this|[the] last)|" +
			"(roll|take|change|put|switch) (it|that|this|" + last + " <change>|<machine>) back", func(slots) Reading {
			if s.starts("cancel|reverse") && !s.has("last previous just that") {
				return Reading{}
			}
			// "undo the install" is the last change only if that was an install.
			return exactly(action.Undo{}).sureIf(!s.has("install installation removal uninstall upgrade update setup installed removed"))
		}},
		{"(<undo>|roll) [the] [change] [number|no] {n=_} [back]", numbered},
		{"(go back|return|<undo> [it|<machine>]|(put|change|set|roll) (it|things|everything|that|<machine>) back|restore [it|things]) [to] " +
			"((how|the way|what) (it|things|they) (was|were) [before]|before [that|the last change]|the (previous|last|prior) (state|generation|configuration))|" +
			"go back|restore the previous (state|generation)|ctrl-z|ctrl+z|i take (it|that) back", means(perhaps(action.Undo{}))},
		{"(undo|revert|rollback|roll back) _ *", func(slots) Reading {
			if s.starts("_ (is|was|does|did|will|would|can|has|seems|button|command|feature|history|means|works|failed)") {
				return Reading{}
			}
			return unclear(`reeve takes back one change at a time: say "undo" for the last, or "undo 12" with a number from ` + "`reeve history`")
		}},
		{"redo [it|that]", means(unclear("an undo is not undone; ask for the thing again, as `reeve history` words it"))},
		{"follow [the] [running|current|booted] [generation|system|rollback]", means(exactly(action.Follow{}))},
	})
}

func (r *reader) upgrade(c clause) Reading {
	const (
		all      = "(everything|it all|all|<machine>|[all] [of] [the|my] [installed|outdated|system] <program>|[the|my] (nixos|debian|ubuntu)|all the things) [<here>]"
		latest   = "[to [the|its|their] (latest|newest) [version~|release]]"
		apply    = "(install|apply|do|run|get|perform|grab|fetch|download and install|check for and install|<want>|give me)"
		security = "[just|only] [all] [the|any] [latest|available|pending|critical] security [related] [<updates>|stuff|ones|issues|holes] [only]"
	)
	whole := means(exactly(action.Upgrade{}))
	s := c.without("only", "<here>")
	return first(s, []rule{
		{"(<upgrade> [" + all + "] [but] [with|for]|" + apply + " [a]|fix) " + security + "|[just] [the] security (<updates>|ones) [only]", func(slots) Reading {
			if s.fits("<want> security") {
				return Reading{}
			}
			return exactly(action.Upgrade{Security: true})
		}},
		{"<upgrade> [the|my] (package (list~|index)|list~|sources|catalogue|catalog|index|cache|apt cache)", means(unclear("`reeve catalogue update` refreshes the list of packages; \"upgrade\" installs newer versions"))},
		{"(update|upgrade) [and upgrade]|[fully] (<upgrade>|refresh) " + all + " " + latest + "|full-upgrade|dist-upgrade|(full|system|full system) (update|upgrade)", whole},
		{apply + " [all] [of] [a|an|the|any|my] [latest|available|pending|new|outstanding|full|complete] [system|software|package] (update~|upgrade~|patches) [that are available|available]", whole},
		{"(bring|get|make sure|<want>) " + all + " [is|are] [fully] (up to date|updated|upgraded)|(get [me]|install) the (latest|newest) (<program>|versions [of everything])", whole},
		{"<upgrade> * (except|but|apart from|excluding|other than|without|not) *", means(unclear(`an upgrade has no exceptions; first say "hold firefox" for each package to keep back`))},
		{"<upgrade> [" + all + "] to (debian|ubuntu|nixos|trixie|bookworm|#|the next) *", means(unclear("reeve upgrades packages, and does not move to another release of the system"))},
		{"(<upgrade>|bump) [only|just] {x} " + latest + " [only]|(bring|get) {x} up to date|<want> {x} (updated|upgraded)|{x=_|_ _} needs (updating|upgrading|an (update|upgrade))", func(m slots) Reading {
			// An upgrade is never a guess at what other words meant.
			x := m["x"].without("the|my", "")
			if x.has(grammatical+" "+belongings) || m["x"].starts("my") && !r.present(r.match(x, asName, r.present).Name) || x.starts("failed|broke|went|available|complete|finished|done|notification~|button|manager") {
				return Reading{}
			}
			reading := r.ifNamed(upgrading)(m)
			if reading.is("upgrade") && len(reading.Missing) > 0 {
				reading.Action = unclear("the catalogue has no package for %s", plain.List(reading.Missing)).Action
			}
			return reading
		}},
	})
}
