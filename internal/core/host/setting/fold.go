package setting

import "github.com/go-json-experiment/json/jsontext"

// Fold keeps the key of what the first change saved. A setting that only later ones changed gets its value back.
func (driver) Fold(details []jsontext.Value) (jsontext.Value, error) { return details[0], nil }
