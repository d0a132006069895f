package phrase

import (
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/plain"
)

// only reports whether every word of the span is listed.
func (s span) only(list string) bool {
	return !slices.ContainsFunc(s, func(t token) bool { return !t.mark && !t.is(list) })
}

// adjusting are the words that go around the name of a setting and its value.
const adjusting = "i we want need would like love prefer can could may have get give me set make change switch turn use using put go going apply enable " +
	"activate try let it its the a an my to be into on in of for with and at as all back please again now some everything = -> over"

// theme takes the words in any order, but must know every one of them.
func theme(c clause) Reading {
	const (
		schemes = "dark light night"
		nouns   = "mode theme themed scheme style appearance look desktop system gnome kde plasma ui interface windows screen computer things"
		accents = "accent accents colour colours highlight highlights"
		off     = "off disable deactivate stop no exit leave rid remove"
	)
	s, exact := c.span, true
	if rest, _, ok := s.take("(from|instead of|rather than|not) [the] (dark|light|" + anyOf(strings.Join(action.Accent("").Values(), " ")) + ") [mode|theme]"); ok && !s.starts("<not>") {
		s = rest
	}
	if rest, ok := s.after("[i] (do not (want|like)|hate|am (sick|tired) of)"); ok {
		s, exact = append(span{{word: "no"}}, rest...), false
	}
	var a action.Theme
	var left span
	for i, t := range s {
		colour, near := accentCalled(t.word)
		switch {
		case t.is("dark light") && i+1 < len(s) && s.has("accent accents") && slices.Contains(action.Accent("").Values(), s[i+1].word):
			exact = false // a shade: "dark blue"
		case t.is(schemes) && a.Scheme == "":
			a.Scheme = action.Scheme(strings.Replace(t.word, "night", "dark", 1))
		case colour != "" && a.Accent == "":
			a.Accent, exact = colour, exact && !near
		default:
			left = append(left, t)
		}
	}
	known := adjusting + " " + nouns + " " + accents + " " + off + " more out"
	switch {
	case s.holds("night light"):
		return Reading{}
	case a.Accent == "" && s.fits("(set|change|make|switch) [the|my] accent~ [colour] [to] _") && !s[len(s)-1].is(known):
		return unclear("the accents are %s", plain.List(action.Accent("").Values()))
	case a == action.Theme{}, !left.only(known), !left.has(nouns+" "+accents) && !s.starts("go|switch|make (it|everything)|dark and|light and|change to"):
		return Reading{}
	case left.has(off) && a.Scheme == "":
		return unclear("say which accent to use instead: %s", plain.List(action.Accent("").Values()))
	case left.has(off) && a.Scheme == "dark":
		a.Scheme = "light"
	case left.has(off):
		a.Scheme = "dark"
	}
	return exactly(a).sureIf(exact)
}

// accentCalled returns the accent of that name, or the nearest to that colour.
func accentCalled(word string) (accent action.Accent, near bool) {
	if slices.Contains(accent.Values(), word) {
		return action.Accent(word), false
	}
	for _, row := range []string{"purple violet lilac lavender", "slate grey gray", "teal cyan turquoise aqua", "pink magenta", "yellow gold", "red crimson", "blue navy", "orange amber"} {
		if among(word, row) {
			name, _, _ := strings.Cut(row, " ")
			return action.Accent(name), true
		}
	}
	return "", false
}

func hyprland(c clause) Reading {
	s := c.span
	if rest, _, ok := s.take("[in|on|for] (hyprland|hyprland's|hypr)"); ok {
		s = rest.bare()
	}
	const window = "[this|the|my] [current|active|focused] (window|it|this|app)"
	workspace := func(move bool) func(slots) Reading {
		return func(m slots) Reading {
			n, ok := number(m["n"].words())
			if !ok {
				return Reading{}
			}
			if n < 1 || n != float64(int(n)) {
				return unclear("workspaces are numbered from 1 to 99")
			}
			return exactly(action.Hyprland{Workspace: int(n), Move: move})
		}
	}
	dispatch := func(name string) func(slots) Reading {
		return means(exactly(action.Hyprland{Dispatch: action.Dispatch(name)}))
	}
	const place = "[the] ((workspace|desktop|ws) [number] {n=_}|{n=_} (workspace|desktop))"
	reading := first(s, []rule{
		{"(move|send|put|throw|push) " + window + " [over] (to|on|onto|in) " + place, workspace(true)},
		{"[(go|switch|jump|move|change|hop|flip|take me|bring me) [over|back] [to]|show [me]|open|focus|goto] " + place + "|(switch|change) workspace~ to {n=_}", workspace(false)},
		{"[move|shift|switch] [the] focus [on] [the] [window] [to|on] [the] {to=left|right|up|down|above|below} [window]", func(m slots) Reading {
			return dispatch("focus-" + strings.NewReplacer("above", "up", "below", "down").Replace(m["to"].words()))(m)
		}},
		{"(toggle|make|set) [" + window + "] [to] (float|floating) [mode] [for " + window + "]|(float|unfloat|tile) " + window, dispatch("floating")},
		{"[toggle|make|set|go|enter|exit|put] [" + window + "] [to|in] (fullscreen|full screen|full-screen) [mode] [" + window + "]", dispatch("fullscreen")},
	})
	if reading.Action != nil {
		return reading
	}
	return hyprlandSetting(s)
}

