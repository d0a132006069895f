package event

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/language/match"
)

// A moment gathers what the words say of when an event is.
type moment struct {
	now      time.Time
	at       time.Time // from "in 2 hours"
	day      time.Time // a civil date, in UTC
	hasDay   bool
	repeat   int // days to add if the day and clock have already passed
	clock    int // minutes after midnight
	hasClock bool
	minutes  int
	sure     bool
	problem  string
}

const (
	meridiem = "am|pm|a.m|p.m"
	weekdays = "sunday monday tuesday wednesday thursday friday saturday"
	months   = "january february march april may june july august september october november december"
)

func (m *moment) today() time.Time {
	return time.Date(m.now.Year(), m.now.Month(), m.now.Day(), 0, 0, 0, 0, time.UTC)
}

// takeWhere is Take, for the first place at which accept agrees with the longest match.
func takeWhere(s match.Span, text string, accept func(match.Fit) bool) match.Span {
	for i := range s {
		if s[i].Mark || !pattern(text).Starts(s[i:]) {
			continue
		}
		// Punctuation that an earlier take left is not passed over.
		end := i + 1
		for end < len(s) && !(s[end].Mark && s[end].Text == "") {
			end++
		}
		for ; end > i; end-- {
			if kept, ok := pattern(text).Match(s[i:end]); ok && !s[end-1].Mark && accept(kept) {
				return slices.Concat(s[:i], match.Span{match.Mark("-")}, s[end:])
			}
		}
	}
	return s
}

// length reads "90 min", "1h30", "half an hour" or "an hour and a half" as minutes.
func length(s match.Span) (int, bool) {
	text := strings.NewReplacer("half an hour", "30 m", "a half hour", "30 m", "half hour", "30 m", "half-hour", "30 m", "a quarter of an hour", "15 m",
		"hour and a half", "h 30 m", " and a half hours", " h 30 m", "forty-five", "45", "forty five", "45", " and ", " ", "-", " ").Replace(s.Words())
	var fields []string
	for field := range strings.FieldsSeq(text) {
		for field != "" { // "1h30m" is four fields
			digit := strings.ContainsAny(field[:1], "0123456789.")
			end := strings.IndexFunc(field, func(r rune) bool { return strings.ContainsRune("0123456789.", r) != digit })
			if end < 0 {
				end = len(field)
			}
			fields, field = append(fields, field[:end]), field[end:]
		}
	}
	if len(fields) == 3 && fields[1] == "h" {
		fields = append(fields, "m")
	}
	total := 0.0
	for pair := range slices.Chunk(fields, 2) {
		n, ok := Number(pair[0])
		if match.Among(pair[0], "a an") {
			n, ok = 1, true
		}
		switch {
		case !ok || len(pair) < 2:
			return 0, false
		case match.Among(pair[1], "h hr hrs hour hours"):
			total += 60 * n
		case match.Among(pair[1], "m min mins minute minutes"):
			total += n
		default:
			return 0, false
		}
	}
	return int(total), len(fields) > 0
}

const someWords = "_ [_] [_] [_] [_]"

func (m *moment) takeDelay(s match.Span) match.Span {
	return takeWhere(s, "in {x="+someWords+"}|{x=_ _} from now", func(kept match.Fit) bool {
		minutes, ok := length(kept.Slot("x"))
		if ok {
			m.at = m.now.Add(time.Duration(minutes) * time.Minute)
		}
		return ok
	})
}

func (m *moment) takeLength(s match.Span) match.Span {
	accept := func(kept match.Fit) bool {
		minutes, ok := length(pattern("long").TrimEnd(kept.Slot("x")))
		if ok {
			m.minutes = minutes
		}
		return ok
	}
	const (
		lead    = "(for|lasting|taking|duration [of|is]|length|[it|which|that] (lasts|takes|runs for|(will|should) (last|take|run for))|(it|which|that) (is|will be))"
		roughly = "[about|around|roughly|approximately]"
	)
	if rest := takeWhere(s, lead+" "+roughly+" {x="+someWords+"} [long]", accept); len(rest) != len(s) {
		return rest
	}
	return takeWhere(s, roughly+" {x="+someWords+"} [long]", func(kept match.Fit) bool {
		// In "at 3 90 minutes", the first number is the time.
		x := pattern("long").TrimEnd(kept.Slot("x"))
		_, isClock := clockOf(x[:1])
		return !(isClock && len(x) == 3 && !x.Has("half")) && accept(kept)
	})
}

// A reading of a clock: minutes after midnight, and whether the half of the day was given.
type clock struct {
	minutes int
	half    string // "am", "pm", "24" or ""
	marked  bool   // it cannot be anything but a time
	invalid bool
}

