// Package event reads English dates, times and lengths out of a calendar entry. They take arithmetic, so they are
// code; the words that lead an entry are in ../calendar.txt.
package event

import (
	"cmp"
	"strings"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// defaultMinutes is the length of an event for which none is given.
const defaultMinutes = 60

// An Entry is what some words say of an event.
type Entry struct {
	action.Calendar
	Sure bool
	// Problem says why there is no event.
	Problem string
	// Subject is what the entry is about, where nothing but its verb says that it is for a calendar.
	Subject match.Span
}

func pattern(text string) match.Pattern { return match.Pattern{Text: text} }

// Read takes the length, the time and the day out of the words wherever they stand. The rest is the title. It
// returns false for words that are no calendar entry.
func Read(words match.Vocabulary, all match.Span, now time.Time) (Entry, bool) {
	w := words.Named
	s, inCalendar := w("calendar.into").Take(all)
	when := moment{now: now, minutes: defaultMinutes, sure: true}
	s = when.takeDay(when.takeClock(when.takeLength(when.takeDelay(s)))).Bare()
	s, led := w("calendar.lead").After(s)
	if !led {
		meeting := w("calendar.meeting").In(s)
		if !inCalendar && !(when.hasClock && (when.hasDay || meeting) && w("calendar.weak-lead").Starts(s)) {
			return Entry{}, false
		}
		when.sure = when.sure && (inCalendar || meeting)
		s, _ = w("calendar.verb").After(s)
	}
	if !when.hasClock && !when.hasDay && when.problem == "" && !inCalendar && !w("calendar.strong-lead").Starts(all) {
		return Entry{}, false
	}
	var e Entry
	title, quoted := s.Quotation()
	if !quoted {
		title = titleOf(words, s)
		if !inCalendar && !w("calendar.named").In(all) {
			e.Subject = words.Split(title)
		}
	}
	start, problem := when.start()
	switch {
	case w("calendar.repeating").In(s) && when.hasClock:
		problem = "reeve adds single events, and not ones that repeat"
	case w("calendar.zone").In(s):
		problem = "give the time on this machine's own clock, without a time zone"
	case title == "":
		problem = cmp.Or(problem, `the event needs a title, as in "schedule Team sync on Friday at 10:00"`)
	}
	e.Calendar = action.Calendar{Title: title, Start: start.Format(action.LocalTime), Minutes: when.minutes}
	e.Problem, e.Sure = problem, when.sure && !pattern("at #|"+meridiem).In(s)
	return e, true
}

// titleOf joins what is left of the words, without those that tied it to the time.
func titleOf(words match.Vocabulary, s match.Span) string {
	w := words.Named
	var pieces []string
	for _, piece := range s.Cut(func(t match.Token) bool { return t.Mark && t.Text == "" }) {
		for len(pieces) == 0 && (w("calendar.titled").Starts(piece) || len(piece) > 1 && match.Among(piece[0].Text, "a an my")) {
			piece = piece[1:].Bare()
		}
		if piece = w("calendar.tie").TrimEnd(piece); len(piece) > 0 && !w("calendar.untitled").Fits(piece) {
			if m, ok := w("calendar.retitled").Match(piece); ok {
				pieces, piece = nil, m.Slot("x")
			}
			pieces = append(pieces, piece.Typed())
		}
	}
	return strings.Join(pieces, " ")
}

// start returns the moment as a time that the person's clock really shows.
func (m *moment) start() (time.Time, string) {
	switch {
	case m.problem != "":
		return time.Time{}, m.problem
	case !m.at.IsZero() && !m.hasDay && !m.hasClock:
		return m.at, ""
	case !m.hasClock:
		return time.Time{}, `the event needs a time, as in "schedule Team sync on Friday at 10:00"`
	}
	// Civil dates are reckoned in UTC, where every day has every hour.
	now := time.Date(m.now.Year(), m.now.Month(), m.now.Day(), m.now.Hour(), m.now.Minute(), 0, 0, time.UTC)
	day := m.day
	if !m.hasDay {
		day, m.repeat = m.today(), 1
	}
	civil := day.Add(time.Duration(m.clock) * time.Minute)
	if civil.Before(now) {
		civil = civil.AddDate(0, 0, m.repeat)
		m.sure = m.sure && m.repeat > 0
	}
	local := time.Date(civil.Year(), civil.Month(), civil.Day(), civil.Hour(), civil.Minute(), 0, 0, m.now.Location())
	if local.Format(action.LocalTime) != civil.Format(action.LocalTime) {
		return time.Time{}, "there is no " + civil.Format("15:04 on 2 January 2006") + " here: the clocks go forward over it"
	}
	for _, shift := range []time.Duration{-time.Hour, time.Hour} {
		if local.Add(shift).Format(action.LocalTime) == civil.Format(action.LocalTime) {
			m.sure = false // the clocks go back, and show this time twice
		}
	}
	return local, ""
}
