// Package wasm runs reeve-policy.wasm, in which a model's reply is first
// decoded. The module can reach nothing: it may import nothing, and nothing is
// linked for it to import.
package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
)

// Limits on the module.
const (
	MaxModule = 16 << 20 // bytes
	maxPages  = 512      // of 64 KiB
	maxTime   = 5 * time.Second
)

// A Rejection is the module's reason why a text is not an action.
type Rejection string

func (r Rejection) Error() string { return string(r) }

// A Checker is a loaded module. It is not safe for concurrent use.
type Checker struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	instance api.Module // nil until needed, and after a trap
	buffer   uint32
}

// Load compiles and starts a module. One that imports anything is refused.
func Load(ctx context.Context, module []byte) (*Checker, error) {
	// The interpreter starts several times sooner than the compiler, and maps no code.
	config := wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(maxPages).
		WithCloseOnContextDone(true).WithDebugInfoEnabled(false)
	c := &Checker{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	if err := c.load(ctx, module); err != nil {
		c.runtime.Close(ctx)
		return nil, fault.Failed("cannot load reeve-policy.wasm: %w", err).Then("Build it with `make`, or install reeve again.")
	}
	return c, nil
}

func (c *Checker) load(ctx context.Context, module []byte) (err error) {
	if c.compiled, err = c.runtime.CompileModule(ctx, module); err != nil {
		return err
	}
	// An imported table or global fails below, since there is no module to supply it.
	if functions := c.compiled.ImportedFunctions(); len(functions) > 0 {
		from, name, _ := functions[0].Import()
		return fmt.Errorf("it imports %s.%s, and may import nothing", from, name)
	}
	if len(c.compiled.ImportedMemories()) > 0 {
		return errors.New("it imports a memory, and may import nothing")
	}
	// The first decoding builds the decoder's tables. Have that done while the model thinks.
	_, err = c.run(ctx, []byte(`{"reply":{"action":"install","packages":["hello"]}}`))
	return err
}

// Check returns the JSON form of the action that text holds, or a Rejection.
// Any other error means that the module trapped, or passed a limit.
func (c *Checker) Check(ctx context.Context, text []byte) ([]byte, error) {
	if len(text) > action.MaxSize {
		return nil, Rejection(fmt.Sprintf("it is larger than %d bytes", action.MaxSize))
	}
	return c.run(ctx, text)
}

func (c *Checker) run(ctx context.Context, text []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	result, accepted, err := c.exchange(ctx, text)
	switch {
	case err != nil:
		if c.instance != nil {
			c.instance.Close(ctx)
			c.instance = nil
		}
		return nil, err
	case !accepted:
		return nil, Rejection(result)
	}
	return bytes.Clone(result), nil
}

func (c *Checker) exchange(ctx context.Context, text []byte) (result []byte, accepted bool, err error) {
	if c.instance == nil {
		if err := c.start(ctx); err != nil {
			return nil, false, err
		}
	}
	if !c.instance.Memory().Write(c.buffer, text) {
		return nil, false, errors.New("its buffer is outside its memory")
	}
	length, err := c.call(ctx, "check", uint64(len(text)))
	if err != nil {
		return nil, false, err
	}
	result, inside := c.instance.Memory().Read(c.buffer, uint32(max(length, -length)))
	if !inside || len(result) > action.MaxSize {
		return nil, false, errors.New("its result is outside its buffer")
	}
	return result, length > 0, nil
}

func (c *Checker) start(ctx context.Context) error {
	if len(c.compiled.ExportedMemories()) == 0 {
		return errors.New("it has no memory")
	}
	instance, err := c.runtime.InstantiateModule(ctx, c.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize"))
	if err != nil {
		return err
	}
	c.instance = instance
	address, err := c.call(ctx, "buffer")
	c.buffer = uint32(address)
	return err
}

func (c *Checker) call(ctx context.Context, name string, arguments ...uint64) (int32, error) {
	function := c.instance.ExportedFunction(name)
	if function == nil || len(function.Definition().ResultTypes()) != 1 {
		return 0, fmt.Errorf("it has no function %q with one result", name)
	}
	results, err := function.Call(ctx, arguments...)
	if err != nil {
		return 0, err
	}
	return api.DecodeI32(results[0]), nil
}
