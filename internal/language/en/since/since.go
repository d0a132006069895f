// Package since reads a time in the past, as a person says it.
package since

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/machine"
)

// Read takes such words as "yesterday", "since Monday", "3 days ago", "2h", "2027-03-10".
func Read(text string, now time.Time) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, strings.TrimSpace(text)); err == nil {
		return t, nil
	}
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " ")))
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"since", "after", "from", "in", "on", "over", "during", "the", "of", "at", "ago"}, word)
	})
	phrase := strings.Replace(strings.Join(words, " "), "past ", "last ", 1)
	for _, read := range []func(string, time.Time) (time.Time, bool){namedTime, timeAgo, dated} {
		if t, ok := read(phrase, now); ok {
			return t, nil
		}
	}
	return time.Time{}, fault.Usage("cannot read %.60q as a time", text).Then(`Try "yesterday", "monday", "3 days ago" or 2027-03-10.`)
}

func namedTime(phrase string, now time.Time) (time.Time, bool) {
	year, month, day := now.Date()
	back := func(days int) time.Time { return time.Date(year, month, day-days, 0, 0, 0, 0, now.Location()) }
	for days := range 7 {
		switch weekday := strings.ToLower(back(days).Weekday().String()); phrase {
		case weekday, weekday[:3], "this " + weekday:
			return back(days), true
		case "last " + weekday:
			return back(cmp.Or(days, 7)), true
		}
	}
	monday := (int(now.Weekday()) + 6) % 7
	t, known := map[string]time.Time{
		"today": back(0), "this morning": back(0), "yesterday": back(1), "last night": back(1).Add(18 * time.Hour),
		"this week": back(monday), "last week": back(monday + 7), "this month": back(day - 1), "last month": back(day-1).AddDate(0, -1, 0),
		"this year": back(now.YearDay() - 1), "recently": back(7), "lately": back(7),
		"boot": machine.Booted(), "last boot": machine.Booted(), "reboot": machine.Booted(), "last reboot": machine.Booted(),
	}[phrase]
	return t, known
}

func timeAgo(phrase string, now time.Time) (time.Time, bool) {
	m := regexp.MustCompile(`^(?:last |-)?(\d{1,4} ?|[a-z]+ )?(m|min|minute|h|hr|hour|d|day|w|week|month|year)s?$`).FindStringSubmatch(phrase)
	if m == nil || m[1] == "" && !strings.HasPrefix(phrase, "last ") {
		return now, false
	}
	count := strings.TrimSpace(m[1])
	n, err := strconv.Atoi(count)
	if err != nil {
		spelled := slices.Index(strings.Fields("one two three four five six seven eight nine ten"), count) + 1
		n = cmp.Or(spelled, map[string]int{"": 1, "a": 1, "an": 1, "few": 3}[count])
	}
	switch unit := m[2]; {
	case unit == "month" || unit == "year":
		return now.AddDate(0, -n*plain.Either(unit == "year", 12, 1), 0), n > 0
	case unit[0] == 'd' || unit[0] == 'w':
		return now.AddDate(0, 0, -n*plain.Either(unit[0] == 'w', 7, 1)), n > 0
	default:
		return now.Add(-time.Duration(n) * plain.Either(unit[0] == 'h', time.Hour, time.Minute)), n > 0
	}
}

// dated takes a day without a year, or an hour without a day, for the latest such.
func dated(phrase string, now time.Time) (time.Time, bool) {
	phrase = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`).ReplaceAllString(phrase, "$1")
	for _, layout := range []string{
		"2006-1-2", "2006-1-2 15:04", "2006-1-2t15:04", "2006-1-2 15:04:05", "2006-1-2t15:04:05", "15:04", "3pm", "3:04pm",
		"January 2 2006", "2 January 2006", "Jan 2 2006", "2 Jan 2006", "January 2", "2 January", "Jan 2", "2 Jan", "January",
	} {
		t, err := time.ParseInLocation(layout, phrase, now.Location())
		switch {
		case err != nil:
			continue
		case t.Year() > 0:
		case strings.Contains(layout, "Jan"):
			t = time.Date(now.Year(), t.Month(), t.Day(), 0, 0, 0, 0, now.Location())
			t = t.AddDate(plain.Either(t.After(now), -1, 0), 0, 0)
		default:
			t = time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), 0, 0, now.Location())
			t = t.AddDate(0, 0, plain.Either(t.After(now), -1, 0))
		}
		return t, true
	}
	return now, false
}
