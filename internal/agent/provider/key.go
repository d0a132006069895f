package provider

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
)

const (
	keyName = "provider.key"
	maxKey  = 4096
	// minMatch is the length below which a key is a placeholder, such as
	// "ollama", that ordinary words may well contain.
	minMatch = 12
)

// SaveKey stores the key that r holds, without the white space around it.
// The process must run as the person.
func SaveKey(person account.Account, r io.Reader) error {
	data, err := readInPlace(r, maxKey)
	if err != nil {
		return fault.Usage("cannot read the key: %w", err)
	}
	defer clear(data)
	key := bare(data)
	if len(key) == 0 || bytes.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Usage("cannot store the key: it must be one word of printable ASCII").Then("Give the key alone, on standard input.")
	}
	return write(person, keyName, key)
}

// ClearKey removes the key, if there is one, and leaves the settings.
func ClearKey(person account.Account) error {
	_, err := remove(person, keyName)
	return err
}

// bare returns a key without what an editor puts around it.
func bare(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))) }

// OpenKey opens the key for egress to read. The file is nil where there is no key.
func OpenKey(person account.Account) (*os.File, error) {
	f, err := open(person, keyName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

// CheckKeyless refuses text that contains the person's key.
func CheckKeyless(person account.Account, text []byte) error {
	data, err := read(person, keyName, maxKey)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer clear(data)
	if key := bare(data); len(key) >= minMatch && bytes.Contains(text, key) {
		return fault.Refused("cannot ask the model: the request contains the provider's key").Then("Nothing was sent.")
	}
	return nil
}
