package phrase

import (
	"strings"

	"reeve/internal/core/action"
)

// wireless reads the requests to join a network or pair a device. Their names
// are kept exactly as typed.
func wireless(c clause) Reading {
	const (
		join    = "((connect|reconnect|switch|hop|get|log|sign|put|hook|jump|move|change|go) [me|us|<machine>] [up|over|back|in] [on to|in to|to|on|onto|with|into]|join|use)"
		network = "((wifi|wi fi|wireless) [network|ssid|hotspot|connection]|network [ssid]|ssid|hotspot|access point)"
		called  = "[[it is] (called|named)|name|with [the] (name|ssid)]"
		pair    = "((pair|re-pair|connect|reconnect|link|hook up) [and (connect|trust)] [me|<machine>] [up] [to|with])"
		gadgets = "headphones headset earbuds earphones buds speaker speakers soundbar mouse keyboard trackpad controller gamepad phone watch device"
	)
	ssid := func(m slots) Reading {
		x := m["x"]
		if x.fits(network + "|the|my|a|an|to|internet|the internet|on|off|another|a different|to (the|my|a)") {
			return unclear(`say which network, as in "join the Wi-Fi network Blue Heron"`)
		}
		if quoted, ok := oneQuotation(x); ok {
			return exactly(action.WiFi{SSID: quoted}).sureIf(len(x) == 1)
		}
		return exactly(action.WiFi{SSID: x.typed()})
	}
	device := func(m slots) Reading {
		x := m["x"].without("[a|an] [new] [bluetooth|wireless] ("+anyOf(gadgets)+") ([it is|they are] (called|named)|,|:|-)|device", "")
		if quoted, ok := oneQuotation(x); ok {
			return exactly(action.Bluetooth{Device: quoted})
		}
		// In "my Sony XM5 headphones", the last word is not part of the name.
		if last := x[len(x)-1]; len(x) > 1 && last.is(gadgets) && last.text == last.word && x.typed() != strings.ToLower(x.typed()) {
			x = x[:len(x)-1]
		}
		if x.fits("[a|an|the|my] [new] [bluetooth] [device]|to|with|it") {
			return unclear(`say which device, as in "pair with JBL Flip 6"`)
		}
		return exactly(action.Bluetooth{Device: x.typed()}).sureIf(!x.only(gadgets))
	}
	return first(c.without("", "instead|again"), []rule{
		{pair + " [the|my|a] [new] bluetooth [" + anyOf(gadgets) + "] [to|with] " + called + " {x}|" + pair + " [the|my] {x} (over|via|by|using|through|with|on|to) bluetooth|" +
			pair + " [the|my] {x} bluetooth [" + anyOf(gadgets) + "]|bluetooth (" + pair + "|:) [the|my] {x}|(add|set up) [a|the|my] [new] bluetooth (" + anyOf(gadgets) + ") " + called + " {x}|use bluetooth to " + pair + " [the|my] {x}", device},
		{"(pair|re-pair) [and (connect|trust)] [me|<machine>] [up] [to|with] [the|my|these] [new] {x} [(to|with) <machine>]", device},
		{"(switch|change|set|connect) [the|my] " + network + " [over] to {x}|" + join + " [the|my|a|our] " + network + " " + called + " {x}|" +
			join + " [the|my|our] {x} [over|via|on|using] " + network + "|" + network + " (:|connect [to]|join) {x}|wifi {x=_}", ssid},
		{join + " [the|my|a] " + network, means(unclear(`say which network, as in "join the Wi-Fi network Blue Heron"`))},
		{"(connect|reconnect) [me] [to|with] [the|my] {x}|join {x}", func(m slots) Reading {
			name := m["x"].words()
			switch {
			case m["x"].has(gadgets + " airpods jbl bose sony jabra beats logitech mx dualsense dualshock sennheiser soundcore"):
				return device(m).sureIf(false)
			case c.starts("join") && len(m["x"]) <= 3 && !m["x"].has(grammatical), strings.Contains(name, "_"), strings.HasSuffix(name, "5g"), strings.HasSuffix(name, "guest"),
				strings.Contains(name, "wifi"), strings.HasSuffix(name, "net") && name != "internet", name == "eduroam":
				return ssid(m).sureIf(false)
			}
			return unclear(`say whether that is a network or a device: "join the Wi-Fi network …" or "pair with …"`)
		}},
	})
}

// oneQuotation returns what is in quotes, if just one token is.
func oneQuotation(s span) (string, bool) {
	var quoted []string
	for _, t := range s {
		if t.quoted {
			quoted = append(quoted, t.text)
		}
	}
	if len(quoted) != 1 {
		return "", false
	}
	return quoted[0], true
}