func hyprlandSetting(s span) Reading {
	for _, row := range []struct {
		setting action.Setting
		pattern string
		vague   bool
	}{
		{"gaps-in", "(inner|inside|internal) [window] gap~|gaps-in|gaps_in|gap~ (in|inner|inside|between)|(space|spacing) between", false},
		{"gaps-out", "(outer|outside|external) [window] gap~|gaps-out|gaps_out|gap~ (out|outer|outside|around [the] [screen] [edge~])", false},
		{"gaps-in", "gap~", true},
		{"border", "border~|border_size", false},
		{"rounding", "[corner] rounding|(round|rounded) [the] [window] corners|corner~ [radius|rounded]", false},
		{"animations", "animation~", false},
		{"blur", "[background] (blur|blurring)", false},
		{"inactive-opacity", "(inactive|unfocused) [window~] opacity|(inactive|unfocused) window~|opacity (of|for) [the] (inactive|unfocused)|inactive-opacity|inactive_opacity", false},
		{"active-opacity", "(active|focused) [window~] opacity|opacity (of|for) [the] (active|focused)|active-opacity|active_opacity", false},
		{"active-opacity", "opacity", true},
		{"natural-scroll", "natural (scroll|scrolling)|natural-scroll|natural_scroll", false},
		{"layout", "[tiling] layout", false},
	} {
		rest, _, found := s.take(row.pattern)
		if !found {
			continue
		}
		rest, _, _ = rest.take("from #") // the value that it has now
		var values []any
		var left span
		for _, t := range rest {
			digits := strings.TrimSuffix(strings.TrimSuffix(t.word, "px"), "%")
			if n, ok := number(digits); ok {
				if strings.HasSuffix(string(row.setting), "opacity") && (n > 1 || strings.HasSuffix(t.word, "%")) {
					n /= 100
				}
				values = append(values, n)
			} else if t.is("dwindle master") {
				values = append(values, t.word)
			} else {
				left = append(left, t)
			}
		}
		const off, relative = "off disable deactivate no remove rid stop false without kill", "by increase decrease reduce bigger smaller larger more less thicker thinner wider raise lower bump"
		if !left.only(adjusting + " " + off + " " + relative + " window windows size width thickness wide thick px pixel pixels percent % opaque opacity true effect effects touchpad") {
			return Reading{}
		}
		isSwitch := among(string(row.setting), "animations blur natural-scroll")
		switch {
		case isSwitch && len(values) == 0 && len(left.bare()) > 0 && !left.has(relative):
			values = append(values, !left.has(off))
		case len(values) == 0 && left.has(off) && !strings.HasSuffix(string(row.setting), "opacity"):
			values = append(values, 0.0)
		case len(values) != 1 || left.has("by") && !s.starts("round"):
			return unclear(`say the value that %s should have, as in "set inner gaps to 5" or "turn blur off"`, row.setting)
		}
		return exactly(action.Hyprland{Setting: row.setting, Value: values[0]}).sureIf(!row.vague)
	}
	return Reading{}
}

// number reads digits, a small number's name, or an ordinal.
func number(word string) (float64, bool) {
	for _, names := range []string{
		"zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty",
		"zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
	} {
		if i := slices.Index(strings.Fields(names), word); i >= 0 {
			return float64(i), true
		}
	}
	if i := slices.Index([]string{"thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}, word); i >= 0 {
		return float64(30 + 10*i), true
	}
	if n := len(word) - 2; n > 0 && among(word[n:], "st nd rd th") {
		word = word[:n]
	}
	n, err := strconv.ParseFloat(word, 64)
	return n, err == nil && len(word) < 10 && strings.Trim(word, "-0123456789.") == ""
}

func appImage(c clause) Reading {
	s := c.span
	if rest, _, ok := s.take("app image"); ok {
		s = append(rest, token{word: "appimage"})
	}
	i := slices.IndexFunc(s, func(t token) bool { return strings.Contains(t.word, "/") && !isPath(t) })
	if i < 0 {
		if s.fits("(<install>|<get>|<remove>) ([the] _ [_] [as an] appimage|the appimage (of|for|from) _ [_])") && !s.has("the an for support") || s.fits("(<install>|<get>|<remove>) the (_ [_] appimage|appimage (of|for|from) _ [_])") {
			return unclear(`name the AppImage's GitHub repository, as in "install the AppImage from FreeCAD/FreeCAD"`)
		}
		return Reading{}
	}
	address := plainly(s[i].text)
	for _, prefix := range []string{"https://", "http://", "www.", "github.com/", "github:"} {
		if len(address) > len(prefix) && strings.EqualFold(address[:len(prefix)], prefix) {
			address = address[len(prefix):]
		}
	}
	onGitHub := strings.Contains(s[i].word, "github") || s.has("github")
	rest := slices.Concat(s[:i], s[i+1:]).bare()
	const removing = "remove uninstall delete rid purge"
	if !rest.has("appimage appimages") && !onGitHub || rest.has(doubting) || rest.has("clone run execute build compile") {
		return Reading{}
	}
	owner, path, _ := strings.Cut(address, "/")
	name, deeper, _ := strings.Cut(path, "/")
	if strings.Contains(owner, ".") || deeper != "" && !strings.HasPrefix(deeper, "releases") {
		return refuse("AppImages come only from the releases of a GitHub repository, named as owner/name")
	}
	repository, err := action.ParseRepository(owner + "/" + strings.TrimSuffix(name, ".git"))
	if err != nil {
		return unclear("%v", err)
	}
	known := rest.only(adjusting + " " + removing + " install download fetch grab add up appimage from github repo repository latest newest release releases published by that this")
	if !known && !rest.starts("<install>|<get>|<want>|<remove>") {
		return Reading{}
	}
	return exactly(action.AppImage{Repository: repository, Remove: rest.has(removing)}).sureIf(known && rest.has("appimage") && !strings.Contains(deeper, "/"))
}
