package event

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/language/match"
)

// indexOfName finds a day's or a month's name, which may be cut short.
func indexOfName(word, names string) int {
	return slices.IndexFunc(strings.Fields(names), func(name string) bool {
		return len(word) >= 3 && strings.HasPrefix(name, word) && (len(word) <= 4 || word == name || word == "thurs") || len(word) > 6 && plain.OneSlip(word, name)
	})
}

func (m *moment) takeDay(s match.Span) match.Span {
	set := func(day time.Time) bool {
		m.day, m.hasDay = day, true
		return true
	}
	s = takeWhere(s, "[on] [the] ({day=#} [of] {month=_}|{month=_} [the] {day=#}) [{year=#}]", func(kept match.Fit) bool {
		month := indexOfName(kept.Slot("month").Words(), months)
		day, ok := Number(kept.Slot("day").Words())
		year, _ := strconv.Atoi(kept.Slot("year").Words())
		return month >= 0 && ok && kept.Has("year") == (year >= 1000) && set(m.date(year, month+1, int(day)))
	})
	s = takeWhere(s, "[on] {x=#}", func(kept match.Fit) bool {
		day, ok := m.numericDate(kept.Slot("x").Words())
		return ok && !m.hasDay && set(day)
	})
	s = takeWhere(s, "[on] the {day=#}", func(kept match.Fit) bool {
		day, ok := Number(kept.Slot("day").Words())
		if _, err := strconv.Atoi(kept.Slot("day").Words()); !ok || err == nil || m.hasDay {
			return false
		}
		month := m.today().AddDate(0, 0, 1-m.now.Day())
		if int(day) < m.now.Day() {
			month = month.AddDate(0, 1, 0)
		}
		return set(m.date(month.Year(), int(month.Month()), int(day)))
	})
	s = takeWhere(s, "{x=[the] day after tomorrow|tomorrow|today}|in {n=_} {unit=day~|week~}", func(kept match.Fit) bool {
		days, ok := Number(strings.Replace(kept.Slot("n").Words(), "a", "1", 1))
		switch {
		case m.hasDay, kept.Has("n") && !ok:
			return false
		case kept.Slot("x").Has("after"):
			days = 2
		case kept.Slot("x").Has("tomorrow"):
			days = 1
		case kept.Slot("unit").Has("week weeks"):
			days *= 7
		}
		return set(m.today().AddDate(0, 0, int(days)))
	})
	return m.takeWeekday(s)
}

// takeWeekday prefers a day that "on" marks to one that may belong to the title.
func (m *moment) takeWeekday(s match.Span) match.Span {
	found := false
	accept := func(kept match.Fit) bool {
		index := indexOfName(kept.Slot("day").Words(), weekdays)
		if index < 0 || found {
			return false
		}
		found = true
		weekday := time.Weekday(index)
		if m.hasDay {
			if m.day.Weekday() != weekday && m.problem == "" {
				m.problem = fmt.Sprintf("%s is a %s, not a %s", m.day.Format("2 January 2006"), m.day.Weekday(), weekday)
			}
			return true
		}
		days := int(weekday-m.now.Weekday()+7) % 7
		if kept.Has("next") { // that day of next week, which starts on Monday
			nextWeek := 7 - int(m.now.Weekday()+6)%7 + int(weekday+6)%7
			m.sure = m.sure && (nextWeek <= 7 || kept.Slot("next").Has("week"))
			days = nextWeek
		}
		m.repeat = 7
		m.day, m.hasDay = m.today().AddDate(0, 0, days), true
		return true
	}
	s = takeWhere(s, "(on|[on] (this [coming]|{next=next [week] [on]})) {day=_} [{next=next week}]", accept)
	return takeWhere(s, "{day=_} [{next=next week}]", accept)
}

// date checks a date. With no year, it is the next such day.
func (m *moment) date(year, month, day int) time.Time {
	if year == 0 {
		year = m.now.Year()
		if month < int(m.now.Month()) || month == int(m.now.Month()) && day < m.now.Day() {
			year++
		}
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if date.Day() != day || int(date.Month()) != month {
		m.problem = fmt.Sprintf("%d-%02d-%02d is not a real date", year, month, day)
	}
	return date
}

// numericDate reads 2027-03-22, 22.3.2027, and 22/3 or 3/22 where only one order is possible.
func (m *moment) numericDate(word string) (time.Time, bool) {
	var n []int
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune("-/.", r) }) {
		value, err := strconv.Atoi(part)
		if err != nil {
			return time.Time{}, false
		}
		n = append(n, value)
	}
	slashed := strings.Contains(word, "/")
	switch {
	case len(n) == 3 && n[0] >= 1000:
		return m.date(n[0], n[1], n[2]), true
	case len(n) == 2 && slashed:
		n = append(n, 0)
	case len(n) != 3 || n[2] < 1000 && !slashed:
		return time.Time{}, false
	case n[2] < 100:
		n[2] += 2000
	}
	if n[1] > 12 {
		n[0], n[1] = n[1], n[0]
	} else if n[0] <= 12 && n[0] != n[1] && !strings.Contains(word, ".") {
		m.problem = fmt.Sprintf(`%s could be either of two days; name the month, as in "4 March"`, word)
	}
	return m.date(n[2], n[1], n[0]), true
}
