package language

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/stem/setting"
	"reeve/internal/language/match"
)

// settingSlot returns the slot for a kind of setting's value. The keeper has the last word on which values there are.
func settingSlot(name string) slotType {
	return slotType{present, map[string]func(*reader, match.Span, clause) filling{
		"layout": (*reader).layouts, "locale": (*reader).locale, "size": (*reader).size,
		"hostname": (*reader).hostname, "program": (*reader).program,
	}[name]}
}

// systemFile returns one of the machine's files, or "".
func (r *reader) systemFile(name string) string {
	if r.Root == nil {
		return ""
	}
	data, _ := fs.ReadFile(r.Root, strings.TrimPrefix(name, "/"))
	return string(data)
}

// alias looks words up in a table of the grammar's.
func (r *reader) alias(table string, s match.Span) (string, bool) {
	if m, ok := r.w(table).Match(s); ok {
		return m.Slots[0].Value, true
	}
	return "", false
}

// hostname keeps a name as it was typed.
func (r *reader) hostname(s match.Span, _ clause) filling {
	name, quoted := s.Quotation()
	if !quoted {
		if name = match.Plainly(s.Typed()); len(s) > 3 || r.w("hostname.never").In(s) || r.complains(s) {
			return filling{}
		}
	}
	if words := strings.Fields(strings.NewReplacer("_", " ", "'", "").Replace(name)); len(words) > 1 {
		return filling{Reading: unclear(r.say("hostname-spaces"), plain.Clip(strings.Join(words, "-"), 64)), worth: free}
	}
	return filled(name, named).sureIf(quoted && len(s) == 1 || !quoted && !r.w("doubting").In(s))
}

// program reads the name of an editor, a browser or a shell, or its path.
func (r *reader) program(s match.Span, _ clause) filling {
	if name, ok := r.alias("program.alias", s); ok {
		return filled(name, present)
	} else if len(s) > 1 || r.w("english").Covers(s) || r.w("program.never").Covers(s) || r.complains(s) {
		return filling{}
	}
	folder, name := path.Split(s.Words())
	if !slices.Contains([]string{"", "/bin/", "/usr/bin/"}, folder) {
		return filling{Reading: unclear("%s", r.say("program-path")), worth: named}
	}
	return filled(strings.TrimSuffix(name, ".desktop"), named)
}

// size reads "2GB", "512 MiB" or "1.5 gigs". A bare number is in gigabytes, and a guess.
func (r *reader) size(s match.Span, _ clause) filling {
	words := strings.ReplaceAll(s.Words(), " ", "")
	digits := strings.TrimRight(words, "abcdefghijklmnopqrstuvwxyz-")
	n, err := strconv.ParseFloat(digits, 64)
	unit := strings.TrimPrefix(words[len(digits):], "-")
	switch {
	case err != nil || len(s) > 2 || len(s) == 2 && s[1].Word != unit || n < 0 || n > 1<<21:
		return filling{}
	case n == 0:
		return filled("off", listed).sureIf(false)
	case match.Among(unit, "m mb mib meg megs megabyte megabytes") || unit == "" && n >= 256:
	case match.Among(unit, "g gb gib gig gigs gigabyte gigabytes") || unit == "":
		n *= 1024
	default:
		return filling{}
	}
	megabytes := int(math.Round(n))
	if megabytes%1024 == 0 {
		return filled(fmt.Sprint(megabytes/1024, "G"), listed).sureIf(unit != "")
	}
	return filled(fmt.Sprint(megabytes, "M"), listed).sureIf(unit != "")
}

