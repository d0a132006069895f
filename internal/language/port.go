package language

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

func (r *reader) toOpen(s match.Span, c clause) filling { return r.ports(s, c, false) }

func (r *reader) toClose(s match.Span, c clause) filling { return r.ports(s, c, true) }

// ports reads numbers, ranges and the names of services, as in "udp ports 53 and 6000-6010" or "http and https".
func (r *reader) ports(s match.Span, c clause, off bool) filling {
	f := filled(nil, listed)
	var specs, protocols []string // each spec is NUMBER[-NUMBER][/PROTOCOL]
	var after []int               // how many specs come before each protocol
	for i := 0; i < len(s); i++ {
		word := s[i].Word
		if _, value, option := strings.Cut(word, "="); option && c.pasted {
			word = value
		}
		named, length := r.namedPort(s[i:], word)
		switch {
		case named != "":
			specs, i = append(specs, strings.Split(named, ",")...), i+length-1
		case match.Among(word, "tcp udp tcp/udp udp/tcp"):
			protocols, after = append(protocols, word), append(after, len(specs))
		case r.w("port.to").Is(s[i]) && i > 0 && i+1 < len(s) && isNumber(s[i-1].Word) && s[i+1].Word != "" && isNumber(s[i+1].Word[:1]):
			specs[len(specs)-1], i = specs[len(specs)-1]+"-"+s[i+1].Word, i+1
		case word != "" && isNumber(word[:1]):
			specs = append(specs, strings.Replace(word, ":", "-", 1))
		case r.w("port.filler").Is(s[i]) || s[i].Is(","):
		default:
			port, err := net.LookupPort("tcp", word) // in /etc/services
			if err != nil || port == 0 || len(s) > 1 && !s.Has("port ports") {
				return filling{}
			}
			specs, f.Exact = append(specs, fmt.Sprint(port)), f.Exact && c.pasted
			f.Notes = append(f.Notes, fmt.Sprintf(r.say("port-named"), word, fmt.Sprint(port)))
		}
	}
	var all []action.Action
	for i, spec := range specs {
		numbers, protocol, _ := strings.Cut(spec, "/")
		first, last, ranged := strings.Cut(numbers, "-")
		if !isNumber(first) || ranged && !isNumber(last) || !match.Among(cmp.Or(protocol, "tcp"), "tcp udp any") {
			return filling{}
		}
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(cmp.Or(last, first))
		if high < low {
			return filling{}
		} else if high-low >= action.MaxSeveral-len(all) {
			return filling{Reading: unclear(r.say("port-many"), action.MaxSeveral), worth: listed}
		}
		if protocol = cmp.Or(protocol, protocolOf(i, protocols, after)); protocol == "" && c.pasted {
			protocol = "any" // as ufw has it
		} else if usual := r.valueOf("port.usual", r.Words.Split(numbers)); protocol == "" && usual != "" {
			protocol = usual
			f.Notes = append(f.Notes, fmt.Sprintf(r.say("port-usual"), low, strings.ToUpper(strings.Replace(usual, "any", "tcp/udp", 1))))
		}
		for n := range high - low + 1 {
			a := action.Port{Port: low + n, Protocol: action.Protocol(cmp.Or(protocol, "tcp")), Off: off}
			if err := action.Validate(a); err != nil {
				return filling{Reading: unclear("%s", strings.TrimPrefix(err.Error(), "invalid port action: ")), worth: listed}
			}
			all = append(all, a)
		}
	}
	if f.Action = action.Join(unique(all)...); f.Action == nil {
		return filling{}
	}
	return f
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// protocolOf returns the protocol that is named for the port at an index. Those named side by side count together.
// They stand before their ports, as in "tcp 80 and udp 53", if the first does, and otherwise after them.
func protocolOf(index int, protocols []string, after []int) string {
	if len(protocols) == 0 {
		return ""
	}
	place := -1
	for _, at := range after {
		if after[0] == 0 && at <= index || after[0] > 0 && at > index && place < 0 {
			place = at
		}
	}
	var said []string
	for i, protocol := range protocols {
		if after[i] == place {
			said = append(said, strings.Split(protocol, "/")...)
		}
	}
	if slices.Contains(said, "tcp") && slices.Contains(said, "udp") {
		return "any"
	}
	return strings.Join(unique(said), "")
}

// namedPort returns the ports of the service whose name begins s, and how many tokens that takes.
func (r *reader) namedPort(s match.Span, first string) (ports string, length int) {
	if len(s) > 1 {
		if ports = r.valueOf("port.named", s[:2]); ports != "" {
			return ports, 2
		}
	}
	return r.valueOf("port.named", r.Words.Split(first)), 1
}

// valueOf returns the value that a named pattern gives the words, or "".
func (r *reader) valueOf(name string, s match.Span) (value string) {
	r.w(name).Each(s, func(f match.Fit) bool {
		value = f.Slots[0].Value
		return false
	})
	return value
}