// clockOf reads "9:15am", "14:30", "3 pm", "noon" or a bare "3".
func clockOf(s match.Span) (clock, bool) {
	if m, ok := pattern("[a] {part=half|quarter} {way=past|to} {x}").Match(s); ok {
		c, ok := clockOf(m.Slot("x"))
		offset := 15
		if m.Slot("part").Has("half") {
			offset = 30
		}
		if m.Slot("way").Has("to") {
			offset = -offset
		}
		c.minutes, c.marked = (c.minutes+offset+24*60)%(24*60), true
		return c, ok
	}
	text := strings.NewReplacer("a.m", "am", "p.m", "pm").Replace(s.Words())
	switch text {
	case "noon", "midday", "12 noon":
		return clock{minutes: 12 * 60, half: "24", marked: true}, true
	case "midnight":
		return clock{minutes: 24 * 60, half: "24", marked: true}, true
	}
	var c clock
	for _, suffix := range []string{"am", "pm", "o'clock", "oclock"} {
		if rest, found := strings.CutSuffix(text, suffix); found {
			text, c.marked = strings.TrimSpace(rest), true
			if len(suffix) == 2 {
				c.half = suffix
			}
		}
	}
	c.marked = c.marked || strings.Contains(text, ":")
	hours, minutes, divided := strings.Cut(strings.Replace(text, ".", ":", 1), ":")
	if len(minutes) == 5 && strings.HasSuffix(minutes, ":00") {
		minutes = minutes[:2]
	}
	h, ok := Number(hours)
	n, err := strconv.Atoi(minutes)
	if !ok || h < 0 || h > 99 || strings.HasSuffix(hours, "th") || divided && (err != nil || len(minutes) != 2 || n < 0) || len(hours) > 2 && hours[0] <= '9' {
		return c, false
	}
	c.invalid = h > 23 || n > 59 || c.half != "" && h > 12 && c.half == "am"
	switch hour := int(h); {
	case c.half == "am", c.half == "pm":
		c.minutes = hour%12*60 + n
		if c.half == "pm" {
			c.minutes += 12 * 60
		}
	default:
		c.minutes = hour*60 + n
		if hour > 12 || hours[0] == '0' {
			c.half = "24"
		}
	}
	return c, true
}

func (m *moment) takeClock(s match.Span) match.Span {
	s = spreadClocks(s)
	part := ""
	s = takeWhere(s, "(in the|this|at) {part=morning|afternoon|evening|night}|{part=tonight}", func(kept match.Fit) bool {
		part = kept.Slot("part").Words()
		return true
	})
	for i := 1; i < len(s); i++ { // "tomorrow morning"
		if s[i].Is("morning afternoon evening night") && s[i-1].Is("tomorrow "+weekdays) {
			part, s = s[i].Word, slices.Concat(s[:i], s[i+1:])
		}
	}
	settle := func(c clock) int {
		switch {
		case c.invalid:
			m.problem = "that is not a time of day"
		case c.half != "" || part == "morning":
		case part != "" && c.minutes < 12*60:
			c.minutes += 12 * 60
		case c.minutes < 7*60: // nobody means "at 3" at night
			c.minutes, m.sure = c.minutes+12*60, false
		case !c.marked && part == "":
			m.sure = false
		}
		return c.minutes
	}
	s = takeWhere(s, "[from|at|between] {from=_ ["+meridiem+"]} (to|until|till|-|and) {to=_ ["+meridiem+"]}", func(kept match.Fit) bool {
		from, ok1 := clockOf(kept.Slot("from"))
		to, ok2 := clockOf(kept.Slot("to"))
		if !ok1 || !ok2 || !from.marked && !to.marked && !s.Has("from between") {
			return false
		}
		if from.half == "" && to.half == "pm" && from.minutes+12*60 < to.minutes {
			from.minutes += 12 * 60
		}
		if from.half == "" && to.half != "" {
			from.half = to.half
		}
		m.clock, m.hasClock = settle(from), true
		round := 24 * 60
		if to.half == "" {
			round = 12 * 60
		}
		if to.invalid {
			settle(to)
		}
		m.minutes = (to.minutes - m.clock + 48*60) % round
		return true
	})
	for _, text := range []string{"[at|@|for|from|around] {x=_ [_] [_] [_]}", "{at=at|@} {x=_}"} {
		s = takeWhere(s, text, func(kept match.Fit) bool {
			c, ok := clockOf(kept.Slot("x"))
			// "1:1" and "2.30" need no refusal: only "at" makes them times.
			if !ok || m.hasClock || !c.marked && !kept.Has("at") {
				return false
			}
			m.clock, m.hasClock = settle(c), true
			return true
		})
	}
	if part == "tonight" {
		m.day, m.hasDay = m.today(), true
	}
	return s
}

// spreadClocks writes "2-3pm" and "2027-03-22T14:30" as separate words.
func spreadClocks(s match.Span) match.Span {
	var out match.Span
	for _, t := range s {
		day, at, _ := strings.Cut(t.Word, "t")
		from, to, _ := strings.Cut(t.Word, "-")
		_, err := time.Parse(time.DateOnly, day)
		_, ok := clockOf(match.Span{{Word: from}})
		end, isRange := clockOf(match.Span{{Word: to}})
		switch {
		case t.Quoted:
			out = append(out, t)
		case err == nil && at != "":
			out = append(out, match.Token{Word: day}, match.Token{Word: at})
		case ok && isRange && end.marked:
			out = append(out, match.Token{Word: from}, match.Token{Word: "to"}, match.Token{Word: to})
		default:
			out = append(out, t)
		}
	}
	return out
}
