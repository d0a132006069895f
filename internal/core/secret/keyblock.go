package secret

import "bytes"

const (
	keyRule  = "-----"
	keyBegin = keyRule + "BEGIN"
)

// keyHeader returns the length of the line that opens a private key in PEM,
// OpenSSH or PGP form, if view starts with one.
func keyHeader(view []byte) int {
	if !hasPrefix(view, keyBegin) {
		return 0
	}
	end := len(keyBegin) + (upper | digit | blank).run(view[len(keyBegin):])
	if !hasPrefix(view[end:], keyRule) || !bytes.Contains(view[:end], []byte("PRIVATE KEY")) {
		return 0
	}
	return end + len(keyRule)
}

// keyBlock finds the end of the key that view starts with. Up to its END line
// all is taken, so a key may be indented, quoted or have each line prefixed.
// Unless whole says that there is no more to see, it may be undecided.
func keyBlock(view []byte, header int, whole bool) (found span, decided bool) {
	body, rest, ruled := bytes.Cut(view[header:], []byte(keyRule))
	label := (upper | digit | blank).run(rest)
	if !whole && (!ruled || len(rest) < label+len(keyRule)) {
		return span{}, false
	}
	if hasPrefix(rest, "END ") && hasPrefix(rest[label:], keyRule) && (encoded(body) || classes(body)&quote == 0) {
		return span{end: len(view) - len(rest) + label + len(keyRule)}, true
	}
	// The key was cut short, or this only mentions one. Take the lines that can be part of it.
	seen, at := 0, header
	for line := range bytes.Lines(body) {
		content := bytes.TrimSpace(line)
		switch {
		case encoded(line), found.end > 0 && len(content) > 0 && base64ish.run(content) == len(content) && at+len(line) == len(view):
			found = span{end: at + len(newline.trim(line))}
			if at+len(line) == keyAhead {
				found = span{end: keyAhead, tail: wrapped}
			}
		case found.end > 0 || seen > 4: // four lines are room for Proc-Type and the like
			return found, true
		}
		seen++
		at += len(line)
	}
	return found, true
}

// encoded reports whether text holds a run of base64 that is too long and too mixed for a word.
func encoded(text []byte) bool {
	for len(text) > 0 {
		n := base64ish.run(text)
		if n >= 40 || n >= 20 && classes(text[:n])&alnum == alnum {
			return true
		}
		text = text[min(n+1, len(text)):]
	}
	return false
}
