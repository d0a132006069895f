package ident

import (
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/plain"
)

// hostnameForm is what DNS and hostnamed both take.
func hostnameForm() valueForm {
	return valueForm{func(name string) bool {
		for label := range strings.SplitSeq(name, ".") {
			if len(label) > 63 || !wordForm("-", "").fits(label) || strings.HasSuffix(label, "-") {
				return false
			}
		}
		return len(name) <= 64 && !plain.MadeOf(name, "0123456789.")
	}, "up to 64 letters, digits and hyphens, with no spaces, as in my-laptop"}
}

// keyboardForm is up to four of XKB's layouts, each with a variant or none.
func keyboardForm() valueForm {
	return valueForm{func(value string) bool {
		name := wordForm("_-", "").fits
		for each := range strings.SplitSeq(value, ",") {
			layout, rest, varied := strings.Cut(each, "(")
			if variant, closed := strings.CutSuffix(rest, ")"); !name(layout) || varied && (!closed || !name(variant)) {
				return false
			}
		}
		return strings.Count(value, ",") < 4
	}, "a layout such as de, de(nodeadkeys) or us,ru"}
}

func swapForm() valueForm {
	return valueForm{func(size string) bool { return size == "off" || SwapBytes(size) > 0 }, "off or a size from 16M to 1024G, such as 4G"}
}

// SwapBytes is the size that a value such as 512M or 4G stands for, in powers of 1024. It is 0 for any other value.
func SwapBytes(size string) int64 {
	for unit, shift := range map[string]int{"M": 20, "G": 30} {
		digits, found := strings.CutSuffix(size, unit)
		if n, err := strconv.ParseUint(digits, 10, 24); found && err == nil && n<<shift >= 16<<20 && n<<shift <= 1<<40 {
			return int64(n << shift)
		}
	}
	return 0
}

// OwnersAlone says why only the owner may give a setting this value, though others may give it another, or is "".
func (s SystemSetting) OwnersAlone(value string) string {
	first, _, _ := strings.Cut(value, ",")
	switch layout, variant := Latin(first); {
	case s == Hostname && strings.Contains(value, "."):
		return "a host name with a domain hides whatever else has that name"
	case s == Keyboard && value != "" && (!layout || !variant):
		return "it sets a keyboard on which a password may be impossible to type"
	}
	return ""
}

// Latin reports whether one of XKB's layouts, such as "de(neo)", is known to have Latin letters, and its variant to keep them.
func Latin(name string) (layout, variant bool) {
	const (
		layouts = "al at au az ba be br bw ca ch cm cn cz de dk ee epo es fi fo fr gb gh hr hu id ie is it jp ke kr latam lt lv md me ml mt " +
			"ng nl no nz ph pl pt ro se si sk sn tg tm tr tw us vn za"
		variants = "dvorak dvorak-intl dvp colemak colemak_dh workman intl alt-intl altgr-intl euro extd nodeadkeys deadtilde deadacute " +
			"mac winkeys neo bepo oss azerty qwerty qwertz de fr eng"
	)
	name, varied, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	if strings.HasPrefix(varied, "latin") || name == "in" && varied == "eng" {
		return true, true
	}
	return slices.Contains(strings.Fields(layouts), name), varied == "" || slices.Contains(strings.Fields(variants), varied)
}
