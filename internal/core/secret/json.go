package secret

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// CleanJSON passes each string of a JSON text through clean, as it reads once
// decoded, so that the result is still JSON. Any other text is cleaned whole.
func CleanJSON(text string, clean func(string) string) string {
	if !jsontext.Value(text).IsValid() {
		return clean(text)
	}
	var out bytes.Buffer
	encoder := jsontext.NewEncoder(&out, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for decoder := jsontext.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return strings.TrimSpace(out.String())
		}
		if token.Kind() == '"' {
			token = jsontext.String(clean(token.String()))
		}
		encoder.WriteToken(token) // it was valid, and has the same shape
	}
}
