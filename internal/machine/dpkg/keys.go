package dpkg

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"regexp"
	"time"
)

// These read OpenPGP's version 4 packets (RFC 4880) only to name keys and their dates. They verify nothing: apt does.

// A Key is a key or a subkey.
type Key struct {
	ID      string    // 16 hexadecimal digits
	Expires time.Time // zero for never; no later than its primary key
}

// Keys lists those of a keyring, whether it is armoured or not.
func Keys(keyring []byte) (keys []Key) {
	var made time.Time
	var latest uint32
	primary, self := 0, ""
	packets(keyring, func(tag byte, body []byte) {
		switch {
		case (tag == 6 || tag == 14) && len(body) > 5 && body[0] == 4:
			sum := sha1.Sum(append([]byte{0x99, byte(len(body) >> 8), byte(len(body))}, body...))
			key := Key{ID: fmt.Sprintf("%X", sum[12:])}
			if tag == 6 {
				primary, self = len(keys), key.ID
			} else if len(keys) > 0 {
				key.Expires = keys[primary].Expires
			}
			keys, made, latest = append(keys, key), time.Unix(int64(binary.BigEndian.Uint32(body[1:])), 0), 0
		case tag == 2 && len(keys) > 0:
			s := readSignature(body)
			if s.issuer != self || s.made < latest || s.class < 0x10 || s.class > 0x18 && (s.class != 0x1f || s.life == 0) {
				return
			}
			var expires time.Time
			if latest = s.made; s.life > 0 {
				expires = made.Add(time.Duration(s.life) * time.Second)
			}
			last, limit := len(keys)-1, keys[primary].Expires
			if last != primary && !limit.IsZero() && (expires.IsZero() || limit.Before(expires)) {
				expires = limit
			}
			keys[last].Expires = expires
		}
	})
	return keys
}

// Signers returns the IDs of the keys that an InRelease or a Release.gpg file says it is signed by.
func Signers(signed []byte) (ids []string) {
	packets(signed, func(tag byte, body []byte) {
		if id := readSignature(body).issuer; tag == 2 && id != "" {
			ids = append(ids, id)
		}
	})
	return ids
}

// SignedAt returns when such a file says that a key signed it, or the zero time.
func SignedAt(signed []byte, id string) (at time.Time) {
	packets(signed, func(tag byte, body []byte) {
		if s := readSignature(body); tag == 2 && s.issuer == id && s.made > 0 {
			at = time.Unix(int64(s.made), 0)
		}
	})
	return at
}

type signature struct {
	class      byte
	issuer     string
	made, life uint32
}

func readSignature(body []byte) (s signature) {
	if len(body) < 6 || body[0] != 4 {
		return s
	}
	s.class, body = body[1], body[4:]
	for range 2 { // the hashed subpackets, and the others
		if len(body) < 2 {
			break
		}
		var area, sub []byte
		for area, body = take(body[2:], int(binary.BigEndian.Uint16(body))); len(area) > 0; {
			if sub, area = sized(area); len(sub) < 5 {
				continue
			}
			switch kind := sub[0] & 0x7f; {
			case kind == 2:
				s.made = binary.BigEndian.Uint32(sub[1:])
			case kind == 9:
				s.life = binary.BigEndian.Uint32(sub[1:])
			case kind == 16 && len(sub) == 9, kind == 33 && len(sub) == 22:
				s.issuer = fmt.Sprintf("%X", sub[len(sub)-8:])
			}
		}
	}
	return s
}

func packets(data []byte, each func(tag byte, body []byte)) {
	if len(data) > 0 && (data[0] < 0x80 || bytes.HasPrefix(data, []byte("\ufeff"))) {
		blocks := regexp.MustCompile(`(?s)-----BEGIN PGP (?:PUBLIC KEY BLOCK|SIGNATURE)-----(.*?)-----END`).FindAllSubmatch(data, -1)
		lines := regexp.MustCompile(`(?m)^[ \t]*([A-Za-z0-9+/]+=*)\s*$`)
		data = nil
		for _, block := range blocks {
			var digits []byte
			for _, line := range lines.FindAllSubmatch(block[1], -1) {
				digits = append(digits, line[1]...)
			}
			data, _ = base64.StdEncoding.AppendDecode(data, digits)
		}
	}
	for len(data) > 5 && data[0] >= 0x80 {
		head, body := data[0], []byte(nil)
		if head&0x40 != 0 {
			body, data = sized(data[1:])
			each(head&0x3f, body)
			continue
		}
		width, size := 1<<min(head&3, 2), 0
		for _, digit := range data[1 : 1+width] {
			size = size<<8 | int(digit)
		}
		body, data = take(data[1+width:], size)
		each(head>>2&0xf, body)
	}
}

// sized cuts off something that begins with its length in one, two or five bytes.
func sized(data []byte) (body, rest []byte) {
	switch {
	case data[0] < 192:
		return take(data[1:], int(data[0]))
	case data[0] < 255 && len(data) > 1:
		return take(data[2:], (int(data[0])-192)<<8+int(data[1])+192)
	case len(data) > 4:
		return take(data[5:], int(binary.BigEndian.Uint32(data[1:])))
	}
	return nil, nil
}

func take(data []byte, n int) (head, rest []byte) {
	if n < 0 || n > len(data) {
		return nil, nil
	}
	return data[:n], data[n:]
}
