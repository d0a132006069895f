package grant

import "github.com/go-json-experiment/json/jsontext"

// Fold has nothing to join: an undo goes by the genome and the record.
func (driver) Fold([]jsontext.Value) (jsontext.Value, error) { return nil, nil }