// layouts reads one keyboard layout, or several with commas between.
func (r *reader) layouts(s match.Span, _ clause) filling {
	typed := strings.ToLower(match.Plainly(s.Typed()))
	if !strings.Contains(typed, " ") && strings.ContainsAny(typed, ",(") {
		return filled(typed+strings.Repeat(")", max(0, strings.Count(typed, "(")-strings.Count(typed, ")"))), named)
	}
	if s = s.Bare(); len(s) == 0 || len(s) > 5 || r.w("trouble").In(s) {
		return filling{}
	} else if name, ok := r.alias("layout.alias", s); ok {
		if layout, variant, varied := strings.Cut(name, ":"); varied { // a pattern cannot hold the brackets
			name = layout + "(" + variant + ")"
		}
		return filled(name, present)
	} else if r.w("common").Covers(s) && !r.w("layout.word").Covers(s) {
		return filling{}
	}
	var known []setting.Layout
	for _, list := range setting.LayoutLists() {
		known = append(known, setting.Layouts(r.systemFile(list))...)
	}
	said, slip := s.Words(), ""
	simply := strings.NewReplacer("(", " ", ")", "", ",", "")
	for _, layout := range known {
		name, described := simply.Replace(layout.Name), strings.Join(strings.Fields(simply.Replace(strings.ToLower(layout.Description))), " ")
		if said == name || said == described {
			return filled(layout.Name, present)
		} else if slip == "" && len(said) > 4 && plain.OneSlip(said, described) {
			slip = layout.Name
		}
	}
	// A country's layout has its code.
	for _, country := range r.table("iso3166.tab") {
		code := strings.ToLower(country[0])
		if strings.EqualFold(country[1], said) && slices.ContainsFunc(known, func(l setting.Layout) bool { return l.Name == code }) {
			return filled(code, present)
		}
	}
	switch {
	case slip != "":
		return filled(slip, guessed).sureIf(false)
	case len(s) == 1 && len(said) <= 5:
		return filled(said, free)
	}
	return filling{Reading: unclear(r.say("no-layout"), quote(s)), worth: unknown}
}

// locale reads "en_GB", "de-de.utf8" or a language's name. With no character set, it is UTF-8.
func (r *reader) locale(s match.Span, _ clause) filling {
	if s = s.Bare(); len(s) == 0 || len(s) > 4 || r.w("trouble").In(s) {
		return filling{}
	} else if name, ok := r.alias("locale.alias", s); ok {
		return filled(name+".UTF-8", present)
	} else if name, ok := localeCode(strings.TrimPrefix(s.Words(), "lang=")); ok {
		return filled(name, present)
	} else if r.w("english").In(s) {
		return filling{}
	}
	found, slips := r.localesOf(s.Words())
	home := slices.IndexFunc(found, func(name string) bool { return name[:2]+"_"+strings.ToUpper(name[:2]) == name })
	switch {
	case len(found) == 1 || home >= 0:
		return filled(found[max(home, 0)]+".UTF-8", present).sureIf(len(found) == 1)
	case len(found) > 1:
		return filling{Reading: unclear(r.say("many-locales"), quote(s), plain.Some(found, 6)), worth: present}
	case len(slips) > 0:
		home = slices.IndexFunc(slips, func(name string) bool { return name[:2]+"_"+strings.ToUpper(name[:2]) == name })
		return filled(slips[max(home, 0)]+".UTF-8", guessed).sureIf(false)
	}
	return filling{Reading: unclear(r.say("no-locale"), quote(s)), worth: unknown}
}

// localeCode spells a locale's name, which comes in small letters, as the C library does.
func localeCode(said string) (string, bool) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	said, modifier, modified := strings.Cut(said, "@")
	said, set, _ := strings.Cut(said, ".")
	language, country, _ := strings.Cut(strings.Replace(said, "-", "_", 1), "_")
	if set = strings.ToUpper(set); set == "" || set == "UTF8" {
		set = "UTF-8"
	}
	if modified {
		set += "@" + modifier
	}
	if said == "c" {
		return "C." + set, true
	}
	ok := len(language) >= 2 && len(language) <= 3 && len(country) == 2 && plain.MadeOf(language+country, letters)
	return language + "_" + strings.ToUpper(country) + "." + set, ok
}

// localesOf returns the machine's locales for a language, by its English name or its code, and those for a near miss.
func (r *reader) localesOf(said string) (found, slips []string) {
	if r.Root == nil {
		return nil, nil
	}
	paths, _ := fs.Glob(r.Root, "usr/share/i18n/locales/*_[A-Z][A-Z]")
	for _, file := range paths {
		name := path.Base(file)
		_, rest, _ := strings.Cut(r.systemFile(file), "\nlanguage ")
		language, _, _ := strings.Cut(strings.TrimLeft(rest, " \t\""), `"`)
		if language = strings.ToLower(language); said == language || strings.HasPrefix(name, said+"_") {
			found = append(found, name)
		} else if len(said) > 4 && plain.OneSlip(said, language) {
			slips = append(slips, name)
		}
	}
	return sets.Sorted(found), slips
}

// withVerbOf gives the second half of "set the time zone to Berlin and the keyboard to German" the verb of the first.
func (r *reader) withVerbOf(before []clause, part match.Span) match.Span {
	if len(before) == 0 || !r.w("setting.elided").Starts(part.Bare()) {
		return part
	} else if last := before[len(before)-1]; !last.asked && r.w("setting.verb").Starts(last.Span) {
		return slices.Concat(last.Span[:1], part.Bare())
	}
	return part
}
