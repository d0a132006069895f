package durable

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// DecodeTOML reads a file that a person may have edited. An unknown key is an
// error, and errors name the file and the line.
func DecodeTOML(name string, data []byte, value any) error {
	if !utf8.Valid(data) {
		return fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", name)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(value)
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := missing.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s, line %d: unknown key %q", name, line, strings.Join(first.Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s, line %d: %s", name, line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
