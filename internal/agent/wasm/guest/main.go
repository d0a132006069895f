//go:build wasip1

// Guest is reeve-policy.wasm, before seal takes its imports away.
//
// The host calls buffer for the address of a place to write a model's reply,
// and then check with its length. The result is the length of what check has
// written to the same place: an action, or if negative, why there is none.
package main

import (
	"unsafe"

	"reeve/internal/agent/wasm/reply"
	"reeve/internal/core/action"
)

var shared [action.MaxSize]byte

//go:wasmexport buffer
func buffer() unsafe.Pointer { return unsafe.Pointer(&shared) }

//go:wasmexport check
func check(length int32) int32 {
	var data []byte
	a, err := reply.Decode(shared[:length])
	if err == nil {
		data, err = action.Encode(a)
	}
	if err != nil {
		return -int32(copy(shared[:], err.Error()))
	}
	return int32(copy(shared[:], data))
}

func main() {}
