package phrase

import (
	"slices"
	"strings"

	"reeve/internal/core/action"
)

// pasted reads what was copied from a terminal or a web page: a shell's
// complaint about a command, or a package manager's command line. Nothing of
// it is run; it is only another way of saying an action.
func (r *reader) pasted(s span) (Reading, bool) {
	if reading := r.notFound(s); reading.Action != nil {
		return reading, true
	}
	s = s.without("$|%|<filler>|<asking>|run|execute|do", "")
	if len(s) == 1 && s[0].quoted {
		s = split(s[0].text)
	}
	var result Reading
	refreshed := false
	for _, line := range commandLines(s.without("", "please|thanks|for me")) {
		reading, known := r.commandLine(line)
		switch {
		case !known:
			return Reading{}, false
		case reading.Action == nil:
			refreshed = true
		case result.Action == nil:
			result = reading
		case result.is("upgrade") && reading.is("clean"):
			result.Exact = false // the customary autoremove is left for another request
		default:
			result = both(result, reading)
		}
	}
	if result.Action == nil && refreshed {
		result = exactly(action.Status{}) // refreshing the lists upgrades nothing
	}
	return result, result.Action != nil
}

// commandLines divides at "&&", ";" and line ends, and joins continued lines.
func commandLines(s span) []span {
	var joined span
	for i, t := range s {
		lineEnd := t.is(",") && t.text == ""
		switch {
		case t.is(`\`), lineEnd && i > 0 && s[i-1].is(`\`):
		case lineEnd:
			joined = append(joined, token{word: ";", mark: true})
		default:
			joined = append(joined, t)
		}
	}
	return joined.cut("&& ;")
}

func (r *reader) notFound(s span) Reading {
	if i := slices.IndexFunc(s, func(t token) bool { return t.quoted && strings.Contains(t.word, "not found") }); i >= 0 {
		s = slices.Concat(s[:i], split(s[i].text), s[i+1:])
	}
	if !s.holds("not (found|installed|recognized)|unknown command|no such file") || isQuestion(s) && !s.starts("_ :") || s.has("&& | ;") {
		return Reading{}
	}
	const shell = "[i (get|got|see|keep getting)|it says|getting|error] [_ :] [line # :|# :]"
	command := func(m slots) Reading {
		x := slices.Clone(m["x"])
		x[0].word = x[0].word[strings.LastIndex(x[0].word, "/")+1:]
		if strings.HasPrefix(m["x"][0].word, "./") || x.has(pointing+" command") {
			return Reading{}
		}
		var found things
		r.add(&found, x, asCommand, nil)
		return r.installing(found).sureIf(!m.has("more"))
	}
	return first(s, []rule{
		{shell + " (command not found|unknown command) {x=_} [{more}]", func(m slots) Reading {
			if m["x"].fits("<filler>|<opener>|how|what|i|can|help|fix") {
				return Reading{}
			}
			return command(m)
		}},
		{shell + " {x=_} [:] (command not found|: not found) [{more}]", command},
		{"[the] (command|program) {x=_} (not found|is [currently] not installed|is not found) [{more}]", command},
		{"(env|/usr/bin/env) {x=_} no such file or directory", command},
		{shell + " {x=_} : no such file or directory", func(m slots) Reading {
			if !strings.Contains(m["x"][0].word, "bin/") {
				return Reading{}
			}
			return command(m)
		}},
		{"* command not found : {x=_} *|* {x=_} : command not found *", unsure(command)},
		{"{x=_} (not found|is not found|is not recognized *)", unsure(command)},
	})
}

func noSuchOption(t token) Reading {
	if t.is("-s --simulate --dry-run") {
		return unclear("there is no option %s here; put `plan` before the words to see the review and change nothing", t.text)
	}
	return unclear("there is no option %.40s here", t.text)
}

// commandLine reads one line. A line that only refreshes the package lists is
// known, and has no action.
func (r *reader) commandLine(s span) (reading Reading, known bool) {
	const (
		managers = "(apt|apt-get|aptitude|nala|dnf|yum|zypper|apk|brew|snap|pkg|port|winget|choco)"
		arch     = "(pacman|yay|paru)"
		harmless = "-y --yes --assume-yes -q -qq -qy -yq -yqq --quiet --noconfirm --needed --cask --classic --no-cache --no-install-recommends --now --refresh -h"
	)
	s = s.without("$|sudo|doas|debian_frontend=noninteractive", "")
	if !s.starts(managers + "|" + arch + "|apt-cache|apt-mark|dpkg|nix|nix-env|nix-shell|nix-channel|nix-store|nix-collect-garbage|nixos-rebuild|systemctl|service|flatpak") {
		return Reading{}, false
	}
	var line span
	for _, t := range s {
		if flag := plainly(t.text); strings.HasPrefix(t.word, "-") && strings.HasPrefix(strings.TrimLeft(flag, "-"), "S") {
			t.word = "-sync" + t.word[2:] // pacman's -S, which apt's -s is not
		}
		if t.is(harmless) {
			continue
		}
		for _, prefix := range []string{"nixpkgs#", "nixpkgs.", "nixos.", "pkgs."} {
			if strings.HasPrefix(t.word, prefix) && strings.HasPrefix(t.text, prefix) {
				t.word, t.text = t.word[len(prefix):], t.text[len(prefix):]
			}
		}
		line = append(line, t)
	}
	if hasShellSyntax(line) {
		return Reading{}, false
	}
	if line.fits(managers+" (update|refresh|check-update|makecache)|nix-channel --update|"+arch+" -syncy") && !line.fits("(dnf|yum|zypper) update|snap refresh") {
		return Reading{}, true
	}
	named := func(finish func(things) Reading, present func(string) bool) func(slots) Reading {
		return func(m slots) Reading {
			if m["x"].has(doubting + " but") {
				return Reading{}
			}
			var found things
			for i, t := range m["x"] {
				switch {
				case isPath(t) || strings.Contains(t.word, "://") || strings.HasSuffix(t.word, ".deb"):
					return refuse(noSources)
				case isFlag(t) && !t.is("--purge"):
					return noSuchOption(t)
				case !t.mark && !t.is("and --purge"):
					r.add(&found, m["x"][i:i+1], asName, present)
				}
			}
			return finish(found)
		}
	}
	cleaning := func(targets ...action.Target) func(slots) Reading {
		return means(exactly(action.Clean{Targets: targets}))
	}
	unit := func(m slots) Reading { return serviceOf(m["x"], action.Verb(m["verb"].words())) }
	const verb = "{verb=start|stop|restart|reload|enable|disable}"
	reading = first(line, []rule{
		{managers + " (install --only-upgrade|--only-upgrade install|upgrade|update) {x}", named(upgrading, r.present)},
		{managers + " (install|add|in) {x}", named(r.installing, nil)},
		{"(" + arch + " (-sync|-syncy|-syncyu)|nix-env (-i|-ia|--install) [-a|--attr]|nix profile (install|add)) {x}", named(r.installing, nil)},
		{"flatpak install [flathub] {x}", unsure(named(r.installing, nil))},
		{"(" + managers + " [--purge] (remove|purge|autoremove|uninstall|erase|del|rm)|" + arch + " (-r|-rs|-rns|-rsn)|dpkg (-r|--remove|--purge)|nix-env (-e|--uninstall)|nix profile remove) {x}",
			func(m slots) Reading {
				if m["x"].fits("--purge") {
					return Reading{}
				}
				return named(r.removing, r.present)(m)
			}},
		{"(nix-shell (-p|--packages)|nix (shell|run)) {x}", named(trying, nil)},
		{managers + " (upgrade|update|full-upgrade|dist-upgrade|safe-upgrade|dup)|" + arch + " (-syncyu|-syncyyu)|nix-env (-u|--upgrade)|nix flake update|nixos-rebuild (switch|boot) --upgrade",
			means(exactly(action.Upgrade{}))},
		{"nixos-rebuild [switch] --rollback [switch]|nix-env --rollback|nix profile rollback", means(perhaps(action.Undo{}))},
		{"((" + managers + "|apt-cache) (search|show|info)|nix search [nixpkgs]|nix-env (-qa|-qap)|" + arch + " -syncs) {x}", r.search},
		{managers + " list [--installed|--upgradable|installed]|dpkg (-l|--list)|nix-env -q|nix profile list|apt-mark (showhold|showmanual)", means(exactly(action.Status{}))},
		{"(dpkg (-l|-s)|(apt|apt-cache) policy|apt list --installed) {x}", named(statusOf, r.present)},
		{"apt-mark hold {x}", named(holding, r.present)},
		{"apt-mark unhold {x}", named(releasing, r.present)},
		{managers + " (autoremove [--purge]|autopurge)", cleaning(action.Orphans)},
		{managers + " (clean [all]|autoclean)", cleaning(action.Downloads)},
		{"nix-collect-garbage (-d|--delete-old)", cleaning(action.Generations, action.Store)},
		{"nix-collect-garbage|nix store gc|nix-store --gc", cleaning(action.Store)},
		{"systemctl " + verb + " {x=_}", func(m slots) Reading { return unit(m).sureIf(!s.has("--now")) }},
		{"service {x=_} " + verb, unit},
	})
	return reading, reading.Action != nil
}
