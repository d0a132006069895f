package language

import (
	"io/fs"
	"path"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/language/match"
)

// zone resolves a time zone's name, a city or a country against the machine's own database.
func (r *reader) zone(s match.Span, _ clause) filling {
	if len(s) > 4 || r.w("common").Covers(s) || r.w("trouble").In(s) {
		return filling{}
	}
	if m, ok := r.w("zone.alias").Match(s); ok {
		return filled(m.Slots[0].Value, present).sureIf(false)
	}
	said, names := strings.ReplaceAll(s.Words(), " ", "_"), r.zones()
	if len(names) == 0 {
		if typed := match.Plainly(s.Typed()); len(s) == 1 && (strings.Contains(typed, "/") || typed == "UTC") {
			return filled(typed, free) // the keeper looks for it
		}
		return filling{Reading: unclear(r.say("unseen-zone"), quote(s)), worth: unknown}
	}
	var cities, slips []string
	for _, name := range names {
		switch whole, city := strings.ToLower(name), strings.ToLower(path.Base(name)); {
		case said == whole:
			return filled(name, present)
		case said == city:
			cities = append(cities, name)
		case len(said) > 4 && (plain.OneSlip(said, city) || plain.OneSlip(said, whole)):
			slips = append(slips, name)
		}
	}
	// A name that is in no country's row, such as US/Pacific or Etc/UTC, is a file all the same.
	if typed := match.Plainly(s.Typed()); strings.Contains(typed, "/") {
		if info, err := fs.Stat(r.Zoneinfo, typed); err == nil && !info.IsDir() {
			return filled(typed, present)
		}
	}
	if len(cities) == 0 {
		cities = r.zonesOf(s.Words())
	}
	switch {
	case len(cities) == 1:
		return filled(cities[0], present)
	case len(cities) > 1:
		return filling{Reading: unclear(r.say("many-zones"), quote(s), plain.Some(cities, 4)), worth: present}
	case len(slips) > 0:
		return filled(slips[0], guessed).sureIf(false)
	}
	return filling{Reading: unclear(r.say("no-zone"), quote(s)), worth: unknown}
}

// table returns the rows of one of the time zone database's files, or none.
func (r *reader) table(name string) (rows [][]string) {
	if r.Zoneinfo == nil {
		return nil
	}
	text, _ := fs.ReadFile(r.Zoneinfo, name)
	for line := range strings.Lines(string(text)) {
		if row := strings.Split(strings.TrimSpace(line), "\t"); len(row) > 1 && line[0] != '#' {
			rows = append(rows, row)
		}
	}
	return rows
}

// zones lists the zones that are some country's, and UTC. zone.tab has one name for each, and none that is outdated.
func (r *reader) zones() (names []string) {
	for _, row := range r.table("zone.tab") {
		if len(row) > 2 {
			names = append(names, row[2])
		}
	}
	if len(names) == 0 {
		return nil
	}
	return append(names, "UTC", "GMT")
}

// zonesOf returns a country's zones.
func (r *reader) zonesOf(country string) (names []string) {
	for _, named := range r.table("iso3166.tab") {
		if !strings.EqualFold(named[1], strings.TrimPrefix(country, "the ")) {
			continue
		}
		for _, row := range r.table("zone.tab") {
			if len(row) > 2 && row[0] == named[0] {
				names = append(names, row[2])
			}
		}
	}
	return names
}
