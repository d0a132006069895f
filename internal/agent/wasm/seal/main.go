// Seal is a build step. It rewrites a Go WASI module so that it imports nothing:
// each import becomes a function of the module's own, with the same index, that
// reaches nothing outside.
//
//	seal IN.wasm OUT.wasm
package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"reeve/internal/base/durable"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "seal:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: seal IN.wasm OUT.wasm")
	}
	module, err := os.ReadFile(args[0])
	if err == nil {
		module, err = seal(module)
	}
	if err != nil {
		return err
	}
	return durable.Write(args[1], module, 0o644)
}

// stub returns the instructions that stand in for a WASI call.
func stub(name string) []byte {
	const (
		unreachable, localGet, i64Store, i32Const, i64Const = 0x00, 0x20, 0x37, 0x41, 0x42
		success, badDescriptor                              = 0, 8
	)
	switch name {
	case "clock_time_get": // always 1: the runtime takes 0 for a broken clock
		return []byte{localGet, 2, i64Const, 1, i64Store, 3, 0, i32Const, success}
	case "args_sizes_get", "environ_sizes_get", "random_get", "sched_yield": // the caller's zeros stay
		return []byte{i32Const, success}
	case "fd_prestat_get", "fd_fdstat_get", "fd_fdstat_set_flags":
		return []byte{i32Const, badDescriptor}
	}
	return []byte{unreachable}
}

// The sections that seal changes, from the WebAssembly binary format.
const (
	customSection   = 0
	importSection   = 2
	functionSection = 3
	codeSection     = 10
)

func seal(module []byte) ([]byte, error) {
	const header = "\x00asm\x01\x00\x00\x00"
	rest, isWasm := bytes.CutPrefix(module, []byte(header))
	out, sections := []byte(header), &reader{data: rest, bad: !isWasm}
	var imports uint64
	stubs := map[uint64][]byte{} // what each section gains at its front
	for len(sections.data) > 0 && !sections.bad {
		id, content := sections.number(), sections.sized()
		section := &reader{data: content}
		switch id {
		case customSection: // names, for debuggers
		case importSection:
			imports = section.number()
			for i := uint64(0); i < imports && !section.bad; i++ {
				section.sized()
				name := string(section.sized())
				if section.number() != 0 {
					return nil, fmt.Errorf("the import %q is not a function", name)
				}
				const noLocals, end = 0x00, 0x0b
				stubs[functionSection] = binary.AppendUvarint(stubs[functionSection], section.number())
				stubs[codeSection] = appendSized(stubs[codeSection], append(append([]byte{noLocals}, stub(name)...), end))
			}
		case functionSection, codeSection:
			count := binary.AppendUvarint(nil, imports+section.number())
			content = append(append(count, stubs[id]...), section.data...)
			fallthrough
		default:
			out = appendSized(binary.AppendUvarint(out, id), content)
		}
		sections.bad = sections.bad || section.bad
	}
	if sections.bad {
		return nil, errors.New("the input is not a whole WebAssembly module")
	}
	return out, nil
}

func appendSized(out, content []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(content))), content...)
}

// A reader takes values off the front of data, and notes if one is not there.
type reader struct {
	data []byte
	bad  bool
}

func (r *reader) number() uint64 {
	value, n := binary.Uvarint(r.data)
	r.data, r.bad = r.data[max(n, 0):], r.bad || n <= 0
	return value
}

func (r *reader) sized() (content []byte) {
	size := r.number()
	if r.bad = r.bad || size > uint64(len(r.data)); !r.bad {
		content, r.data = r.data[:size], r.data[size:]
	}
	return content
}
