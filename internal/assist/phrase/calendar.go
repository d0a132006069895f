package phrase

import (
	"strings"
	"time"

	"reeve/internal/core/action"
)

// defaultMinutes is the length of an event for which none is given.
const defaultMinutes = 60

// event reads a calendar entry. The length, the time and the day are taken
// out of the words wherever they stand, and the rest is the title.
func (r *reader) event(c clause) Reading {
	const (
		calendar = "[my|the] (calendar|diary|agenda|schedule)"
		entry    = "[a|an] [new] (calendar (event|entry|appointment|item|reminder)|event|entry|reminder)"
		add      = "(add|create|make|put|new|set [up]|enter|save|note|write|stick)"
	)
	if !c.has("schedule book plan pencil block calendar diary agenda remind reminder event entry appointment meeting add put") ||
		isQuestion(c.span) || c.starts("<not>|<install>|<remove>|<discard>|<upgrade>|<undo>|<want> (a|an) calendar|cancel|move|search|find|show") {
		return Reading{}
	}
	s, _, inCalendar := c.take("[[and] " + add + " (it|that|this)] (to|in|on|into|onto) " + calendar)
	when := moment{now: r.Now, minutes: defaultMinutes, sure: true}
	s = when.takeDay(when.takeClock(when.takeLength(when.takeDelay(s)))).bare()
	s, led := s.after("(schedule|book|plan|pencil in|block [out|off]|calendar [add]) [me] [in] [" + entry + "]|remind me|[" + add + "] " + entry + "|appointment :")
	if !led {
		if !inCalendar && !(when.hasClock && (when.hasDay || s.has("meeting appointment")) && s.starts(add+"|[i have] [a|an] [_] (meeting|appointment)")) {
			return Reading{}
		}
		when.sure = when.sure && (inCalendar || s.has("meeting appointment"))
		s, _ = s.after(add + "|i have [got]")
	}
	switch {
	case s.has("every recurring repeating") && when.hasClock:
		return unclear("reeve adds single events, and not ones that repeat")
	case s.has("utc gmt est edt pst pdt cet cest bst cst"):
		return unclear("give the time on this machine's own clock, without a time zone")
	case !when.hasClock && !when.hasDay && when.problem == "" && !inCalendar && !c.starts("schedule|remind|* (event|appointment)"):
		return Reading{}
	}
	start, problem := when.start()
	if problem != "" {
		return unclear("%s", problem)
	}
	title, quoted := oneQuotation(s)
	if !quoted {
		title = titleOf(s)
	}
	if title == "" {
		return unclear(`the event needs a title, as in "schedule Team sync on Friday at 10:00"`)
	}
	_, _, twoClocks := s.take("at #|" + meridiem)
	return exactly(action.Calendar{Title: title, Start: start.Format(action.LocalTime), Minutes: when.minutes}).sureIf(when.sure && !twoClocks)
}

// titleOf joins what is left of the words, without those that tied it to the time.
func titleOf(s span) string {
	var pieces []string
	for len(s) > 0 {
		end := 0
		for end < len(s) && !(s[end].mark && s[end].text == "") {
			end++
		}
		const ties = "on|at|for|from|starting|lasting|and|the|this|in|to|of"
		piece := s[:end].bare()
		if len(pieces) == 0 {
			for piece.starts("(called|named|titled|for|to|about|that|of|call it|with the title) _") || len(piece) > 1 && among(piece[0].text, "a an my") {
				piece = piece[1:].bare()
			}
		}
		if piece = piece.without("", ties); len(piece) > 0 && !piece.fits(ties+"|a|an|please") {
			if m, ok := piece.match("[and|meeting|appointment|call] (called|named|titled|call it) {x}|(appointment|meeting) (for|:) {x}"); ok {
				pieces, piece = nil, m["x"]
			}
			pieces = append(pieces, piece.typed())
		}
		s = s[min(end+1, len(s)):]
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
