package access

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/ident"
)

// A Rule is one of ufw's, for what comes in.
type Rule struct {
	ID       uint32       `json:"id"`
	Verdict  string       `json:"verdict"` // allow, limit, deny or reject, perhaps with _log or _log-all
	Protocol string       `json:"protocol"`
	Ports    string       `json:"ports"` // "any", or a list such as "80,8000:8080"
	From     netip.Prefix `json:"from"`
	Narrow   bool         `json:"narrow,omitzero"`  // it is for one interface, address or port of origin
	Profile  bool         `json:"profile,omitzero"` // it names an application
	Comment  string       `json:"comment,omitempty"`
}

// mark is the comment of the rules that reeve adds.
const mark = "reeve"

// parseRules reads the lines in which ufw itself keeps its rules:
//
//	### tuple ### VERDICT PROTOCOL PORTS TO PORTS FROM [APP APP] DIRECTION [comment=HEX]
func parseRules(text string) (rules []Rule) {
	for line := range strings.Lines(text) {
		tuple, found := strings.CutPrefix(line, "### tuple ###")
		tuple, comment, _ := strings.Cut(tuple, " comment=")
		f := strings.Fields(tuple)
		if !found || len(f) < 6 || len(f) > 9 {
			continue
		}
		direction := "in"
		if len(f)%2 == 1 {
			direction = f[len(f)-1]
		}
		from, to := prefix(f[5]), prefix(f[3])
		if !strings.HasPrefix(direction, "in") || strings.HasPrefix(f[0], "route:") || !from.IsValid() {
			continue
		}
		words, _ := hex.DecodeString(strings.TrimSpace(comment))
		rules = append(rules, Rule{
			ID: ruleID(f[1:]...), Verdict: f[0], Protocol: f[1], Ports: f[2], From: from, Profile: len(f) > 7,
			Narrow: direction != "in" || to.Bits() != 0 || f[4] != "any", Comment: strings.ToValidUTF8(string(words), "?"),
		})
	}
	return rules
}

func prefix(text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	p, _ := netip.ParsePrefix(text)
	return p
}

func admits(verdict string) bool {
	return strings.HasPrefix(verdict, "allow") || strings.HasPrefix(verdict, "limit")
}

func (r Rule) general() bool { return !r.Narrow && r.From.Bits() == 0 }

func (r Rule) covers(port ident.Port) bool {
	if r.Protocol != "any" && r.Protocol != port.Protocol() {
		return false
	}
	return r.Ports == "any" || slices.ContainsFunc(strings.Split(r.Ports, ","), func(span string) bool {
		first, last, ranged := strings.Cut(span, ":")
		if !ranged {
			last = first
		}
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(last)
		return low <= port.Number() && port.Number() <= high
	})
}

// A Slot is one of the two rules by which reeve decides a port for everyone.
type Slot struct {
	Port ident.Port `json:"port"`
	// Front is the rule that comes before all others, for where a wider one says the opposite. ufw holds
	// no two rules for the same ports, and cannot move one, so this one names its port twice: "22,22/tcp".
	Front bool `json:"front,omitzero"`
}

func (s Slot) ports() string {
	if s.Front {
		return fmt.Sprintf("%d,%[1]d", s.Port.Number())
	}
	return fmt.Sprint(s.Port.Number())
}

func (s Slot) holds(r Rule) bool {
	return r.general() && !r.Profile && r.Protocol == s.Port.Protocol() && r.Ports == s.ports()
}

// A Table is ufw's rules, in order.
type Table struct {
	Families [][]Rule `json:"families"`     // IPv4's, and IPv6's if ufw looks after that
	Lax      bool     `json:"lax,omitzero"` // what no rule decides is let in
}

// Is reports whether a port is open to everyone, or closed, in every family.
func (t Table) Is(port ident.Port, open bool) bool {
	return !slices.ContainsFunc(t.Families, func(rules []Rule) bool {
		if at := slices.IndexFunc(rules, func(r Rule) bool { return r.general() && r.covers(port) }); at >= 0 {
			return admits(rules[at].Verdict) != open
		}
		return t.Lax != open
	})
}

// Exceptions returns the rules that let some reach a port, before any rule decides it for everyone.
func (t Table) Exceptions(port ident.Port) (some []Rule) {
	for _, rules := range t.Families {
		for _, r := range rules {
			if r.covers(port) && r.general() {
				break
			} else if r.covers(port) && admits(r.Verdict) {
				some = append(some, r)
			}
		}
	}
	return some
}

// In returns the rule in a slot, which is zero where there is none. even says that the families agree.
func (t Table) In(s Slot) (rule Rule, even bool) {
	var verdicts []string
	for _, rules := range t.Families {
		verdict := ""
		if at := slices.IndexFunc(rules, s.holds); at >= 0 {
			rule, verdict = rules[at], rules[at].Verdict
		}
		verdicts = append(verdicts, verdict)
	}
	return rule, len(slices.Compact(verdicts)) == 1
}

// With returns the table as ufw would have it after a step.
func (t Table) With(step SetRule) Table {
	next := Table{Lax: t.Lax}
	for family, rules := range t.Families {
		rules = slices.Clone(rules)
		rule := Rule{
			ID: ruleID(step.tuple(0)), Verdict: step.Verdict, Protocol: step.Port.Protocol(), Ports: step.ports(),
			From: prefix("0.0.0.0/0"), Comment: mark,
		}
		place := slices.IndexFunc(rules, func(r Rule) bool { return step.Place.precedes(family, r) })
		switch at := slices.IndexFunc(rules, step.holds); {
		case step.Verdict == "":
			rules = slices.DeleteFunc(rules, step.holds)
		case at >= 0:
			rules[at].Verdict = step.Verdict
		case place >= 0:
			rules = slices.Insert(rules, place, rule)
		case step.Front && step.Place == nil:
			rules = slices.Insert(rules, 0, rule)
		default:
			rules = append(rules, rule)
		}
		next.Families = append(next.Families, rules)
	}
	return next
}

// Own returns the steps that take reeve's own rules for a port away.
func (t Table) Own(port ident.Port) (steps []SetRule) {
	for _, slot := range []Slot{{port, true}, {port, false}} {
		if rule, _ := t.In(slot); rule.Comment == mark {
			steps = append(steps, SetRule{Slot: slot})
		}
	}
	return steps
}

// Steps returns the least that it takes for a port to be open, or closed. A rule of the
// owner's is never deleted or moved, so that an undo can leave the table exactly as it was.
func (t Table) Steps(port ident.Port, open bool) []SetRule {
	verdict := map[bool]string{true: "allow", false: "deny"}[open]
	own, front, plain := t.Own(port), Slot{port, true}, Slot{port, false}
	tries := [][]SetRule{nil}
	for i := range own {
		tries = append(tries, own[:i+1])
	}
	if _, even := t.In(plain); even {
		tries = append(tries, []SetRule{{Slot: plain, Verdict: verdict}})
	}
	for _, steps := range tries {
		next := t
		for _, step := range steps {
			next = next.With(step)
		}
		if next.Is(port, open) {
			return steps
		}
	}
	if rule, _ := t.In(front); rule.Verdict != "" { // others may have come before it since
		return []SetRule{{Slot: front}, {Slot: front, Verdict: verdict}}
	}
	return []SetRule{{Slot: front, Verdict: verdict}}
}
