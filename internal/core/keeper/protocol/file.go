package protocol

import "reeve/internal/core/action"

// File is the input of TakeFile. The file's descriptor travels with the call.
type File struct {
	Hash action.Hash `json:"sha256"`
}
