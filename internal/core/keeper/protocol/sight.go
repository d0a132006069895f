package protocol

import "reeve/internal/core/stem/observe"

// Log is ReadLog's reply: the latest messages that fit, oldest first.
type Log struct {
	Records []observe.Record `json:"records"`
}
