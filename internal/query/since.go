package query

import (
	"time"

	"reeve/internal/language/en/since"
)

// Since reads the time from which a history is asked for.
func Since(text string, now time.Time) (time.Time, error) { return since.Read(text, now) }
