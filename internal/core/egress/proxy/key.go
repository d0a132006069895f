package proxy

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"unsafe"

	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
)

const bearer = "Bearer "

// A key is a provider's credential, in one buffer that can be cleared.
type key struct {
	style  egress.KeyStyle
	buffer []byte
	header []byte // bearer, then value
	value  []byte
}

func readKey(file *os.File, style egress.KeyStyle) (k key, err error) {
	if file == nil {
		return key{}, nil
	}
	invalid := func(why string) (key, error) {
		k.wipe()
		return key{}, fault.Failed("cannot use the key: %s", why).Then("Set it again with `reeve provider key`.")
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return invalid("it is not in a regular file")
	}
	k = key{style: style, buffer: make([]byte, len(bearer)+egress.MaxKey+1)}
	n, err := file.ReadAt(k.buffer[len(bearer):], 0)
	if err == nil {
		return invalid("it is too long")
	} else if err != io.EOF {
		return invalid("its file cannot be read")
	}
	value := bytes.TrimSpace(bytes.TrimPrefix(k.buffer[len(bearer):][:n], []byte("\ufeff")))
	if len(value) == 0 || bytes.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return invalid("it is empty, or holds characters that no key has")
	}
	k.header = append(append(k.buffer[:0], bearer...), value...)
	k.value = k.header[len(bearer):]
	return k, nil
}

// add puts the key in h, in place of any credential of the holder's. The header
// shares the key's memory: a string of its own could never be cleared.
func (k key) add(h http.Header) {
	if k.value == nil {
		return
	}
	h.Del("Authorization")
	h.Del("X-Api-Key")
	name, text := "Authorization", k.header
	if k.style == egress.XAPIKey {
		name, text = "X-Api-Key", k.value
	}
	h.Set(name, unsafe.String(&text[0], len(text)))
}

func (k key) wipe() { clear(k.buffer) }
